import re
import subprocess

import httpx
import pytest

from tests.support.browser import browser, page  # noqa: F401
from tests.support.installation import Installation


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """Started beside a real installation, which it must not touch."""
    real, scratch = tmp_path_factory.mktemp("real"), tmp_path_factory.mktemp("scratch")
    installation = Installation(real, f"sqlite:///{real}/real.sqlite3")
    installation.environment["TMPDIR"] = str(scratch)
    process = installation.start("demo", "--port", 0, stdout=subprocess.PIPE)
    try:
        url = re.search(r"http\S+", process.stdout.readline())[0]
        assert httpx.get(f"{url}/healthz", timeout=90, trust_env=False).status_code == 200
        assert list(scratch.glob("replygate-demo-*"))
        yield url
        process.terminate()
        assert process.wait(60) == 0
        assert not [*real.iterdir(), *scratch.glob("replygate-demo-*")]
    finally:
        installation.stop()
