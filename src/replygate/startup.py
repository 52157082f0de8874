"""Opens the installation: any command creates or migrates it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django
from django.conf import settings
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

MIGRATION_LOCK = 0x5265706C


def open_installation(settings_module: str = "replygate.settings") -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = settings_module
    django.setup()
    if connection.vendor == "sqlite" and not (database := Path(connection.settings_dict["NAME"])).exists():
        database.touch(mode=0o600)  # the home folder may be open to others, and SQLite would let them read
    # On SQLite even the first connection needs the lock, since it switches the file to WAL.
    if connection.vendor == "sqlite" or _pending_migration():
        with _migration_lock():
            if executor := _pending_migration():
                executor.migrate(executor.loader.graph.leaf_nodes())


def _pending_migration() -> MigrationExecutor | None:
    executor = MigrationExecutor(connection)
    return executor if executor.migration_plan(executor.loader.graph.leaf_nodes()) else None


@contextmanager
def _migration_lock() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with FileLock(settings.HOME / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
