"""The matcher on other people's questions. Each method gets the threshold that suits it best on the test set."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.reader.baselines import BASELINES, Guess
from benchmarks.reader.desks import Mail, passages, rows
from benchmarks.reader.figures import at_least, show
from benchmarks.reader.on_desks import read_all
from replygate.core.reading.calibration import shipped_weights
from replygate.core.reading.encoder import Encoder
from replygate.core.reading.index import build_index
from replygate.core.reading.types import Catalog, Entry, Reading

Question = tuple[str, set[str]]  # with the ids that answer it; none if it is out of scope
Measure = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def curekart(folder: Path, encoder: Encoder) -> None:
    print("hint3_curekart: in-scope questions answered rightly, while 90% of the others are rejected")
    questions = [(row["text"], {row["gold"]} - {None}) for row in rows(folder / "test.jsonl")]
    _compare(_protocols(folder, None), questions, encoder, _while_rejecting, "65%")


def banking77(folder: Path, encoder: Encoder) -> None:
    print("banking77, 10 examples each: questions answered at 98% precision")
    questions = [(row["text"], {row["gold"]}) for row in rows(folder / "test.jsonl")]
    _compare(_protocols(folder, 10), questions, encoder, _at_precision(0.98), "65%")


def wixqa(folder: Path, encoder: Encoder) -> None:
    print("wixqa, a fifth of the articles removed: questions answered at 95% precision")
    articles = rows(folder / "kb.jsonl")
    kept = random.Random(0).sample(articles, len(articles) * 4 // 5)
    questions = [(row["text"], {*row["gold"]} & {one["id"] for one in kept}) for row in rows(folder / "test.jsonl")]
    _compare(passages(kept), questions, encoder, _at_precision(0.95), "35%")


def _protocols(folder: Path, each: int | None) -> list[Entry]:
    examples, chance = defaultdict(list), random.Random(0)
    for row in rows(folder / "train.jsonl"):
        examples[row["gold"]].append(row["text"])
    return [
        Entry(
            "protocol",
            name,
            name.replace("_", " ").lower(),
            "",
            tuple(chance.sample(texts, each or len(texts))),
            handles_account=True,
        )
        for name, texts in examples.items()
    ]


def _compare(
    entries: list[Entry], questions: Sequence[Question], encoder: Encoder, measure: Measure, target: str
) -> None:
    index = build_index(Catalog(tuple(entries)), encoder.embed)
    mails, weights = [Mail(text=text, kind="") for text, _ in questions], shipped_weights()
    matching = {part: {"matched": getattr(weights, part)["matched"]} for part in ("request", "lookup")}
    guesses = {
        name: list(map(_first_candidate, read_all(mails, index, encoder, used)))
        for name, used in (("Replygate", weights), ("its match alone", weights.model_copy(update=matching)))
    }
    vectors = encoder.embed([text for text, _ in questions])
    guesses |= {name: baseline(index, vectors) for name, baseline in BASELINES.items()}
    in_scope = np.array([bool(gold) for _, gold in questions])
    for name, made in guesses.items():
        right = np.array([bool(key and key[1] in gold) for (key, _), (_, gold) in zip(made, questions, strict=True)])
        scores = np.array([score for _, score in made])
        show(name, at_least(measure(right, scores, in_scope)), target if name == "Replygate" else "")
        show("  right first match", at_least(right[in_scope]))


def _first_candidate(reading: Reading) -> Guess:
    return next((((one.kind, one.id), one.score) for one in reading.candidates), (None, 0))


def _while_rejecting(right: np.ndarray, scores: np.ndarray, in_scope: np.ndarray) -> np.ndarray:
    return (right & (scores > np.quantile(scores[~in_scope], 0.9, method="higher")))[in_scope]


def _at_precision(wanted: float) -> Measure:
    def measure(right: np.ndarray, scores: np.ndarray, _: np.ndarray) -> np.ndarray:
        counts = np.arange(1, len(right) + 1)
        precise = right[np.argsort(-scores, kind="stable")].cumsum() / counts >= wanted
        return counts <= counts[precise].max(initial=0)

    return measure


SETS = {"hint3_curekart": curekart, "banking77": banking77, "wixqa": wixqa}
