"""The one secret of a setting that names a host: sealed in its row, or in an environment variable."""

import os

from pydantic import SecretStr

from replygate.apps.accounts.actors import Actor, RefusedError
from replygate.apps.accounts.secrets import seal, unseal
from replygate.apps.rules.models import Setting


def place_secret(
    actor: Actor, row: Setting, name: str, typed: SecretStr | None, variable: str, *, same_host: bool
) -> None:
    """Before the row takes its new spec. A secret never follows its setting to another host."""
    keeps_variable = same_host and row.spec.get(f"{name}_env") == variable
    if variable and not actor.runs_the_server and not keeps_variable:
        what = name.removeprefix("api_")
        raise RefusedError(f"{name}_env can only be set in a config file, on the server. Enter the {what}.")
    if typed:
        row.secrets = seal({name: typed.get_secret_value().strip()})
    elif not same_host or (variable and not keeps_variable):
        row.secrets = ""


def secret_of(row: Setting, name: str) -> str:
    return unseal(row.secrets).get(name) or os.environ.get(row.spec.get(f"{name}_env", ""), "").strip()
