"""An organization's LLM as a setting."""

from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from django.conf import settings
from pydantic import Field, SecretStr, field_validator, model_validator

from replygate.adapters.llm.endpoint import Dialect, LlmEndpoint, UnreachableError
from replygate.apps.accounts.actors import Actor, RefusedError
from replygate.apps.accounts.models import Organization
from replygate.apps.accounts.permissions import Permission
from replygate.apps.rules.models import Setting
from replygate.apps.rules.secrets import place_secret, secret_of
from replygate.apps.rules.sections import StoredSection, stored_form
from replygate.core.policy.settings import Trimmed
from replygate.core.values import Spec

WITHOUT_AN_LLM = (
    "Mail stays on this machine. Replies are a protocol's fixed text or an article's passage. Most become suggestions "
    "or drafts; only plain questions close to an example, or ones that your reviews have taught, are sent alone."
)
WITH_AN_LLM = (
    "Each message, its thread and the best few sources go to the model, with card numbers, passwords and keys hidden. "
    "It drafts every reply, in the customer's language. If it passes the exam, most routine mail can be sent alone. "
    "The local reader can still hold any reply."
)


@dataclass(frozen=True)
class Preset:
    label: str
    model: str  # the prefix, for a person to complete
    base_url: str
    needs_key: bool
    hint: str


PRESETS = (
    Preset("OpenAI", "openai:", "https://api.openai.com/v1", True, "Add the model's name."),
    Preset("Anthropic", "anthropic:", "https://api.anthropic.com", True, "Add the model's name."),
    Preset(
        "Azure OpenAI",
        "azure:",
        "https://RESOURCE.openai.azure.com/openai/v1",
        True,
        "Add your deployment's name, and replace RESOURCE with your resource's.",
    ),
    Preset("Ollama", "openai:", "http://127.0.0.1:11434/v1", False, "Add the name that `ollama list` shows."),
    Preset("vLLM", "openai:", "http://127.0.0.1:8000/v1", False, "Add the name that the model is served under."),
    Preset("llama.cpp", "openai:", "http://127.0.0.1:8080/v1", False, "Add any name."),
)
_USUAL_URLS = {"openai": PRESETS[0].base_url, "anthropic": PRESETS[1].base_url, "azure": ""}


class LlmSpec(Spec):
    model: str
    base_url: str = ""
    api_key_env: Trimmed = ""
    api_key: SecretStr | None = Field(None, exclude=True)  # from a form or the API; sealed, and never shown again
    timeout_seconds: float = Field(60, gt=0, le=600)
    max_output_tokens: int = Field(4000, ge=100)
    json_schema: bool = True  # off for a server that refuses response_format
    daily_calls: int | None = Field(None, ge=0)  # the budget, by UTC days
    daily_tokens: int | None = Field(None, ge=0)

    @field_validator("model")
    @classmethod
    def _has_a_prefix(cls, model: str) -> str:
        prefix, _, name = (part.strip() for part in model.partition(":"))
        if prefix.lower() not in _USUAL_URLS or not name:
            raise ValueError("write openai:NAME (also for Ollama, vLLM and llama.cpp), azure:NAME or anthropic:NAME")
        return f"{prefix.lower()}:{name}"

    @field_validator("base_url")
    @classmethod
    def _is_a_url(cls, url: str) -> str:
        url = url.strip().rstrip("/").removesuffix("/chat/completions")
        parts = urlsplit(url)
        if url and (parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0):
            raise ValueError("write a URL such as http://127.0.0.1:11434/v1")
        if parts.username or parts.password or parts.query:
            raise ValueError("leave out the query and any user or password; a key goes in api_key_env")
        return url

    @model_validator(mode="after")
    def _has_an_address(self) -> Self:
        if not self.url:
            raise ValueError(f"an azure model needs base_url, such as {PRESETS[2].base_url}")
        return self

    @property
    def url(self) -> str:
        prefix = self.model.partition(":")[0]
        if prefix == "azure" and self.base_url and not urlsplit(self.base_url).path:
            return f"{self.base_url}/openai/v1"  # the portal shows the endpoint without it
        return self.base_url or _USUAL_URLS[prefix]

    @property
    def dialect(self) -> Dialect:
        if self.model.startswith("anthropic:"):
            return "anthropic"
        return "openai" if self.model.startswith("azure:") or self.url == _USUAL_URLS["openai"] else "compatible"


class LlmSection(StoredSection[LlmSpec]):
    name = "llm"
    spec = LlmSpec
    permission = Permission.GOVERNANCE  # it decides where every mailbox's mail is sent
    is_list = False

    def _store(self, actor: Actor, spec: LlmSpec) -> None:
        proposed_setting(actor, spec).save()


LLM = LlmSection()


def proposed_setting(actor: Actor, spec: LlmSpec) -> Setting:
    """The setting as it would be, unsaved, so that it can be tested first."""
    actor.require(LLM.permission)
    row = LLM.rows(actor.organization).first() or Setting(organization=actor.organization, section=LLM.name)
    before = LlmSpec.model_validate(row.spec) if row.pk else None
    same_host = before is not None and urlsplit(before.url)[:2] == urlsplit(spec.url)[:2]
    place_secret(actor, row, "api_key", spec.api_key, spec.api_key_env, same_host=same_host)
    row.trusted = actor.runs_the_server or (row.trusted and before is not None and before.url == spec.url)
    row.spec = stored_form(spec)
    return row


def llm_setting(organization: Organization) -> Setting | None:
    return LLM.rows(organization).first()


def endpoint_of(setting: Setting) -> LlmEndpoint:
    """Raises LlmError when the key is not at hand."""
    spec = LlmSpec.model_validate(setting.spec)
    try:
        key = secret_of(setting, "api_key")
    except RefusedError as error:
        raise UnreachableError(str(error)) from None
    if not key and spec.dialect != "compatible" and spec.api_key_env:
        raise UnreachableError(f"The environment variable {spec.api_key_env}, which should hold the key, is not set.")
    return LlmEndpoint(
        dialect=spec.dialect,
        model=spec.model.partition(":")[2],
        base_url=spec.url,
        api_key=key,
        allow_private=setting.trusted or settings.ALLOW_PRIVATE_HOSTS,
        timeout=spec.timeout_seconds,
        max_output_tokens=spec.max_output_tokens,
        json_schema=spec.json_schema,
    )
