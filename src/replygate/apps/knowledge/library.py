"""What a mailbox can answer from, indexed and kept in memory until it changes."""

import threading
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from replygate.apps.accounts.models import Organization
from replygate.apps.knowledge.models import DEFAULT_BASE, Article, Edition, Example, PastReply, Protocol
from replygate.apps.knowledge.past_replies import entry_for, has_past_replies, screening_of, usable_replies
from replygate.apps.knowledge.sections import VARIABLES, ProtocolSpec, endpoint_specs
from replygate.apps.knowledge.vectors import cached_vectors
from replygate.apps.rules.sections import CATEGORIES
from replygate.core.reading.encoder import Embed, Floats
from replygate.core.reading.index import Index, build_index
from replygate.core.reading.passages import split_article
from replygate.core.reading.types import Catalog, CategoryEntry, Entry, Lesson
from replygate.core.writing.fixed import ProtocolText

SMALL_INDEX = 1000  # texts; such an index takes up every lesson at once
LESSONS_WAIT = 30  # seconds between two builds of a larger one


@dataclass(frozen=True)
class Library:
    index: Index
    protocols: dict[str, ProtocolText]
    versions: dict[tuple[str, str], int]  # of articles and past threads, by kind and id
    approved_threads: frozenset[str]
    calls: dict[str, list[str]]  # the lookups and actions of each protocol that has any


@dataclass
class _Shelf:
    lock: threading.Lock
    edition: object = None
    library: Library | None = None
    taught: int = 0
    built_at: float = 0.0

    def is_fresh_enough(self, library: Library, taught: int) -> bool:
        """While one decision takes up new lessons, the others go on without them."""
        may_wait = time.monotonic() - self.built_at < LESSONS_WAIT or self.lock.locked()
        return self.taught == taught or (may_wait and len(library.index.texts) > SMALL_INDEX)


def library_for(organization: Organization, bases: Collection[str] = (), mailbox_id: int | None = None) -> Library:
    connected = frozenset({DEFAULT_BASE, *bases})
    categories = tuple(
        CategoryEntry(each.name, each.description, each.examples) for each in CATEGORIES.load(organization)
    )
    stamp, taught = Edition.objects.filter(organization=organization).values_list("stamp", "taught").first() or (0, 0)
    own_replies = mailbox_id if mailbox_id and has_past_replies(organization, mailbox_id) else None
    shelf = _shelf(organization.pk, connected, own_replies)
    screening = screening_of(organization)
    edition = (stamp, categories, screening)
    if shelf.edition == edition and (library := shelf.library) and shelf.is_fresh_enough(library, taught):
        return library
    with shelf.lock:
        if shelf.library is None or (shelf.edition, shelf.taught) != (edition, taught):
            began, replies = time.monotonic(), list(usable_replies(organization, mailbox_id, screening).order_by("pk"))
            embed = partial(_vectors, organization.pk, shelf.library)
            shelf.library = _build(organization, connected, categories, replies, embed)
            shelf.edition, shelf.taught, shelf.built_at = edition, taught, began
        return shelf.library


@lru_cache(maxsize=64)
def _shelf(organization_id: int, bases: frozenset[str], mailbox_id: int | None) -> _Shelf:
    return _Shelf(threading.Lock())


def _vectors(organization_id: int, before: Library | None, texts: Sequence[str]) -> Floats:
    """Those that the last index holds need not be fetched again."""
    known = dict(zip(before.index.texts, before.index.vectors, strict=True)) if before else {}
    missing = [text for text in texts if text not in known]
    if len(missing) == len(texts):
        return cached_vectors(organization_id, texts)
    known.update(zip(missing, cached_vectors(organization_id, missing), strict=True))
    return np.stack([known[text] for text in texts])


def _build(
    organization: Organization,
    bases: frozenset[str],
    categories: tuple[CategoryEntry, ...],
    replies: Sequence[PastReply],
    embed: Embed,
) -> Library:
    rows = Protocol.objects.filter(organization=organization, base__name__in=bases, spec__active=True).order_by("name")
    variables = VARIABLES.load(organization)
    protocols = [(ProtocolSpec.model_validate(row.spec).with_variables(variables), row.version) for row in rows]
    personal = {name for name, endpoint in endpoint_specs(organization).items() if endpoint.about == "customer"}
    articles = list(
        Article.objects.filter(organization=organization, base__name__in=bases, internal=False).order_by("key")
    )
    known = {category.name for category in categories}
    entries = [_protocol_entry(spec, known, personal) for spec, _ in protocols]
    entries += [entry for article in articles for entry in split_article(article.key, article.title, article.body)]
    entries += map(entry_for, replies)
    catalog = Catalog(tuple(entries), categories, tuple(_lessons(organization)))
    return Library(
        index=build_index(catalog, embed),
        protocols={
            spec.name: ProtocolText(spec.name, spec.description, spec.replies, spec.instructions, version)
            for spec, version in protocols
        },
        versions={("article", article.key): article.version for article in articles}
        | {("thread", str(reply.thread_id)): reply.version for reply in replies},
        approved_threads=frozenset(str(reply.thread_id) for reply in replies if reply.approved_at),
        calls={spec.name: spec.calls for spec, _ in protocols if spec.calls},
    )


def _protocol_entry(spec: ProtocolSpec, categories: set[str], personal_calls: set[str]) -> Entry:
    return Entry(
        kind="protocol",
        id=spec.name,
        title=spec.description or spec.name.replace("_", " "),
        answer=spec.replies.get("en") or next(iter(spec.replies.values()), spec.instructions),
        examples=spec.examples,
        category=spec.category if spec.category in categories else None,
        handles_account=not personal_calls.isdisjoint(spec.calls),
        acts=bool(spec.actions),
    )


def _lessons(organization: Organization) -> Iterator[Lesson]:
    examples = Example.objects.filter(organization=organization).order_by("pk")
    for request, kind, key, estimate, was_right in examples.values_list(
        "request", "source_kind", "source_id", "estimate", "was_right"
    ):
        yield Lesson(request, (kind, key) if kind else None, estimate, was_right)  # type: ignore[arg-type]
