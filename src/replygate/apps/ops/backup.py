"""A backup is a zip of one JSON Lines file per table, so that it restores on either database."""

import base64
import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, cast

from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from replygate.apps.accounts.actors import RefusedError
from replygate.apps.accounts.secrets import unseal
from replygate.apps.ops.aftermath import hold_everything
from replygate.apps.ops.files import writing_privately
from replygate.apps.ops.keys import key_check
from replygate.apps.ops.metrics import living_workers

FORMAT = 1
MANIFEST = "manifest.json"
# What is made again by itself, or must not outlive its process.
LEFT_OUT = {"accounts_cacheentry", "django_session", "jobs_worker", "knowledge_embedding"}
SIGNS_OF_USE = ("accounts_member", "inbox_mailbox", "knowledge_article", "knowledge_protocol", "rules_setting")
BATCH = 50  # small, since one row may hold a whole message
READ_AHEAD = 1 << 20  # bytes; by itself a zip member reads a long line in tiny pieces
STORED_AS_IN_JSON = (models.CharField, models.TextField, models.IntegerField, models.BooleanField, models.ForeignKey)

Table = type[models.Model]


def write_backup(path: Path) -> dict[str, int]:
    """One consistent snapshot, taken while work goes on. Returns the rows per table."""
    if not _is_in_use():
        raise RefusedError(
            "This installation is empty, so nothing was written. "
            "Set REPLYGATE_HOME or REPLYGATE_DATABASE_URL as the running Replygate has it."
        )
    loader = MigrationExecutor(connection).loader
    with (
        writing_privately(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        _snapshot(),
    ):
        counts = {table._meta.db_table: _write_table(archive, table) for table in _tables(loader.project_state().apps)}
        manifest = {
            "format": FORMAT,
            "made_at": timezone.now().isoformat(),
            "migrations": loader.graph.leaf_nodes(),
            "rows": counts,
            "key_check": key_check(),
        }
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
    return counts


def restore_backup(path: Path, *, without_secrets: bool = False) -> dict[str, int]:
    """Into an unused installation. The rows are loaded under the schema that they had, and then migrated."""
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            _refuse_unfit(path, manifest, without_secrets)
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(damaged)
            with _schema_of(manifest["migrations"]) as apps:
                connected = _load(archive, apps)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
        raise RefusedError(f"{path} is not a Replygate backup, or is damaged. Nothing was changed.") from None
    hold_everything(connected, without_secrets=without_secrets)
    return dict(manifest["rows"])


def _is_in_use() -> bool:
    with connection.cursor() as cursor:
        cursor.execute(" UNION ".join(f"SELECT 1 FROM {table}" for table in SIGNS_OF_USE))
        return cursor.fetchone() is not None


def _tables(apps: Apps) -> list[Table]:
    every = apps.get_models(include_auto_created=True)
    return [table for table in every if not table._meta.proxy and table._meta.db_table not in LEFT_OUT]


@contextmanager
def _snapshot() -> Iterator[None]:
    with connection.cursor() as cursor:
        if connection.vendor != "sqlite":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                yield
            return
        # By hand, since here Django's transactions take the write lock.
        cursor.execute("BEGIN")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _write_table(archive: zipfile.ZipFile, table: Table) -> int:
    count, encode = 0, json.JSONEncoder(default=_as_text).encode
    with archive.open(f"{table._meta.db_table}.jsonl", "w", force_zip64=True) as file:
        for row in table._base_manager.order_by("pk").values().iterator(chunk_size=BATCH):
            file.write(encode(row).encode() + b"\n")
            count += 1
    return count


def _as_text(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _refuse_unfit(path: Path, manifest: dict[str, Any], without_secrets: bool) -> None:
    known = MigrationExecutor(connection).loader.graph.nodes
    unknown = [app for app, name in manifest["migrations"] if (app, name) not in known]
    if manifest["format"] > FORMAT or unknown:
        raise RefusedError(
            f"{path} was made by a newer Replygate, or with single sign-on set up. Upgrade, or set that up here first."
        )
    if _is_in_use():
        raise RefusedError("This installation is in use. Restore into a new REPLYGATE_HOME or an empty database.")
    if living_workers().exists():
        raise RefusedError("Stop Replygate first: a running process would take up the backup's pending work.")
    try:
        unseal("" if without_secrets else manifest["key_check"])
    except RefusedError:
        raise RefusedError(
            f"The secrets in {path} are under another key. Copy that installation's secret.key into REPLYGATE_HOME "
            "or set REPLYGATE_SECRET_KEY; or pass --without-secrets, and enter the passwords again."
        ) from None


@contextmanager
def _schema_of(migrations: list[list[str]]) -> Iterator[Apps]:
    executor = MigrationExecutor(connection)
    newest, then = executor.loader.graph.leaf_nodes(), [(app, name) for app, name in migrations]
    absent = [(app, None) for app in {app for app, _ in newest} - {app for app, _ in then}]
    for target in [*absent, *(each for each in then if each not in newest)]:
        MigrationExecutor(connection).migrate([target])
    try:
        yield executor.loader.project_state(then).apps
    finally:
        MigrationExecutor(connection).migrate(newest)


@transaction.atomic
def _load(archive: zipfile.ZipFile, apps: Apps) -> list[int]:
    """Leaves the mailboxes disconnected, and returns those that were not, so that a crash after this sends nothing."""
    tables = _tables(apps)
    with connection.cursor() as cursor:
        for table in tables:
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(table._meta.db_table)}")
        for table in tables:
            with archive.open(f"{table._meta.db_table}.jsonl") as file:
                lines = io.BufferedReader(cast(io.RawIOBase, file), READ_AHEAD)
                _insert(table, map(json.loads, lines))
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)
    mailboxes = apps.get_model("inbox", "Mailbox").objects.filter(is_connected=True)
    connected = list(mailboxes.values_list("pk", flat=True))
    mailboxes.update(is_connected=False)
    return connected


def _insert(table: Table, rows: Iterator[dict[str, Any]]) -> None:
    """Without bulk_create, which spends much of its time on making an object of each row."""
    database, fields = connections[DEFAULT_DB_ALIAS], table._meta.concrete_fields
    quoted, marks = database.ops.quote_name, f"({', '.join(['%s'] * len(fields))})"
    into = f"INSERT INTO {quoted(table._meta.db_table)} ({', '.join(quoted(str(field.column)) for field in fields)})"
    columns = [(field.attname, None if isinstance(field, STORED_AS_IN_JSON) else field) for field in fields]
    with database.cursor() as cursor:
        while batch := list(islice(rows, BATCH)):
            values = [
                field.get_db_prep_save(field.to_python(row[name]), database) if field else row[name]
                for row in batch
                for name, field in columns
            ]
            cursor.execute(f"{into} VALUES {', '.join([marks] * len(batch))}", values)
