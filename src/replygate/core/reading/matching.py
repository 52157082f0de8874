"""Which entry answers a request, and how surely."""

from dataclasses import dataclass
from itertools import chain, repeat
from math import log1p

import numpy as np
from scipy.special import softmax

from replygate.core.reading.calibration import Features, Weights, chance_of_all, weighed
from replygate.core.reading.index import Neighbour
from replygate.core.reading.spans import Asked
from replygate.core.reading.types import Candidate, Entry, Request
from replygate.core.reading.verdicts import Verdict

_UNVERIFIED = Verdict(-2.0, -2.0, -2.0)
_ALIKE = 0.65  # the cosine from which a request may be an example in other words
_NEARLY_AS_CLOSE = 0.15
_UNRELATED = 0.2  # the cosine of a rival, in a catalog too small to have one
PLAIN = -5.0  # log-odds below which a warning tag says nothing more
WORTH_SHOWING = 0.1
_REFUSED_BEFORE = 0.8  # the cosine from which a request repeats one that a person said nothing answers


@dataclass(frozen=True)
class Option:
    neighbour: Neighbour
    features: Features
    sparseness: float  # of the catalog


@dataclass(frozen=True)
class Match:
    asked: Asked
    request: Request
    entry: Entry | None = None  # the best, even when it is not worth showing
    chance: float = 0.0


def options_of(neighbours: list[Neighbour], verdicts: list[Verdict], sparseness: float) -> list[Option]:
    """Only the best few have a verdict. The others are taken to be no better than the worst of those."""
    assumed = Verdict(*np.min([*verdicts, _UNVERIFIED], axis=0).tolist())
    every = zip(neighbours, chain(verdicts, repeat(assumed)), strict=False)
    return [Option(one, _features(one, verdict), sparseness) for one, verdict in every]


def _features(neighbour: Neighbour, verdict: Verdict) -> Features:
    return {
        "vote": neighbour.vote,
        "nearest": neighbour.nearest,
        "nearest_alone": neighbour.nearest_alone,
        "spelling": neighbour.spelling,
        "verdict": verdict.settled,
        "weakest": verdict.weakest,
        "topical": verdict.topical,
        "passage": float(not neighbour.entry.examples),
    }


def ranked(options: list[Option], weights: Weights) -> tuple[list[Option], list[float]]:
    """Best first, with the share of belief that each gets if one of them is right."""
    options = sorted(options, key=lambda option: -weighed(weights.rank, option.features))
    return options, softmax([weighed(weights.rank, option.features) for option in options]).tolist()


def request_features(asked: Asked, options: list[Option], shares: list[float]) -> Features:
    best, *rivals = (option.neighbour for option in options)
    sparseness = options[0].sparseness
    return options[0].features | {
        # Beating few rivals says little, so in a small catalog the request must be close in itself.
        "sparse": sparseness,
        "sparse_nearest": sparseness * best.nearest_alone,
        "sparse_verdict": sparseness * options[0].features["verdict"],
        "uneven": options[0].features["verdict"] - options[0].features["weakest"],  # half of it is answered
        "near_copy": max(best.nearest_alone - _ALIKE, 0),
        "constant": 1.0,
        "share": float(np.log(shares[0])),
        "margin": (1 - sparseness) * (best.vote - max([0, *(rival.vote for rival in rivals)])),
        "lead": (1 - sparseness) * (best.nearest - max([_UNRELATED, *(rival.nearest for rival in rivals)])),
        "personal": PLAIN if best.expects_it else max(asked.peaks["personal"], PLAIN),
        "unusual": PLAIN if best.expects_it else max(asked.peaks["unusual"], PLAIN),
        "request": min(asked.tags["request"], 3.0),
        "taught": log1p(best.taught),
        "refused": best.refused,
        "rejected": max(best.nearest_refused - best.nearest + _NEARLY_AS_CLOSE, 0),
    }


def match(asked: Asked, options: list[Option], weights: Weights) -> Match:
    personal = asked.tags["personal"] > 0
    if not options:
        return Match(asked, Request(text=asked.text, in_context=asked.in_context, personal=personal))
    options, shares = ranked(options, weights)
    best = options[0].neighbour
    conditions = weights.lookup if best.entry.handles_account else weights.request
    chance = chance_of_all(conditions, request_features(asked, options, shares))
    if best.nearest_refused > max(best.nearest, _REFUSED_BEFORE):
        chance *= 1 - min(best.nearest_refused, 1)
    candidates = tuple(
        _candidate(option.neighbour.entry, chance if not place else min(chance, 1 - chance) * share / shares[0])
        for place, (option, share) in enumerate(zip(options, shares, strict=True))
    )
    personal = personal and (best.entry.handles_account or not best.expects_it)
    answer = candidates[0] if chance >= WORTH_SHOWING else None
    request = Request(
        text=asked.text, in_context=asked.in_context, candidates=candidates, answer=answer, personal=personal
    )
    return Match(asked, request, best.entry, chance)


def _candidate(entry: Entry, score: float) -> Candidate:
    passage = "" if entry.kind == "protocol" else entry.answer
    return Candidate(kind=entry.kind, id=entry.id, title=entry.title, score=score, passage=passage)
