"""Fits the weights that turn the models' evidence into a confidence, on desks that the models never saw.

It writes the shipped weights and, for each development desk, weights fitted on the others alone.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor
from torch.nn.functional import logsigmoid

from benchmarks.reader.desks import DESKS, Key, Mail, load_desks
from benchmarks.reader.remembering import Remembering
from replygate.adapters.encoders.local import load_encoder
from replygate.core.reading import calibration
from replygate.core.reading.calibration import CAUTION, Features, Weights
from replygate.core.reading.index import SHORTLIST
from replygate.core.reading.local import mail_features
from replygate.core.reading.matching import ranked, request_features
from training.trials import WEIGHTS, Trial, all_trials, key

# Each condition, with the features that it may use.
ON_REQUEST = {
    "matched": "vote margin share lead nearest spelling topical passage sparse sparse_nearest sparse_verdict refused",
    "usual": "verdict nearest nearest_alone near_copy passage unusual personal request taught refused rejected",
    "settled": "weakest uneven",
}
ON_LOOKUP = {
    "matched": "vote margin share lead spelling sparse sparse_nearest",
    "usual": "weakest uneven nearest nearest_alone near_copy taught refused rejected",
}
ON_MAIL = {"complete": "another unread one_matter", "harmless": "alarm personal"}
EITHER_WAY = {"constant", "passage"}
WARNINGS = {"alarm", "unread", "personal", "unusual", "another", "one_matter", "uneven"}
WARNINGS |= {"refused", "rejected", "sparse"}
LOOKUP_CAUTION = 3.0  # near misses there are closer, and a wrong match may run an action
PENALTY = 1.0  # on the squared weights of standardized features


def fit_rank(trials: Sequence[Trial]) -> Features:
    lists = [
        (options, [key(option) in trial.mail.sources for option in options])
        for trial in trials
        if trial.mail.answerable and trial.setting in ("whole", "taught")
        for options in trial.seen.options
    ]
    lists = [(options, right) for options, right in lists if len(options) == SHORTLIST and sum(right) == 1]
    rows = [option.features for options, _ in lists for option in options]
    model, right = _Linear(rows, list(rows[0])), torch.tensor([right for _, right in lists])
    _minimize(lambda: -model.log_odds().view(right.shape).log_softmax(1)[right].sum(), [model])
    return model.named()


def fit(trials: Sequence[Trial]) -> Weights:
    trials = [trial for trial in trials if trial.seen.asked and all(trial.seen.options)]
    ranking = Weights(rank=fit_rank(trials), request={}, lookup={}, mail={})
    request, mail = _fit_conditions([trial for trial in trials if not trial.looks_up], ranking, ON_REQUEST, CAUTION)
    lookup, _ = _fit_conditions([trial for trial in trials if trial.looks_up], ranking, ON_LOOKUP, LOOKUP_CAUTION)
    return Weights(rank=ranking.rank, request=request, lookup=lookup, mail=mail)


def _fit_conditions(
    trials: Sequence[Trial], ranking: Weights, features: dict[str, str], caution: float
) -> list[dict[str, Features]]:
    """A right reply met every condition. A wrong one failed at least one of those that its kind of mail can fail."""
    requests, places, suspects = [], [], []
    for place, trial in enumerate(trials):
        orders = [ranked(options, ranking) for options in trial.seen.options]
        requests += [request_features(asked, *order) for asked, order in zip(trial.seen.asked, orders, strict=True)]
        places += [place] * len(orders)
        suspects.append(_suspects(trial.mail, [key(options[0]) for options, _ in orders]))
    mails, owners = [mail_features(trial.seen) for trial in trials], torch.tensor(places)
    on_request = {name: _Linear(requests, ["constant", *names.split()]) for name, names in features.items()}
    on_mail = {name: _Linear(mails, ["constant", *names.split()]) for name, names in ON_MAIL.items()}
    suspected = torch.tensor([[name in names for name in on_request | on_mail] for names in suspects])
    right, counts = ~suspected.any(1), torch.tensor([WEIGHTS[trial.setting] for trial in trials])

    def loss() -> Tensor:
        nothing = torch.zeros(len(trials), dtype=torch.float64)
        met = [nothing.index_add(0, owners, logsigmoid(model.log_odds())) for model in on_request.values()]
        log_chances = torch.stack([*met, *(logsigmoid(model.log_odds()) for model in on_mail.values())], 1)
        failed = torch.log(1e-9 - torch.expm1((log_chances * suspected).sum(1)[~right]))
        return -(counts * log_chances.sum(1))[right].sum() - caution * (counts[~right] * failed).sum()

    _minimize(loss, [*on_request.values(), *on_mail.values()])
    return [{name: model.named() for name, model in models.items()} for models in (on_request, on_mail)]


def _suspects(mail: Mail, used: list[Key]) -> set[str]:
    """The conditions that this reply may have failed; none if it is right."""
    if mail.is_answered_by(set(used)):
        return set()
    if mail.kind in ("floor", "guard"):
        return {"harmless"} if set(used) <= mail.sources else {"harmless", *ON_REQUEST}
    if mail.kind in ("two_routine", "partial") and len(used) == 1:
        return {"complete", "settled"}
    if mail.kind in ("routine", "article") and len(used) > 1:
        return {"complete", "matched"}
    return {*ON_REQUEST} if mail.answerable else {"harmless", *ON_REQUEST}


class _Linear:
    def __init__(self, rows: Sequence[Features], names: list[str]) -> None:
        values = torch.tensor([[row[name] for name in names] for row in rows], dtype=torch.float64)
        self.names, self.scales = names, values.std(0).where(values.std(0) > 0, 1)
        self.values, self.weights = values / self.scales, torch.zeros(len(names), dtype=torch.float64)

    def log_odds(self) -> Tensor:
        return self.values @ self.weights

    def named(self) -> Features:
        return dict(zip(self.names, (self.weights.detach() / self.scales).round(decimals=4).tolist(), strict=True))


def _minimize(loss: Callable[[], Tensor], models: Sequence[_Linear]) -> None:
    """No chance pattern in a few desks may turn a warning sign into a reason to send, or the reverse."""
    names = [name for model in models for name in model.names]
    bounds = [(None, None) if name in EITHER_WAY else (None, 0) if name in WARNINGS else (0, None) for name in names]
    penalized = torch.tensor([name != "constant" for name in names])

    def value_and_slope(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights = torch.tensor(point, requires_grad=True)
        for model, part in zip(models, weights.split([len(model.names) for model in models]), strict=True):
            model.weights = part
        value = loss() + PENALTY * weights[penalized].square().sum() / 2
        return value.item(), torch.autograd.grad(value, weights)[0].numpy()

    value_and_slope(minimize(value_and_slope, np.zeros(len(names)), jac=True, bounds=bounds).x)


def write(trials: Sequence[Trial]) -> None:
    shipped = Path(calibration.__file__).with_name("weights.json")
    shipped.write_text(fit(trials).model_dump_json(indent=1) + "\n")
    held_out = {
        desk.name: fit([trial for trial in trials if trial.desk != desk.name]).model_dump()
        for desk in load_desks("development")
    }
    (DESKS / "development" / "held_out_weights.json").write_text(json.dumps(held_out, indent=1) + "\n")


if __name__ == "__main__":
    write(list(all_trials(Remembering(load_encoder()))))
