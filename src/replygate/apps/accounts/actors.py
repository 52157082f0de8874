"""Who is acting, and what they may do."""

from dataclasses import dataclass
from typing import Literal

from django.utils.functional import cached_property

from replygate.apps.accounts.models import Member, Organization
from replygate.apps.accounts.permissions import Permission


class RefusedError(Exception):
    """A request that is not carried out. The text is for the user, and says what is missing."""

    def __init__(self, message: str, code: str = "REFUSED") -> None:
        super().__init__(message)
        self.code = code


class ForbiddenError(RefusedError):
    def __init__(self, permission: Permission) -> None:
        super().__init__(f"This needs the permission {permission}. An admin can grant it through a group.", "FORBIDDEN")


class NotFoundError(RefusedError):
    """Also for what exists but is not the actor's to see."""

    def __init__(self, what: str) -> None:
        super().__init__(f"There is no such {what}.", "NOT_FOUND")


@dataclass(frozen=True)
class Actor:
    """Made anew for each request or job, since it remembers the permissions."""

    organization: Organization
    member: Member | None = None  # None for the command line and for Replygate itself, which may do anything
    via: Literal["cli", "web", "api", "chat", "mcp", "system"] = "system"
    scopes: frozenset[str] | None = None  # a token's limit on its member's permissions

    @cached_property
    def permissions(self) -> frozenset[str]:
        granted = self.member.granted() if self.member else frozenset(Permission)
        return granted if self.scopes is None else granted & self.scopes

    @property
    def runs_the_server(self) -> bool:
        """Only such an actor may name the server's files, environment or private network."""
        return self.member is None

    @property
    def label(self) -> str:
        return self.member.user.email if self.member else self.via

    def may(self, permission: Permission) -> bool:
        return permission in self.permissions

    def require(self, permission: Permission) -> None:
        if not self.may(permission):
            raise ForbiddenError(permission)
