"""A catalog as vectors, and the search for the entries nearest to a request."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import log

import numpy as np
from numpy.typing import NDArray

from replygate.core.reading.calibration import Adjustment, adjustment
from replygate.core.reading.encoder import Embed, Floats
from replygate.core.reading.lexical import Spelling
from replygate.core.reading.passages import sentences
from replygate.core.reading.types import Catalog, CategoryEntry, Entry
from replygate.core.reading.vectors import compare

NONE = -1  # the owner of a lesson that no entry answers
NEIGHBOURS = 96
SHORTLIST = 10
_MOST_FACTS = 8
_SAME_WORDS = 0.9  # a cosine
_FULL_DESK = 30  # protocols and articles
_KERNEL_SHARPNESS, _SPELLING_WEIGHT, _RIDGE = 2.0, 0.7, 0.2


@dataclass(frozen=True)
class Neighbour:
    entry: Entry
    example: str  # its example that is closest to the request, if it has any
    vote: float  # near 1 when the request lies among this entry's texts and away from the others'
    nearest: float  # the cosine to its closest text
    nearest_alone: float  # the same, for the request without its context
    spelling: float
    taught: int  # how many of the texts near the request are lessons that it answered
    refused: float  # the vote for "none of these"
    nearest_refused: float  # the cosine to the closest request that nothing answered

    @property
    def promise(self) -> float:
        return self.vote + self.nearest

    @property
    def expects_it(self) -> bool:
        """However personal the request sounds: the entry looks accounts up, or lists these very words."""
        return self.entry.handles_account or self.nearest_alone >= _SAME_WORDS


@dataclass(frozen=True)
class Index:
    catalog: Catalog
    texts: list[str]
    vectors: Floats
    owners: NDArray[np.intp]  # for each text, its entry's place in the catalog, or NONE
    first_lesson: int
    spelling: Spelling
    category_vectors: dict[str, Floats]
    category_of: dict[tuple[str, str], str]
    adjustment: Adjustment
    sparseness: float  # 1 with a single entry, and 0 once most questions have an entry of their own to go to

    def search(self, text: str, meanings: Floats) -> list[Neighbour]:
        """The best few entries, one passage of an article at most. `meanings` are in context, and alone.

        Kernel ridge regression is solved among the request's neighbours alone. So nothing is fitted when the
        catalog changes, and the cost of a match hardly grows with it.
        """
        if not self.catalog.entries:
            return []
        rows = self._nearest_rows(compare(self.vectors, meanings[:1]).overall[:, 0])
        listed = rows[rows < self.first_lesson]
        if compare(self.vectors[listed], meanings[-1:]).overall.max() >= _SAME_WORDS:
            # A person once answering it differently does not overrule an example that the organization lists.
            rows = rows[self.owners[rows] != NONE]
        vectors, owners = np.vstack([meanings[:1], self.vectors[rows]]), self.owners[rows]
        cosines, likeness = compare(self.vectors[rows], meanings).overall, compare(vectors, vectors)
        spelling = self.spelling.likeness([text, *(self.texts[row] for row in rows)])
        kernel = np.exp(_KERNEL_SHARPNESS * (likeness.multilingual - 1)) + _SPELLING_WEIGHT * spelling
        if likeness.both_english[0, 0]:
            kernel += likeness.both_english * np.exp(_KERNEL_SHARPNESS * (likeness.english - 1))
        votes = with_refusals = _votes(kernel, np.full(len(rows), True))
        if (owners == NONE).any():  # a refused near miss says nothing against its topic
            votes = _votes(kernel, owners != NONE)
        found = [
            Neighbour(
                entry=self.catalog.entries[owner],
                example=self._closest_example(owner, rows[own], cosines[own, 0]),
                vote=float(votes[own].sum()),
                nearest=float(cosines[own, 0].max()),
                nearest_alone=float(cosines[own, -1].max()),
                spelling=float(spelling[0, 1:][own].max()),
                taught=int((rows[own] >= self.first_lesson).sum()),
                refused=float(with_refusals[owners == NONE].sum()),
                nearest_refused=float(cosines[owners == NONE, 0].max(initial=0)),
            )
            for owner in np.unique(owners[owners != NONE])
            for own in [owners == owner]
        ]
        return _one_for_each_source(found)[:SHORTLIST]

    def _closest_example(self, owner: int, rows: NDArray[np.intp], cosines: Floats) -> str:
        examples = self.catalog.entries[owner].examples
        closest = (self.texts[row] for row in rows[np.argsort(-cosines)])
        return next((text for text in closest if text in examples), examples[0] if examples else "")

    def _nearest_rows(self, cosines: Floats) -> NDArray[np.intp]:
        """The catalog's own texts and the lessons each get their places, so that neither crowds out the other."""
        own, taught = cosines[: self.first_lesson], cosines[self.first_lesson :]
        return np.concatenate([_highest(own), self.first_lesson + _highest(taught)])


def build_index(catalog: Catalog, embed: Embed) -> Index:
    rows = [(text, place) for place, entry in enumerate(catalog.entries) for text in texts_of(entry)]
    places = defaultdict(list)
    for place, entry in enumerate(catalog.entries):
        places[entry.kind, entry.id].append(place)
    # The newest verdict on the same words stands. A lesson about an entry that is gone teaches nothing.
    verdicts = {lesson.request: lesson.answered_by for lesson in catalog.lessons if lesson.request.strip()}
    lessons = [(text, places[by] if by else [NONE]) for text, by in verdicts.items() if not by or by in places]
    texts = [text for text, _ in rows] + [text for text, _ in lessons]
    vectors = np.asarray(embed(texts), np.float32) if texts else np.empty((0, 0), np.float32)
    owners = [place for _, place in rows]
    first_rows = np.searchsorted(owners, range(len(catalog.entries)))
    for vector, (_, passages) in zip(vectors[len(rows) :], lessons, strict=True):
        closest = int(compare(vectors[first_rows[passages]], vector[None]).overall.argmax()) if len(passages) > 1 else 0
        owners.append(passages[closest])
    return Index(
        catalog=catalog,
        texts=texts,
        vectors=vectors,
        owners=np.array(owners, np.intp),
        first_lesson=len(rows),
        spelling=Spelling(texts),
        category_vectors={category.name: embed(_descriptions(category)) for category in catalog.categories},
        category_of={(entry.kind, entry.id): entry.category for entry in catalog.entries if entry.category},
        sparseness=max(0.0, 1 - log(max(len(places), 1), _FULL_DESK)),
        adjustment=adjustment(catalog.lessons),
    )


def texts_of(entry: Entry) -> Iterator[str]:
    yield entry.as_text
    if entry.kind == "protocol" and entry.title:
        yield entry.title
        if len(facts := sentences(entry.answer)) > 1:  # a request often asks for one of them
            yield from (f"{entry.title}. {fact}" for fact in facts[:_MOST_FACTS])
    yield from filter(str.strip, entry.examples)


def _descriptions(category: CategoryEntry) -> list[str]:
    """A sentence first, since a bare name is close to little."""
    department = f"This is a matter for the {category.name.replace('_', ' ')} department"
    return [f"{department}: {category.description}" if category.description else f"{department}.", *category.examples]


def _votes(kernel: Floats, voters: NDArray[np.bool_]) -> Floats:
    """The kernel's first row and column are the request's."""
    places, votes = 1 + np.flatnonzero(voters), np.zeros(len(voters), np.float32)
    votes[voters] = np.linalg.solve(kernel[np.ix_(places, places)] + _RIDGE * np.eye(len(places)), kernel[0, places])
    return votes


def _one_for_each_source(found: list[Neighbour]) -> list[Neighbour]:
    """Best first. An article's best passage stands for it, with the votes of them all."""
    best: dict[tuple[str, str], Neighbour] = {}
    for neighbour in sorted(found, key=lambda neighbour: -neighbour.promise):
        first = best.get(source := (neighbour.entry.kind, neighbour.entry.id))
        best[source] = replace(first, vote=first.vote + neighbour.vote) if first else neighbour
    return sorted(best.values(), key=lambda neighbour: -neighbour.promise)


def _highest(values: Floats) -> NDArray[np.intp]:
    return np.argpartition(-values, NEIGHBOURS)[:NEIGHBOURS] if len(values) > NEIGHBOURS else np.arange(len(values))
