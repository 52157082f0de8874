"""An installation of its own, driven through the real command."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.postgres import new_database

COMMAND = str(Path(sys.executable).with_name("replygate"))


class Installation:
    def __init__(self, home, database_url=""):
        self.home = Path(home)
        self.environment = {"REPLYGATE_HOME": str(home), "REPLYGATE_DATABASE_URL": database_url, "COLUMNS": "200"}
        self.processes = []

    def start(self, *arguments, **options):
        environment = os.environ | self.environment
        self.processes.append(subprocess.Popen([COMMAND, *map(str, arguments)], env=environment, text=True, **options))
        return self.processes[-1]

    def run(self, *arguments, check=True):
        process = self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        output, errors = process.communicate(timeout=240)
        assert not check or process.returncode == 0, errors
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def json(self, *arguments):
        return [json.loads(line) for line in self.run(*arguments, "--json").stdout.splitlines()]

    def apply(self, config, *options, check=True):
        path = self.home / "config.yaml"
        path.write_text(config if isinstance(config, str) else json.dumps(config))
        return self.run("apply", path, *options, check=check)

    def add_organization(self, name):
        """No command does this: further organizations are made in the web app."""
        script = (
            "import sys; from replygate.startup import open_installation; open_installation();"
            "from replygate.apps.accounts.organizations import ensure_organization; ensure_organization(sys.argv[1])"
        )
        subprocess.run([sys.executable, "-c", script, name], env=os.environ | self.environment, check=True)

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened"
        time.sleep(0.05)
    return result


@pytest.fixture(scope="session")
def migrated_installation(tmp_path_factory):
    server = os.environ.get("REPLYGATE_DATABASE_URL")
    template = Installation(tmp_path_factory.mktemp("template"), new_database(server) if server else "")
    template.run("cases")
    return template


@pytest.fixture
def installation(migrated_installation, tmp_path):
    home = shutil.copytree(migrated_installation.home, tmp_path / "home")
    template_url = migrated_installation.environment["REPLYGATE_DATABASE_URL"]
    url = new_database(os.environ["REPLYGATE_DATABASE_URL"], template_url) if template_url else ""
    copy = Installation(home, url)
    yield copy
    copy.stop()
