"""Rotating the key under which secrets are stored."""

import os
import secrets
from pathlib import Path

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.db import models, transaction

from replygate.apps.accounts.actors import RefusedError
from replygate.apps.accounts.secrets import seal, unseal
from replygate.apps.inbox.models import Binding, Mailbox
from replygate.apps.ops.files import writing_privately
from replygate.apps.ops.metrics import living_workers
from replygate.apps.rules.models import Setting

SEALED_COLUMNS: tuple[tuple[type[models.Model], str], ...] = (
    (Mailbox, "secrets"),
    (Setting, "secrets"),
    (Binding, "tokens"),
)
SEALED_IN_AUTHENTICATORS = ("secret", "seed")


def rotate_key() -> str:
    """Returns what to tell the operator. Stopped at any point, it leaves every secret readable."""
    if os.environ.get("REPLYGATE_SECRET_KEY"):
        if not settings.SECRET_KEY_FALLBACKS:
            raise RefusedError("Set REPLYGATE_SECRET_KEY to NEW,OLD for every process and restart them. Then run this.")
        return f"{_seal_again()} secrets are under the first key. The others can go from REPLYGATE_SECRET_KEY."
    if living_workers().exists():
        raise RefusedError("Stop Replygate first: a running process would not know the new key.")
    current, retired = settings.HOME / "secret.key", settings.HOME / "retired.keys"
    old_keys, new_key = current.read_text().split(), secrets.token_urlsafe(48)
    _write_keys(current, [new_key, *old_keys])
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = new_key, old_keys
    count = _seal_again()
    _write_keys(retired, [*old_keys, *(retired.read_text().split() if retired.exists() else [])])
    _write_keys(current, [new_key])
    return f"{count} secrets are under a new key in {current}. Older backups need {retired}: keep it elsewhere."


def key_check() -> str:
    """Opens with the key that the secrets are under, which need not be the first key of this process."""
    for model, column in SEALED_COLUMNS:
        if sealed := model._base_manager.exclude(**{column: ""}).values_list(column, flat=True).last():
            return str(sealed)
    return seal({"fits": True})


def forget_secrets() -> None:
    Mailbox.objects.update(secrets="")
    Setting.objects.update(secrets="")
    Binding.objects.all().delete()
    Authenticator.objects.all().delete()


@transaction.atomic
def _seal_again() -> int:
    count = 0
    for model, column in SEALED_COLUMNS:
        for pk, sealed in model._base_manager.select_for_update().exclude(**{column: ""}).values_list("pk", column):
            count += model._base_manager.filter(pk=pk).update(**{column: seal(unseal(sealed))})
    for authenticator in Authenticator.objects.select_for_update():
        for name in authenticator.data.keys() & SEALED_IN_AUTHENTICATORS:
            authenticator.data[name] = seal(unseal(authenticator.data[name]))
            count += 1
        authenticator.save()
    return count


def _write_keys(path: Path, keys: list[str]) -> None:
    with writing_privately(path) as file:
        file.write("".join(f"{key}\n" for key in keys).encode())
