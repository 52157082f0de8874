"""What every operation shares: its token, and paging."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest
from ninja.security import HttpBearer
from pydantic import BaseModel, ConfigDict, Field, field_validator

from replygate.apps.accounts.actors import Actor
from replygate.apps.accounts.tokens import actor_for_token
from replygate.core.values import encodable

T = TypeVar("T")
M = TypeVar("M", bound=Model)


class ApiRequest(HttpRequest):
    auth: Actor


class Token(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Actor | None:
        return actor_for_token(token, "api")


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid")

    _encodable = field_validator("*")(encodable)


class Paging(BaseModel):
    after: int = Field(0, ge=0, lt=2**63, description="The `next` of the page before, or the last id that you have.")
    limit: int = Field(100, ge=1, le=500)


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: int | None = Field(description="Null on the last page.")


def page_of(rows: QuerySet[M], paging: Paging, describe: Callable[[M], Any]) -> dict[str, Any]:
    """By id and not by offset, so that new rows shift nothing and a late page is as quick as the first."""
    found = list(rows.filter(pk__gt=paging.after).order_by("pk")[: paging.limit + 1])
    shown = found[: paging.limit]
    return {"items": [describe(row) for row in shown], "next": shown[-1].pk if len(found) > len(shown) else None}
