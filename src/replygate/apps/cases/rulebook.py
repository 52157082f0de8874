"""An organization's rules as they stand now."""

from collections import defaultdict

from replygate.apps.accounts.models import Organization
from replygate.apps.knowledge.models import Protocol
from replygate.apps.knowledge.sections import ProtocolSpec
from replygate.apps.rules.models import Setting
from replygate.apps.rules.sections import AUTOMATION, GOVERNANCE, POLICIES
from replygate.core.policy.settings import AutomationSpec, GovernanceSpec, PolicySpec, Rules


def rules_of(organization: Organization) -> Rules:
    """In two queries, since every case reads them, and every claim does so under a lock."""
    settings = Setting.objects.filter(
        organization=organization, section__in=[AUTOMATION.name, GOVERNANCE.name, POLICIES.name]
    )
    stored = defaultdict(list)
    for section, spec in settings.order_by("pk").values_list("section", "spec"):
        stored[section].append(spec)
    protocols = Protocol.objects.filter(organization=organization, spec__active=True, spec__automated=True)
    automated = dict(protocols.values_list("name", "spec"))
    acting = [ProtocolSpec.model_validate(spec) for spec in automated.values() if spec.get("actions")]
    return Rules(
        automation=next(map(AutomationSpec.model_validate, stored[AUTOMATION.name]), AutomationSpec()),
        governance=next(map(GovernanceSpec.model_validate, stored[GOVERNANCE.name]), GovernanceSpec(enabled=False)),
        policies=tuple(map(PolicySpec.model_validate, stored[POLICIES.name])),
        automated_protocols=frozenset(automated),
        automated_actions=frozenset(each for protocol in acting for each in protocol.automated_actions),
    )
