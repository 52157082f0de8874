"""An organization's rules as they stand now."""

from collections import defaultdict

from replygate.apps.accounts.models import Organization
from replygate.apps.knowledge.models import Protocol
from replygate.apps.knowledge.sections import ProtocolSpec
from replygate.apps.rules.models import Setting
from replygate.apps.rules.sections import AUTOMATION, GOVERNANCE, POLICIES
from replygate.core.policy.settings import AutomationSpec, GovernanceSpec, PolicySpec, Rules


def rules_of(organization: Organization) -> Rules:
    protocols = Protocol.objects.filter(organization=organization, spec__active=True, spec__automated=True)
    automated = dict(protocols.values_list("name", "spec__actions"))
    acting = protocols.filter(name__in=[name for name, actions in automated.items() if actions])
    actions = frozenset(each for row in acting for each in ProtocolSpec.model_validate(row.spec).automated_actions)
    return policies_of(organization).model_copy(
        update={"automated_protocols": frozenset(automated), "automated_actions": actions}
    )


def policies_of(organization: Organization) -> Rules:
    """Without the protocols' switches, so enough to find a mode. One query, since every claim makes it under a lock."""
    sections = [AUTOMATION.name, GOVERNANCE.name, POLICIES.name]
    settings = Setting.objects.filter(organization=organization, section__in=sections).order_by("pk")
    stored = defaultdict(list)
    for section, spec in settings.values_list("section", "spec"):
        stored[section].append(spec)
    return Rules(
        automation=next(map(AutomationSpec.model_validate, stored[AUTOMATION.name]), AutomationSpec()),
        governance=next(map(GovernanceSpec.model_validate, stored[GOVERNANCE.name]), GovernanceSpec(enabled=False)),
        policies=tuple(map(PolicySpec.model_validate, stored[POLICIES.name])),
    )
