import random
import uuid

from django.db import models
from django.utils import timezone
from django.utils.functional import cached_property

from replygate.apps.accounts.models import Member, OrganizationRow
from replygate.apps.inbox.models import Mailbox, Message, Thread
from replygate.core.policy.facts import Decision, Facts


def new_marker() -> str:
    return uuid.uuid4().hex


def draw() -> float:
    return random.SystemRandom().random()


class Case(OrganizationRow):
    class State(models.TextChoices):
        PENDING = "pending"
        DECIDED = "decided"
        PARKED = "parked"  # handling it kept failing, so it waits for a person

    message = models.OneToOneField(Message, models.CASCADE, related_name="case")
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="cases")
    state = models.CharField(max_length=20, choices=State, default=State.PENDING)
    admission = models.CharField(max_length=20, default="arrived")
    run = models.PositiveIntegerField(default=1)  # rises each time that it is run again
    suggestion = models.OneToOneField("Suggestion", models.SET_NULL, null=True, related_name="+")  # the current one
    spot_check_draw = models.FloatField(default=draw)
    owner_decision = models.TextField(blank=True)  # the owner's answer to this case's question, word for word
    sender_confirmed = models.BooleanField(default=False)  # a person vouched for them, so lookups are made
    is_muted = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["organization", "state"], name="cases_by_state")]


class Suggestion(OrganizationRow):
    case = models.ForeignKey(Case, models.CASCADE, related_name="suggestions")
    stored_facts = models.JSONField()
    stored_decision = models.JSONField()
    outcome = models.CharField(max_length=20, blank=True)  # empty under off
    confidence = models.FloatField(default=0)
    llm_calls = models.PositiveIntegerField(default=0)
    last_message_id = models.BigIntegerField(default=0)  # the last one stored on the thread when it was read
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["organization", "created_at"])]

    @cached_property
    def facts(self) -> Facts:
        return Facts.model_validate(self.stored_facts)

    @cached_property
    def decision(self) -> Decision:
        return Decision.model_validate(self.stored_decision)

    def set_decision(self, facts: Facts, decision: Decision) -> None:
        self.facts, self.decision = facts, decision
        self.stored_facts, self.stored_decision = facts.model_dump(mode="json"), decision.model_dump(mode="json")
        self.outcome, self.confidence = decision.outcome or "", facts.reading.confidence


class SourceUse(OrganizationRow):
    """Which suggestion rests on which version of a source."""

    suggestion = models.ForeignKey(Suggestion, models.CASCADE, related_name="source_uses")
    kind = models.CharField(max_length=20)
    key = models.CharField(max_length=500)
    version = models.PositiveIntegerField(null=True)

    class Meta:
        indexes = [models.Index(fields=["organization", "kind", "key"])]


class Reply(OrganizationRow):
    """An outbound mail, the AI's or a person's. replies.py holds its state machine."""

    class State(models.TextChoices):
        DRAFT = "draft"
        QUEUED = "queued"
        SENDING = "sending"
        SENT = "sent"
        FAILED = "failed"
        UNKNOWN = "unknown"
        DISCARDED = "discarded"

    class Copy(models.TextChoices):
        """What became of its copy in the mailbox's Drafts."""

        NONE = ""
        WANTED = "wanted"
        SAVED = "saved"
        EDITED = "edited"  # by a person, so it is theirs now
        DELETED = "deleted"  # by a person, so it is not made again
        REMOVED = "removed"

    mailbox = models.ForeignKey(Mailbox, models.CASCADE, related_name="replies")
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="replies")
    parent = models.ForeignKey(Message, models.CASCADE, related_name="replies")
    suggestion = models.ForeignKey(Suggestion, models.SET_NULL, null=True, related_name="replies")
    state = models.CharField(max_length=20, choices=State, default=State.DRAFT)
    is_automatic = models.BooleanField(default=False)  # it goes, or went, with no person's approval
    is_edited = models.BooleanField(default=False)  # a person wrote or changed it
    author = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    marker = models.CharField(max_length=64, unique=True, default=new_marker)
    sender = models.CharField(max_length=320)
    to = models.CharField(max_length=320)
    cc = models.JSONField(default=list)
    subject = models.TextField()
    body = models.TextField()
    raw = models.BinaryField(null=True)  # the very bytes that leave, from the moment that it is queued
    repeat_key = models.CharField(max_length=64, blank=True)  # of the inbound text and the sender's domain

    copy = models.CharField(max_length=10, choices=Copy, blank=True)
    copy_id = models.TextField(blank=True)
    copy_digest = models.CharField(max_length=64, blank=True)  # as the provider gave it back, to notice edits

    claimed_at = models.DateTimeField(null=True)  # set while it may have left
    claimed_by = models.CharField(max_length=32, blank=True)  # the worker, to trace an unknown send
    receipt = models.JSONField(null=True)  # the provider accepted the claimed send, and said this
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    sent_message = models.ForeignKey(Message, models.SET_NULL, null=True, related_name="sent_as")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        indexes = [
            models.Index(fields=["organization", "to", "claimed_at"]),
            models.Index(fields=["organization", "repeat_key", "claimed_at"]),
            models.Index(fields=["mailbox", "claimed_at"]),
            models.Index(fields=["state"]),
        ]


class ActionRun(OrganizationRow):
    """One call of an action. action_runs.py holds its state machine."""

    class State(models.TextChoices):
        APPROVED = "approved"
        RUNNING = "running"
        SUCCEEDED = "succeeded"
        FAILED = "failed"
        UNKNOWN = "unknown"
        NOT_RUN = "not_run"

    case = models.ForeignKey(Case, models.CASCADE, related_name="action_runs")
    protocol = models.CharField(max_length=200)
    name = models.CharField(max_length=50)
    title = models.TextField()
    digest = models.CharField(max_length=64)  # of the endpoint that was approved
    arguments = models.JSONField()
    key = models.CharField(max_length=36)  # the idempotency key
    state = models.CharField(max_length=20, choices=State, default=State.APPROVED)
    reason = models.TextField(blank=True)
    results = models.JSONField(default=dict)
    is_automatic = models.BooleanField(default=False)
    approved_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    was_reported = models.BooleanField(default=False)  # the owner knows that its reply is held
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["organization", "created_at"])]


class Verdict(OrganizationRow):
    class Kind(models.TextChoices):
        SENT = "sent"  # as it was
        EDITED = "edited"
        REPLACED = "replaced"
        REJECTED = "rejected"

    suggestion = models.OneToOneField(Suggestion, models.CASCADE, related_name="verdict")
    kind = models.CharField(max_length=20, choices=Kind)
    member = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")  # None: from a mail client
    reason = models.TextField(blank=True)
    final_body = models.TextField(blank=True)  # what the person sent
    created_at = models.DateTimeField(default=timezone.now)


class Review(OrganizationRow):
    """A verdict, as evidence about one scenario."""

    suggestion = models.ForeignKey(Suggestion, models.CASCADE, related_name="reviews")
    kind = models.CharField(max_length=20)
    key = models.CharField(max_length=500, blank=True)
    version = models.PositiveIntegerField()
    models_used = models.CharField(max_length=250)
    confidence = models.FloatField()
    was_sendable = models.BooleanField()  # nothing in the message or the reply would have held it
    was_wrong = models.BooleanField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["suggestion", "kind", "key"], name="one_review_per_scenario")]
        indexes = [models.Index(fields=["organization", "kind", "key"])]


class Demotion(OrganizationRow):
    """A scenario is drafted, not sent, until a person resumes it."""

    class Cause(models.TextChoices):
        TURNED = "turned"  # too many wrong of late, so its earlier reviews no longer count
        BOUND = "bound"
        TEXT = "text"
        MODEL = "model"

    kind = models.CharField(max_length=20)
    key = models.CharField(max_length=500, blank=True)
    cause = models.CharField(max_length=10, choices=Cause)
    reason = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    resumed_at = models.DateTimeField(null=True)


class Note(OrganizationRow):
    """For colleagues only."""

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="notes")
    author = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)


class OwnerQuestion(OrganizationRow):
    """The fact or the choice that a case lacks. The answer is the case's owner_decision."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="questions")
    text = models.TextField()
    topic = models.TextField()  # the customer's open request, by which like questions are found
    asked_at = models.DateTimeField(default=timezone.now)
    decided_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["organization", "decided_at"])]


class Proposal(OrganizationRow):
    """Messages that a member wants answered under a send-mode policy. Nothing starts until they approve it."""

    class State(models.TextChoices):
        PENDING = "pending"
        APPROVED = "approved"
        DECLINED = "declined"
        VOID = "void"

    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    mailbox = models.ForeignKey(Mailbox, models.CASCADE, related_name="+")
    message_ids = models.JSONField()
    shown_rules = models.JSONField()
    digests = models.JSONField()  # of each thing whose change voids it
    state = models.CharField(max_length=20, choices=State, default=State.PENDING)
    void_because = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
