"""One reading of several messages that wait for the same reply."""

from collections.abc import Sequence

from replygate.core.reading.types import Intent, Reading

_FLAGS = ("abusive", "injection", "human_requested", "needs_account", "rests_on_attachment")


def covering(newest: Reading, earlier: Sequence[Reading]) -> Reading:
    """The newest message's language, category and spans, with every request and warning of them all."""
    if not earlier:
        return newest
    readings = [*earlier, newest]
    intents = dict.fromkeys(intent for reading in readings for intent in reading.intents)
    telling: list[Intent] = [intent for intent in intents if intent not in ("thanks", "other")]
    asking = [reading for reading in readings if reading.intents != ("thanks",)] or [newest]
    # Thanks have no confidence, which counts only if they may take a request back.
    least_sure = min((*asking, *(each for each in readings[1:] if each.doubt)), key=lambda each: each.confidence)
    categories = (name for reading in readings for name in (reading.category, *reading.possible_categories) if name)
    return newest.model_copy(
        update={
            "intents": tuple(telling) or asking[-1].intents,
            "requests": tuple(request for reading in readings for request in reading.requests),
            "possible_categories": tuple(dict.fromkeys(categories)),
            "estimate": min(reading.estimate for reading in asking),
            "confidence": least_sure.confidence,
            "doubt": least_sure.doubt,
            **{flag: any(getattr(reading, flag) for reading in readings) for flag in _FLAGS},
        }
    )
