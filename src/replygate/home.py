"""Where an installation keeps its state, and its keys."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path


def home_folder() -> Path:
    folder = Path(os.environ.get("REPLYGATE_HOME") or user_data_path("replygate")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def secret_keys() -> list[str]:
    """The current key first, then earlier ones that stored secrets may still be under."""
    if from_environment := os.environ.get("REPLYGATE_SECRET_KEY"):
        keys = [key.strip() for key in from_environment.split(",")]
        if not all(keys):
            raise SystemExit("REPLYGATE_SECRET_KEY holds an empty key. Write one key, or NEW,OLD.")
        return keys
    path = home_folder() / "secret.key"
    with FileLock(home_folder() / "secret.lock"):
        if not path.exists():
            path.touch(mode=0o600)
        if not path.read_text().strip():
            path.write_text(secrets.token_urlsafe(48) + "\n")
        return path.read_text().split()


def switched_on(variable: str) -> bool:
    return os.environ.get(variable, "").strip().lower() in {"1", "true", "yes", "on"}
