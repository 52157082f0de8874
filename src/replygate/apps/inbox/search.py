"""Full-text search over subjects, senders and their own words. The database keeps the index up to date itself."""

import re
import unicodedata

from django.db import connection
from django.db.models import BooleanField, Exists, OuterRef, Q, QuerySet
from django.db.models.expressions import RawSQL

from replygate.apps.inbox.models import Message, Thread

MOST_MATCHES = 1000  # messages, the last stored first
MOST_TERMS = 12

_TERM = re.compile(r'"([^"]*)"|(\S+)')
# Thai, Lao, kana and Han are written without spaces, so the index knows no words in them.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")


def search_threads(threads: QuerySet[Thread], query: str) -> QuerySet[Thread]:
    """Those with a message that holds every term. A quoted term is a phrase, and the last word may be unfinished."""
    typed = query.replace("“", '"').replace("”", '"').replace("„", '"')
    terms = [words for quoted, bare in _TERM.findall(typed) if (words := _words(quoted or bare))][:MOST_TERMS]
    if not terms or not threads.exists():
        return threads.none()
    if _UNSPACED.search(typed):
        found = _scan(threads, terms)
    else:
        match, last = _match_sqlite if connection.vendor == "sqlite" else _match_postgres, terms[-1][-1]
        may_go_on = len(last) > 2 and not typed.rstrip().endswith('"')
        # A common word is taken as finished: the index cannot stop early on all that begins with it.
        found = match(threads, terms, may_go_on and len(match(threads, [[last]], False)) < MOST_MATCHES)
    return Thread.objects.filter(pk__in=set(found))


def _words(term: str) -> list[str]:
    """Letters and digits alone, so that nothing typed is read as query syntax."""
    words = "".join(each if unicodedata.category(each)[0] in "LNM" else " " for each in term).split()
    return [word for word in words if any(map(str.isalnum, word))]  # of an accent alone, nothing would be left


def _match_sqlite(threads: QuerySet[Thread], terms: list[list[str]], is_unfinished: bool) -> list[int]:
    match = " ".join(f'"{" ".join(words)}"' for words in terms) + "*" * is_unfinished
    wanted, parameters = threads.filter(pk=RawSQL("found.thread_id", [])).values("pk").query.sql_with_params()
    # CROSS JOIN makes SQLite walk the index first, so that it stops at the limit however common the word is.
    statement = f"""
        SELECT found.thread_id FROM inbox_search
        CROSS JOIN inbox_message AS found INDEXED BY thread_of_a_message ON found.id = inbox_search.rowid
        WHERE inbox_search MATCH %s AND EXISTS ({wanted}) ORDER BY inbox_search.rowid DESC LIMIT %s"""
    with connection.cursor() as cursor:
        cursor.execute(statement, [match, *parameters, MOST_MATCHES])
        return [thread_id for (thread_id,) in cursor.fetchall()]


def _match_postgres(threads: QuerySet[Thread], terms: list[list[str]], is_unfinished: bool) -> list[int]:
    match = " & ".join(" <-> ".join(words) for words in terms) + ":*" * is_unfinished
    condition = RawSQL("search @@ to_tsquery('simple', inbox_unaccented(%s))", [match], BooleanField())
    return _newest(threads, Message.objects.filter(condition))


def _scan(threads: QuerySet[Thread], terms: list[list[str]]) -> list[int]:
    fields = ("subject", "text", "author", "author_name")
    conditions = [
        Q(*[(f"{field}__icontains", word) for field in fields], _connector=Q.OR) for words in terms for word in words
    ]
    return _newest(threads, Message.objects.filter(*conditions[:MOST_TERMS]))


def _newest(threads: QuerySet[Thread], messages: QuerySet[Message]) -> list[int]:
    wanted = messages.filter(Exists(threads.filter(pk=OuterRef("thread_id"))))
    return list(wanted.order_by("-pk").values_list("thread_id", flat=True)[:MOST_MATCHES])


def purge_erased_words() -> None:
    """SQLite's index keeps a deleted message's words until its pages are merged."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("INSERT INTO inbox_search (inbox_search) VALUES ('optimize')")
