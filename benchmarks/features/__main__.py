"""Every feature that no other benchmark times, through each way in, at a usual size and at ten times that.

python -m benchmarks.features [--postgres]
"""

import argparse
import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.features.timing import GROWTH, Feature, table
from replygate.startup import open_installation
from tests.support.installation import Installation
from tests.support.llm import ScriptedLlm
from tests.support.postgres import Postgres, new_database
from tests.support.smtp import SmtpServer


def run(installation: Installation, smtp: SmtpServer, llm: ScriptedLlm) -> None:
    from benchmarks.features import command_line, stock, web

    member = stock.open_desk(installation.home, smtp.config())
    columns: list[dict[str, float]] = []
    for scale, added in ((1, 1), (GROWTH, GROWTH - 1)):
        stock.grow(member, added)
        features = (web.features(member, llm), command_line.features(installation, scale))
        columns.append({feature.row: _timed(feature) for each in features for feature in each})
    print(f"The usual installation holds {stock.DESCRIPTION}. A number in a row is the usual size of its input.\n")
    print(table(*columns))


def _timed(feature: Feature) -> float:
    seconds = feature.seconds()
    print(f"{feature.row}: {seconds:.3f} s", file=sys.stderr)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="on a PostgreSQL that it starts")
    options = parser.parse_args()
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="replygate-benchmark-")))
        url = new_database(stack.enter_context(Postgres()).url()) if options.postgres else ""
        installation = Installation(home, url)
        os.environ.update(installation.environment)
        open_installation()
        run(installation, stack.enter_context(SmtpServer()), stack.enter_context(ScriptedLlm()))


if __name__ == "__main__":
    main()
