"""A section of the settings. The config file, the API and the forms all change settings through one."""

from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

from django.db import transaction

from replygate.apps.accounts import audit
from replygate.apps.accounts.actors import Actor, NotFoundError, RefusedError
from replygate.apps.accounts.models import AppEdit, Organization
from replygate.apps.accounts.permissions import Permission
from replygate.core.values import Spec

S = TypeVar("S", bound=Spec)

_every_section: list["Section[Any]"] = []


class Section(ABC, Generic[S]):
    name: str
    spec: type[S]
    permission: Permission
    is_list = True  # otherwise it has at most one item, whose key is empty

    def __init__(self) -> None:
        _every_section.append(self)

    @abstractmethod
    def load(self, organization: Organization) -> list[S]:
        """Every item, without secrets."""

    @abstractmethod
    def _store(self, actor: Actor, spec: S) -> None: ...

    @abstractmethod
    def _remove(self, actor: Actor, key: str) -> None: ...

    def key(self, spec: S) -> str:
        return str(getattr(spec, "name", "")) if self.is_list else ""

    def check(self, organization: Organization) -> None:
        """Raises RefusedError when the stored items do not fit together, or name something that is missing."""

    def find(self, organization: Organization, key: str = "") -> S | None:
        return next((spec for spec in self.load(organization) if self.key(spec) == key), None)

    @transaction.atomic
    def save(self, actor: Actor, spec: S, *, checked: bool = True) -> None:
        """Adds the item, or replaces the one with its key. Unchecked, the caller runs check before it commits."""
        actor.require(self.permission)
        lock_organization(actor.organization.pk)
        before = self.find(actor.organization, self.key(spec))
        self._store(actor, spec)
        if checked:
            self.check(actor.organization)
        if changed := [field for field, value in spec if before is None or getattr(before, field) != value]:
            self._record(actor, "settings_changed", self.key(spec), fields=changed)

    @transaction.atomic
    def delete(self, actor: Actor, key: str = "", *, checked: bool = True) -> None:
        actor.require(self.permission)
        lock_organization(actor.organization.pk)
        if self.find(actor.organization, key) is None:
            raise NotFoundError(f"item in {self.name}")
        if checked and (users := self.used_by(actor.organization, key)):
            raise RefusedError(f"{key} is still in use by {', '.join(users)}, so it was kept.")
        self._remove(actor, key)
        try:
            for section in _every_section if checked else ():
                section.check(actor.organization)
        except RefusedError as error:
            raise RefusedError(f"{key} is still in use, so it was kept. Without it: {error}") from None
        self._record(actor, "settings_removed", key)

    def used_by(self, organization: Organization, key: str) -> list[str]:
        """What would break without this item, in words."""
        return []

    def _record(self, actor: Actor, event: str, key: str, **metadata: list[str]) -> None:
        audit.record(actor, event, None, section=self.name, key=key, **metadata)
        if actor.member:
            AppEdit.objects.get_or_create(organization=actor.organization, section=self.name, key=key)


def lock_organization(organization_id: int) -> None:
    """Until the transaction ends, no one else changes its settings or claims one of its sends."""
    Organization.objects.select_for_update(no_key=True).only("pk").get(pk=organization_id)
