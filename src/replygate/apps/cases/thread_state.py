"""The state that a thread shows in the queue, derived in one place."""

from collections.abc import Iterable

from replygate.apps.cases.models import Reply
from replygate.apps.inbox.models import Message, Thread


def lock_thread(thread_id: int) -> Thread:
    """Every change to a thread's replies happens under this row lock."""
    return Thread.objects.select_for_update(no_key=True).get(pk=thread_id)


def in_answering_order(thread: Thread, messages: Iterable[Message]) -> list[Message]:
    """Oldest first, but each reply of ours follows the message that it answers: mail that crossed it still waits."""
    places = {message: place for place, message in enumerate(messages)}
    if all(each.is_inbound for each in places):
        return list(places)
    by_id = {message.pk: place for message, place in places.items()}
    answered = thread.replies.filter(sent_message__isnull=False).values_list("sent_message", "parent")
    after = {sent: by_id[parent] for sent, parent in answered if parent in by_id}
    return sorted(places, key=lambda each: (after.get(each.pk, places[each]), each.pk in after))


def without_asides(messages: Iterable[Message]) -> list[Message]:
    """Without what a mail client sent past those who wrote to us, such as a forward to a colleague: they still wait."""
    kept, asking, consulted = [], set[str](), set[str]()
    for message in messages:
        if message.is_inbound:
            asking |= set() if message.machine else {message.author} - consulted - {""}
        elif asking and not message.marker and asking.isdisjoint(message.recipients):
            consulted.update(message.recipients)
            continue
        kept.append(message)
    return kept


def refresh_state(thread: Thread) -> None:
    thread.state = _state(thread)
    Thread.objects.filter(pk=thread.pk).update(state=thread.state)


def _state(thread: Thread) -> str:
    replies = list(thread.replies.values_list("state", "is_edited", "is_automatic", "sent_message_id"))
    states = {state for state, *_ in replies}
    if states & {Reply.State.UNKNOWN, Reply.State.FAILED}:
        return Thread.State.DELIVERY_PROBLEM
    if states & {Reply.State.QUEUED, Reply.State.SENDING}:
        return Thread.State.SENDING
    if thread.closed_at:
        return Thread.State.CLOSED
    outlines = thread.messages.only("thread", "is_inbound", "is_history", "machine", "marker", "author", "recipients")
    messages = without_asides(in_answering_order(thread, outlines))
    we_wrote = not all(each.is_inbound for each in messages)
    telling = [each for each in messages if not each.machine or (each.machine == "bounce" and we_wrote)]
    if not telling:
        return Thread.State.MACHINE
    last = telling[-1]
    if last.machine:
        return Thread.State.DELIVERY_PROBLEM
    if any(state == Reply.State.DRAFT and not is_edited for state, is_edited, *_ in replies):
        return Thread.State.AI_DRAFTED
    if last.is_inbound:
        return Thread.State.OPEN
    was_automatic = any(is_automatic and sent_id == last.pk for *_, is_automatic, sent_id in replies)
    if not was_automatic:
        return Thread.State.ANSWERED
    # An older message that was synced only after the reply had left is not covered by it.
    has_missed = any(each.is_inbound and not each.is_history and each.pk > last.pk for each in telling)
    return Thread.State.OPEN if has_missed else Thread.State.AUTO_SENT
