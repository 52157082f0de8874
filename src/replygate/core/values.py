"""Base classes for the two kinds of plain data: what Replygate stores, and what people write."""

from typing import Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, field_validator, model_validator

BLANKS: tuple[object, ...] = (None, "", [], {})


def filled(data: Any) -> Any:
    """A mapping or a list without its blank entries."""
    if isinstance(data, dict):
        return {key: value for key, value in data.items() if value not in BLANKS}
    return [each for each in data if each not in BLANKS] if isinstance(data, list) else data


def encodable(value: Any) -> Any:
    """Without NUL, which PostgreSQL cannot store, and halves of surrogate pairs, which UTF-8 cannot hold."""
    if isinstance(value, dict):
        return {encodable(key): encodable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(encodable, value))
    return value.replace("\0", "").encode(errors="ignore").decode() if type(value) is str else value


Filled = BeforeValidator(filled)
FilledOrNone = BeforeValidator(lambda data: filled(data) or None)


class Value(BaseModel):
    """Immutable data that is stored as JSON."""

    model_config = ConfigDict(frozen=True)


class Spec(BaseModel):
    """Settings from a config file, a form or the API. A misspelt key is an error; a null one takes its default."""

    model_config = ConfigDict(frozen=True, extra="forbid", populate_by_name=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, data: Any) -> Any:
        return filled(data)

    _encodable = field_validator("*")(encodable)
