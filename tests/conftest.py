"""Points the suite at a scratch installation, on SQLite or on a PostgreSQL that it starts."""

import os
import shutil
import tempfile

import django
import pytest
from hypothesis import settings

from tests.support.postgres import Postgres

pytest_plugins = ["tests.support.mail_servers", "tests.support.cast", "tests.support.installation", "tests.support.llm"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

DATABASE_FIXTURES = {"db", "transactional_db", "installation"}


def pytest_addoption(parser):
    parser.addoption(
        "--postgres", action="store_true", help="Run only the tests that touch the database, on PostgreSQL"
    )


def pytest_configure(config):
    home = tempfile.mkdtemp(prefix="replygate-test-")
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
    for name in ("REPLYGATE_DATABASE_URL", "REPLYGATE_SECRET_KEY", "REPLYGATE_ALLOW_PRIVATE_HOSTS", "REPLYGATE_URL"):
        os.environ.pop(name, None)
    os.environ.update(REPLYGATE_HOME=home, DJANGO_SETTINGS_MODULE="replygate.settings")
    if config.getoption("--postgres"):
        try:
            server = Postgres().start()
        except (pytest.skip.Exception, pytest.fail.Exception) as missing:
            pytest.exit(str(missing), returncode=int(isinstance(missing, pytest.fail.Exception)))
        config.add_cleanup(server.stop)
        os.environ["REPLYGATE_DATABASE_URL"] = server.url()
    django.setup()


def pytest_collection_modifyitems(config, items):
    if config.getoption("--postgres"):
        items[:] = [
            item for item in items if DATABASE_FIXTURES & set(item.fixturenames) or item.get_closest_marker("django_db")
        ]
