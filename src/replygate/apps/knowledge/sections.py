"""Bases, protocols and their variables as settings."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from replygate.apps.accounts.actors import Actor, RefusedError
from replygate.apps.accounts.models import Organization
from replygate.apps.accounts.permissions import Permission
from replygate.apps.accounts.sections import Section
from replygate.apps.knowledge.changes import announce_change, announce_examples
from replygate.apps.knowledge.models import DEFAULT_BASE, Base, Edition, Protocol, ProtocolVersion
from replygate.apps.rules.models import Setting
from replygate.apps.rules.sections import CATEGORIES, StoredSection, stored_form
from replygate.core.calling.chains import check_use
from replygate.core.calling.endpoint import EndpointSpec, Name
from replygate.core.policy.settings import Trimmed, Words
from replygate.core.policy.spelling import language_code
from replygate.core.values import Filled, Spec
from replygate.core.writing.fixed import fill_variables, variables_in


class BaseSpec(Spec):
    name: str = Field(max_length=100)
    description: str = ""


class VariableSpec(Spec):
    """A figure or a link that several protocols share."""

    name: Name
    value: Trimmed | dict[Annotated[str, AfterValidator(language_code)], Trimmed]

    def text_in(self, language: str) -> str:
        return self.value if isinstance(self.value, str) else self.value.get(language, "")


class ActionUse(Spec):
    name: Trimmed
    automated: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_a_name(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data


class ProtocolSpec(Spec):
    name: str = Field(max_length=200)
    description: str = ""
    category: str | None = None
    base: str = DEFAULT_BASE
    examples: Annotated[tuple[str, ...], Filled] = ()
    replies: Annotated[dict[str, str], Filled] = {}
    instructions: str = ""  # for an LLM
    lookups: Words = ()
    actions: tuple[ActionUse, ...] = ()
    active: bool = True
    automated: bool = False

    @field_validator("replies")
    @classmethod
    def _by_language(cls, replies: dict[str, str]) -> dict[str, str]:
        if odd := [code for code in replies if len(code.replace("_", "-").split("-")[0]) != 2]:
            raise ValueError(f"{odd[0]!r} is not a language code: use two letters, such as en or de")
        return {code[:2].lower(): text.strip() for code, text in replies.items() if text.strip()}

    @model_validator(mode="after")
    def _can_be_used(self) -> Self:
        if not (self.replies or self.instructions):
            raise ValueError("give it replies, such as {en: Your text}, or instructions for an LLM")
        if len(set(self.calls)) < len(self.calls):
            raise ValueError("it names a lookup or an action twice")
        return self

    @property
    def calls(self) -> list[str]:
        return [*self.lookups, *(action.name for action in self.actions)]

    @property
    def automated_actions(self) -> set[tuple[str, str]]:
        """Those for which every switch of this protocol is on."""
        return {(self.name, each.name) for each in self.actions if each.automated and self.active and self.automated}

    def with_variables(self, variables: Sequence[VariableSpec]) -> Self:
        def filled(text: str, language: str) -> str:
            return fill_variables(text, {each.name: each.text_in(language) for each in variables})

        replies = {language: filled(text, language) for language, text in self.replies.items()}
        return self.model_copy(update={"replies": replies, "instructions": filled(self.instructions, "en")})

    def wording(self) -> dict[str, object]:
        """What a reply rests on, apart from what finds the protocol or switches it."""
        return {"replies": self.replies, "instructions": self.instructions, "calls": self.calls}


def base_named(organization: Organization, name: str) -> Base:
    if name == DEFAULT_BASE:
        return Base.objects.get_or_create(organization=organization, name=name)[0]
    if base := Base.objects.filter(organization=organization, name=name).first():
        return base
    raise RefusedError(f"There is no base named {name!r}. Add it to bases first.")


def endpoint_specs(organization: Organization) -> dict[str, EndpointSpec]:
    rows = Setting.objects.filter(organization=organization, section="endpoints").order_by("pk")
    return {row.key: EndpointSpec.model_validate(row.spec) for row in rows}


class BaseSection(Section[BaseSpec]):
    name = "bases"
    spec = BaseSpec
    permission = Permission.KNOWLEDGE

    def load(self, organization: Organization) -> list[BaseSpec]:
        bases = Base.objects.filter(organization=organization).exclude(name=DEFAULT_BASE).order_by("name")
        return [BaseSpec(name=base.name, description=base.description) for base in bases]

    def _store(self, actor: Actor, spec: BaseSpec) -> None:
        defaults = {"description": spec.description}
        Base.objects.update_or_create(organization=actor.organization, name=spec.name, defaults=defaults)

    def _remove(self, actor: Actor, key: str) -> None:
        base = base_named(actor.organization, key)
        if base.articles.exists() or base.protocols.exists() or base.sites.exists():
            raise RefusedError(f"The base {key} still holds articles, protocols or sites. Move or delete them first.")
        base.delete()


class ProtocolSection(Section[ProtocolSpec]):
    name = "protocols"
    spec = ProtocolSpec
    permission = Permission.KNOWLEDGE

    def load(self, organization: Organization) -> list[ProtocolSpec]:
        rows = Protocol.objects.filter(organization=organization).order_by("pk")
        return [ProtocolSpec.model_validate(spec) for spec in rows.values_list("spec", flat=True)]

    def find(self, organization: Organization, key: str = "") -> ProtocolSpec | None:
        row = Protocol.objects.filter(organization=organization, name=key).first()
        return ProtocolSpec.model_validate(row.spec) if row else None

    def _store(self, actor: Actor, spec: ProtocolSpec) -> None:
        organization = actor.organization
        before = self.find(organization, spec.name)
        if before == spec:
            return
        if spec.automated or any(action.automated for action in spec.actions):
            # Its text goes out unread, so changing it is as weighty as switching it on.
            actor.require(Permission.AUTOMATION)
        fields: dict[str, object] = {"base": base_named(organization, spec.base), "spec": stored_form(spec)}
        Protocol.objects.update_or_create(organization=organization, name=spec.name, defaults=fields)
        self.issue(actor, spec, is_new=before is None)
        Edition.renew(organization.pk)
        if before is None or (before.examples, before.active) != (spec.examples, spec.active):
            announce_examples(organization.pk, spec.name)
        if before and before.active and not spec.active:
            announce_change(organization.pk, "protocol", spec.name)

    def issue(self, actor: Actor, spec: ProtocolSpec, *, is_new: bool = False) -> None:
        """Adds a version if what it says has changed, be it through a variable."""
        organization, named = actor.organization, {"organization": actor.organization, "name": spec.name}
        said = spec.with_variables(VARIABLES.load(organization))
        last = ProtocolVersion.objects.filter(**named).order_by("number").last()
        if last and not is_new and ProtocolSpec.model_validate(last.spec).wording() == said.wording():
            return
        if spec.automated:
            actor.require(Permission.AUTOMATION)
        number = last.number + 1 if last else 1
        ProtocolVersion.objects.create(**named, number=number, spec=stored_form(said), author=actor.label)
        Protocol.objects.filter(**named).update(version=number)
        if not is_new:
            announce_change(organization.pk, "protocol", spec.name)

    def _remove(self, actor: Actor, key: str) -> None:
        Protocol.objects.filter(organization=actor.organization, name=key).delete()
        announce_change(actor.organization.pk, "protocol", key)

    def check(self, organization: Organization) -> None:
        # A protocol's category only counts once it is among the organization's.
        known = {category.name for category in CATEGORIES.load(organization)}
        for protocol in self.load(organization) if known else ():
            if protocol.category and protocol.category not in known:
                CATEGORIES.require_known(organization, f"The protocol {protocol.name}", [protocol.category])
        self._check_calls(organization)

    def _check_calls(self, organization: Organization) -> None:
        endpoints = endpoint_specs(organization)
        try:
            for protocol in self.load(organization):
                check_use(protocol.name, protocol.lookups, [each.name for each in protocol.actions], endpoints)
        except ValueError as error:
            raise RefusedError(str(error)) from None


class VariableSection(StoredSection[VariableSpec]):
    name = "variables"
    spec = VariableSpec
    permission = Permission.KNOWLEDGE

    def _store(self, actor: Actor, spec: VariableSpec) -> None:
        super()._store(actor, spec)
        self._reissue(actor, spec.name)

    def _remove(self, actor: Actor, key: str) -> None:
        super()._remove(actor, key)
        self._reissue(actor, key)

    def _reissue(self, actor: Actor, name: str) -> None:
        for protocol in self.users(actor.organization, name):
            PROTOCOLS.issue(actor, protocol)

    def users(self, organization: Organization, name: str) -> list[ProtocolSpec]:
        return [
            each
            for each in PROTOCOLS.load(organization)
            if name in variables_in("\n".join([*each.replies.values(), each.instructions]))
        ]

    def used_by(self, organization: Organization, key: str) -> list[str]:
        return [f"the protocol {each.name}" for each in self.users(organization, key)]


BASES = BaseSection()
VARIABLES = VariableSection()
PROTOCOLS = ProtocolSection()
