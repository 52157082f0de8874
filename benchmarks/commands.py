"""How long commands take to start, with the models cached.

python -m benchmarks.commands
"""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from urllib.request import urlopen

from tests.support.installation import Installation, eventually
from tests.support.programs import free_port

RUNS = 5


def median_seconds(action: Callable[[], object], runs: int = RUNS) -> float:
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def serve_until_ready(installation: Installation) -> None:
    port = free_port()

    def is_ready() -> bool:
        with suppress(OSError):
            return bool(urlopen(f"http://127.0.0.1:{port}/healthz").read())
        return False

    installation.start("serve", "--port", port, stdout=subprocess.DEVNULL)
    eventually(is_ready)
    installation.stop()


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        installation = Installation(home)
        installation.run("cases")
        print(f"--help: {median_seconds(lambda: installation.run('--help')):.2f} s")
        print(f"cases: {median_seconds(lambda: installation.run('cases')):.2f} s")
        print(f"serve, until ready: {median_seconds(lambda: serve_until_ready(installation)):.2f} s")


if __name__ == "__main__":
    main()
