"""What outlasts a deleted row: the vectors of its words, and its bytes in SQLite's index and log."""

from collections.abc import Iterator
from itertools import chain

from django.db import connection, transaction

from replygate.apps.accounts.models import Organization
from replygate.apps.inbox.search import purge_erased_words
from replygate.apps.knowledge.library import library_for
from replygate.apps.knowledge.models import Base, Embedding, Example, PastReply
from replygate.apps.knowledge.past_replies import entry_for
from replygate.apps.knowledge.vectors import BATCH, digest_of
from replygate.apps.learning.models import Exchange
from replygate.core.reading.index import texts_of

READERS_WAIT_MILLISECONDS = 3000


def purge_remnants(*organizations: Organization) -> None:
    for organization in organizations:
        _drop_spare_vectors(organization)
    purge_erased_words()
    if connection.vendor == "sqlite":
        transaction.on_commit(_empty_the_log)


def _drop_spare_vectors(organization: Organization) -> None:
    """A vector does not say whose words it was made of. So all go, but for those of texts that are still in use."""
    wanted = set(map(digest_of, _texts_in_use(organization)))
    stored = Embedding.objects.filter(organization=organization)
    spare = [pk for pk, digest in stored.values_list("pk", "digest") if digest not in wanted]
    for start in range(0, len(spare), BATCH):
        stored.filter(pk__in=spare[start : start + BATCH]).delete()


def _texts_in_use(organization: Organization) -> Iterator[str]:
    bases = list(Base.objects.filter(organization=organization).values_list("name", flat=True))
    index = library_for(organization, bases).index
    yield from index.texts[: index.first_lesson]
    yield from Example.objects.filter(organization=organization).values_list("request", flat=True)
    yield from chain.from_iterable(Exchange.objects.filter(organization=organization).values_list("question", "answer"))
    for reply in PastReply.objects.filter(organization=organization):
        yield from texts_of(entry_for(reply))


def _empty_the_log() -> None:
    """Writers wait while this waits for readers, so it gives up on a long one, such as a backup."""
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA busy_timeout")
        [usual] = cursor.fetchone()
        cursor.execute(f"PRAGMA busy_timeout={READERS_WAIT_MILLISECONDS}")
        try:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            cursor.execute(f"PRAGMA busy_timeout={usual}")
