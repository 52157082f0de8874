"""How much mail the local reader sends alone, and how much of that is wrong.

python -m benchmarks.reader [--desks development|fresh|fresh_accounts] [--history] [--public-data DIR]
"""

import argparse
from pathlib import Path

from benchmarks.reader.desks import load_desks
from benchmarks.reader.on_accounts import report_accounts
from benchmarks.reader.on_desks import report, run
from benchmarks.reader.on_public_sets import SETS
from benchmarks.reader.remembering import Remembering
from replygate.adapters.encoders.local import load_encoder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--desks", choices=("development", "fresh", "fresh_accounts"), default="development")
    parser.add_argument("--history", action="store_true", help="also learn from the desks' reviewed mail")
    parser.add_argument("--public-data", type=Path, help=f"the folder that holds {', '.join(SETS)}")
    options = parser.parse_args()
    encoder, desks = Remembering(load_encoder()), load_desks(options.desks)
    print(f"Models {encoder.version}. Bounds are one-sided, at 95%.")
    print(f"{', '.join(desk.name for desk in desks)}: no history, threshold 0.90", flush=True)
    if options.desks == "fresh_accounts":
        report_accounts(desks, encoder)
        return
    report({desk.name: run(desk, encoder) for desk in desks}, "30%", "3%")
    if options.history and (reviewed := [desk for desk in desks if desk.history]):
        print(", ".join(f"{desk.name} after {len(desk.history)} reviewed mails" for desk in reviewed), flush=True)
        report({desk.name: run(desk, encoder, learn=True) for desk in reviewed}, "60%", "2%")
    for name, score in SETS.items():
        if options.public_data and (options.public_data / name).is_dir():
            score(options.public_data / name, encoder)
        else:
            print(f"{name}: skipped, since --public-data names no folder that holds it")


if __name__ == "__main__":
    main()
