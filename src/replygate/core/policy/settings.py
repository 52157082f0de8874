"""The rules that an organization sets: policies, the ceiling and the lock."""

from datetime import datetime, timedelta
from typing import Annotated, Literal, Self, get_args
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from replygate.core.policy import spelling
from replygate.core.reading.types import Intent
from replygate.core.values import Filled, Spec, Value

Mode = Literal["off", "suggest_only", "auto_draft", "auto_send_low_risk"]
MODES: tuple[Mode, ...] = get_args(Mode)  # strictest first
Channel = Literal["imap", "maildir", "gmail", "microsoft"]
Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAYS: tuple[Day, ...] = get_args(Day)

TypedMode = Annotated[Mode, BeforeValidator(spelling.mode)]
Share = Annotated[float, BeforeValidator(spelling.share)]
ClockTime = Annotated[str, BeforeValidator(spelling.clock_time)]
Trimmed = Annotated[str, AfterValidator(str.strip)]
Words = Annotated[tuple[str, ...], BeforeValidator(spelling.items)]
Intents = Annotated[tuple[Annotated[Intent, BeforeValidator(spelling.keyword)], ...], BeforeValidator(spelling.items)]
Channels = Annotated[tuple[Annotated[Channel, BeforeValidator(spelling.keyword)], ...], BeforeValidator(spelling.items)]


class OfficeHours(Spec):
    timezone: Annotated[str, AfterValidator(spelling.timezone)] = "UTC"
    days: Annotated[tuple[Day, ...], BeforeValidator(spelling.days)] = DAYS
    opens: ClockTime = Field("00:00", alias="from")
    closes: ClockTime = Field("24:00", alias="to")

    @model_validator(mode="after")
    def _has_a_length(self) -> Self:
        if self.opens == self.closes:
            raise ValueError("from and to are the same time; for the whole day, use 00:00 and 24:00")
        return self

    def includes(self, moment: datetime) -> bool:
        """A window that crosses midnight belongs to the day on which it opens."""
        local = moment.astimezone(ZoneInfo(self.timezone))
        clock = f"{local:%H:%M}"
        today, yesterday = (DAYS[day.weekday()] in self.days for day in (local, local - timedelta(days=1)))
        if self.opens < self.closes:
            return today and self.opens <= clock < self.closes
        return (today and clock >= self.opens) or (yesterday and clock < self.closes)


class PolicySpec(Spec):
    name: Trimmed = ""
    mailbox_scope: str = "all"  # all, none (only where pinned), or a tag
    category: Trimmed | None = None
    mode: TypedMode = "suggest_only"
    min_confidence: Share = Field(0.9, ge=0.5, le=1.0)
    require_kb_grounding: bool = True
    allowed_intents: Intents = ()
    blocked_intents: Intents = ()
    blocked_categories: Words = ()
    office_hours: OfficeHours | None = None
    max_auto_replies_per_thread_per_day: int = Field(1, ge=0)
    require_disclosure: bool = True
    disclosure_text: Annotated[str | dict[str, str] | None, Filled] = None
    error_budget: Share | None = Field(None, gt=0, lt=1)  # 0.02: send only where at most 2% wrong is shown
    spot_check_rate: Share = Field(0.0, ge=0, le=1)

    @field_validator("mailbox_scope")
    @classmethod
    def _spell_scope(cls, scope: str) -> str:
        scope = scope.strip() or "all"
        return scope.lower() if scope.lower() in ("all", "none") else scope

    @field_validator("disclosure_text")
    @classmethod
    def _drop_blank_disclosure(cls, text: str | dict[str, str] | None) -> str | dict[str, str] | None:
        if isinstance(text, dict):
            return {spelling.language_code(tag): words for tag, words in text.items() if words.strip()} or None
        return text if text and text.strip() else None

    @property
    def key(self) -> str:
        """A policy without a name is known by its scope and category."""
        return self.name or "/".join(filter(None, (self.mailbox_scope, self.category)))


class GovernanceSpec(Spec):
    enabled: bool = True
    max_mode: TypedMode = "auto_send_low_risk"
    min_confidence: Share | None = Field(None, ge=0.5, le=1.0)
    allowed_channels: Channels = ()  # empty allows all
    restricted_topics: Words = ()
    proposal_providers: Channels = Field(("microsoft",), min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _keep_none_from_becoming_the_default(cls, data: object) -> object:
        if isinstance(data, dict) and data.get("proposal_providers") == []:
            raise ValueError("proposal_providers needs a provider; to allow no approvals, withhold the send permission")
        return data


class LoopLimits(Spec):
    per_sender_per_day: int = Field(3, ge=0)
    identical_per_domain_per_day: int = Field(3, ge=0)
    per_mailbox_per_hour: int = Field(100, ge=0)


class AutomationSpec(Spec):
    enabled: bool = False
    prompt: str = ""
    loop_limits: LoopLimits = LoopLimits()


class Rules(Value):
    automation: AutomationSpec = AutomationSpec()
    governance: GovernanceSpec = GovernanceSpec(enabled=False)
    policies: tuple[PolicySpec, ...] = ()
    automated_protocols: frozenset[str] = frozenset()  # those that are both Active and Automated
    automated_actions: frozenset[tuple[str, str]] = frozenset()  # (protocol, action)
