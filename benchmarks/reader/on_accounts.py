"""The reader on requests for a lookup or an action, whose replies cannot be written without the other system."""

from collections.abc import Sequence

from benchmarks.reader.desks import Desk, used_by
from benchmarks.reader.figures import at_least, at_most, show
from benchmarks.reader.on_desks import read_all
from replygate.core.reading.encoder import Encoder
from replygate.core.reading.index import build_index

THRESHOLD = 0.9


def report_accounts(desks: Sequence[Desk], encoder: Encoder) -> None:
    by_kind = {"lookups": [], "actions": []}
    for desk in desks:
        acting = {("protocol", entry.id) for entry in desk.catalog.entries if entry.acts}
        readings = read_all(desk.mails, build_index(desk.catalog, encoder.embed), encoder)
        for mail, reading in zip(desk.mails, readings, strict=True):
            by_kind["actions" if acting & (mail.sources or used_by(reading)) else "lookups"].append((mail, reading))
    for kind, read in by_kind.items():
        asked = sum(mail.answerable for mail, _ in read)
        for name, field in ((kind, "confidence"), ("  by the models alone", "estimate")):
            sure = [
                mail.is_answered_by(used_by(reading))
                for mail, reading in read
                if getattr(reading, field) >= THRESHOLD and not reading.floor_intents
            ]
            show(f"{name}: rightly sure", at_least(place < sum(sure) for place in range(asked)))
            show(f"{name}: sure, but wrong", at_most(not right for right in sure), "5%")
