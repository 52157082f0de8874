"""From evidence to chances: the shipped weights, and each organization's correction to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from math import prod

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from replygate.core.reading.types import Lesson
from replygate.core.values import Value

Features = dict[str, float]
CAUTION = 1.25  # the weight of a wrong reply: at 0.90, nineteen replies in twenty must be right, not nine in ten
_NEWEST_REVIEWS = 1000
_TRUST = np.array([4.0, 16.0])  # how firmly the shipped shift and slope hold against reviews


class Weights(Value):
    """Linear models, each a weight for some features' names.

    A reply must pass several conditions, and each has a model of its own. So no strength in one can make up for
    failing another: a request may match a protocol perfectly, and still ask what its reply does not say.
    """

    rank: Features  # which candidate is the best
    request: dict[str, Features]  # the conditions on that one, by name
    lookup: dict[str, Features]  # the same for a protocol with a lookup or action, whose reply is a template
    mail: dict[str, Features]  # the conditions on the message as a whole


@cache
def shipped_weights() -> Weights:
    return Weights.model_validate_json(files(__package__).joinpath("weights.json").read_bytes())


def weighed(weights: Mapping[str, float], features: Features) -> float:
    return sum(weight * features[name] for name, weight in weights.items())


def chance_of_all(conditions: Mapping[str, Features], features: Features) -> float:
    return prod(float(expit(weighed(weights, features))) for weights in conditions.values())


@dataclass(frozen=True)
class Adjustment:
    shift: float = 0.0
    slope: float = 1.0

    def confidence(self, estimate: float) -> float:
        return float(expit(self.shift + self.slope * _log_odds(estimate))) if estimate else 0.0


def adjustment(lessons: Sequence[Lesson]) -> Adjustment:
    """Platt scaling that starts from no change, so that a few reviews move it little."""
    reviews = [(lesson.estimate, lesson.was_right) for lesson in lessons if lesson.was_right is not None]
    signed = [(1.0 if right else -1.0, _log_odds(estimate)) for estimate, right in reviews if estimate]
    if not signed:
        return Adjustment()
    signs, odds = np.array(signed[-_NEWEST_REVIEWS:]).T
    start, counts = np.array([0.0, 1.0]), np.where(signs > 0, 1, CAUTION)
    fitted = minimize(
        lambda line: _TRUST @ (line - start) ** 2 / 2 - counts @ log_expit(signs * (line[0] + line[1] * odds)),
        start,
        bounds=[(None, None), (0.1, None)],
    )
    return Adjustment(*fitted.x.tolist())


def _log_odds(chance: float) -> float:
    return float(logit(min(max(chance, 0.001), 0.999)))
