"""Which thread a message belongs to. Message-IDs decide: never a subject, and never an empty id."""

import hashlib

from django.db.models import Q

from replygate.apps.inbox.models import Mailbox, Message, Thread, ThreadKey
from replygate.core.mail.headers import read_addresses
from replygate.core.mail.types import ParsedMail

MOST_REFERENCES = 50
MOST_RECIPIENTS = 100


def ancestors(mail: ParsedMail) -> list[str]:
    """Nearest first."""
    ids = (*mail.reported_ids, mail.in_reply_to, *reversed(mail.references))
    return [each for each in dict.fromkeys(ids) if each and each != mail.message_id][:MOST_REFERENCES]


def find_thread(message: Message, customer: str) -> Thread | None:
    mail = message.mail
    wanted = {digest_in(message.mailbox_id, each): each for each in ancestors(mail)}
    own = digest_in(message.mailbox_id, mail.message_id) if mail.message_id else None
    keys = ThreadKey.objects.filter(digest__in=[*wanted, own]).select_related("thread").order_by("-is_stored", "-pk")
    if message.is_inbound:
        # Strangers who answer the same mailing have nothing but its id in common.
        people = [customer, *message.recipients]
        keys = keys.filter(Q(is_stored=True) | Q(digest=own) | Q(thread__customer__in=people[:MOST_RECIPIENTS]))

    def fits(key: ThreadKey) -> bool:
        if key.digest == own:
            # Some senders reuse ids. So a message's own id joins only a thread that awaits it or holds its double.
            return not key.is_stored or (key.thread.customer, key.thread.subject) == (customer, mail.subject)
        return key.thread.customer == customer or not _answers_blind_copy(message, key.thread, wanted[key.digest])

    order = [*wanted, own]
    ranked = sorted(keys[:200], key=lambda key: (key.thread.customer != customer, order.index(key.digest)))
    return next((key.thread for key in ranked if fits(key)), None)


def _answers_blind_copy(message: Message, thread: Thread, header_id: str) -> bool:
    """Those who got a mailing of ours by Bcc know nothing of each other, so each has a thread of their own."""
    if not message.is_inbound or message.machine or thread.is_off:
        return False
    mailing = thread.messages.filter(Q(is_inbound=False) | Q(machine="own"), header_id=header_id).first()
    if mailing is None or message.author in mailing.recipients or mailing.mail.in_reply_to:
        return False
    # Many clients leave the Bcc header out of their own copy.
    is_undisclosed = set(mailing.recipients) <= {mailing.author, message.mailbox.address, *message.mailbox.spec.aliases}
    return is_undisclosed or any(each.email == message.author for each in read_addresses(mailing.mail.header("bcc")))


def remember_ids(thread: Thread, mailbox: Mailbox, own_id: str, referred_to: list[str]) -> None:
    known = set(thread.keys.values_list("digest", flat=True))
    own = digest_in(mailbox.pk, own_id) if own_id else None
    if own in known:
        thread.keys.filter(digest=own).update(is_stored=True)
    digests = {digest_in(mailbox.pk, each) for each in (own_id, *referred_to) if each} - known
    ThreadKey.objects.bulk_create(ThreadKey(thread=thread, digest=each, is_stored=each == own) for each in digests)


def digest_in(mailbox_id: int, sign: str) -> str:
    return hashlib.blake2b(f"{mailbox_id} {sign}".encode(), digest_size=16).hexdigest()
