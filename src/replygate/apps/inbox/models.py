from django.db import models
from django.utils import timezone
from django.utils.functional import cached_property

from replygate.apps.accounts.models import Member, OrganizationRow
from replygate.apps.inbox.specs import MailboxSpec
from replygate.core.mail.parse import parse_mail
from replygate.core.mail.types import ParsedMail


class Mailbox(OrganizationRow):
    NO_FAULTS = {"sync_error": "", "needs_reconnect": False, "failing_since": None, "stale_was_reported": False}

    address = models.CharField(max_length=320)
    settings = models.JSONField()
    secrets = models.TextField(blank=True)  # sealed
    trusted = models.BooleanField(default=False)  # its hosts came from a config file, so they may be private
    owner = models.ForeignKey(Member, models.RESTRICT, null=True, related_name="own_mailboxes")
    managers = models.ManyToManyField(Member, related_name="managed_mailboxes")
    members = models.ManyToManyField(Member, related_name="granted_mailboxes")
    is_restricted = models.BooleanField(default=False)  # only the three above see it
    allowed_senders = models.JSONField(default=list)  # whose mail a person said is never a machine's

    is_connected = models.BooleanField(default=True)
    connected_at = models.DateTimeField(default=timezone.now)  # or reconnected: older mail is never auto-answered
    history_before = models.DateTimeField(default=timezone.now)  # older mail gets no case by itself
    cursor = models.JSONField(default=dict)
    history_cursor = models.JSONField(default=dict)
    history_done = models.BooleanField(default=False)
    watched_by = models.CharField(max_length=32, blank=True)
    synced_at = models.DateTimeField(null=True)
    sync_error = models.TextField(blank=True)
    needs_reconnect = models.BooleanField(default=False)
    failing_since = models.DateTimeField(null=True)
    stale_was_reported = models.BooleanField(default=False)
    paused_because = models.TextField(blank=True)  # holds auto-sends until an admin clears it

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "address"], name="one_mailbox_per_address")]

    @cached_property
    def spec(self) -> MailboxSpec:
        return MailboxSpec.model_validate(self.settings)

    def forget_faults(self) -> None:
        for name, value in self.NO_FAULTS.items():
            setattr(self, name, value)

    def owners(self) -> list[Member]:
        return [self.owner] if self.owner else list(self.managers.all())


class Binding(models.Model):
    """A person's consent at Google or Microsoft. It is stored only once the provider has confirmed the mailbox."""

    mailbox = models.OneToOneField(Mailbox, models.CASCADE, primary_key=True, related_name="binding")
    member = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")  # who connected it
    account = models.CharField(max_length=320)  # who signed in, by the provider's word
    verified_at = models.DateTimeField()
    tokens = models.TextField()  # sealed
    expires_at = models.DateTimeField()  # of the access token
    refreshing_until = models.DateTimeField(null=True)


class Thread(OrganizationRow):
    class State(models.TextChoices):
        OPEN = "open", "Open"
        AI_DRAFTED = "ai_drafted", "AI drafted"
        SENDING = "sending", "Sending"
        AUTO_SENT = "auto_sent", "Auto-sent"
        ANSWERED = "answered", "Answered"
        DELIVERY_PROBLEM = "delivery_problem", "Delivery problem"
        MACHINE = "machine", "Machine mail"
        CLOSED = "closed", "Closed"
        HISTORY = "history", "History"

    mailbox = models.ForeignKey(Mailbox, models.CASCADE, related_name="threads")
    state = models.CharField(max_length=20, choices=State, default=State.OPEN)
    subject = models.TextField(blank=True)
    customer = models.CharField(max_length=320, blank=True)
    customer_name = models.TextField(blank=True)
    snippet = models.CharField(max_length=200, blank=True)
    last_at = models.DateTimeField()
    category = models.CharField(max_length=100, blank=True)
    assignee = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="assigned_threads")
    closed_at = models.DateTimeField(null=True)

    is_off = models.BooleanField(default=False)
    floor_intents = models.JSONField(default=list)  # until a person clears them
    human_requested = models.BooleanField(default=False)
    takeover = models.CharField(max_length=200, blank=True)  # what a person did, other than reply
    handed_back_at = models.DateTimeField(null=True)

    class Meta:
        # With all that the queue filters by, so that listing and counting never read the rows.
        indexes = [
            models.Index(fields=["organization", "-last_at", "state", "mailbox", "assignee", "category"]),
            models.Index(fields=["organization", "state", "-last_at", "mailbox", "assignee", "category"]),
            models.Index(fields=["customer", "organization", "mailbox"], name="threads_of_a_customer"),
        ]

    @property
    def lock(self) -> str:
        return f"thread:{self.pk}"


class Message(OrganizationRow):
    mailbox = models.ForeignKey(Mailbox, models.CASCADE, related_name="messages")
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="messages")
    is_inbound = models.BooleanField()
    is_history = models.BooleanField(default=False)  # it was there before the mailbox was connected
    arrived_at = models.DateTimeField()  # by the provider's clock
    stored_at = models.DateTimeField(default=timezone.now)
    digest = models.CharField(max_length=64)  # of its bytes
    fingerprint = models.CharField(max_length=64, db_index=True)  # the same for its copy in another mailbox
    header_id = models.TextField(blank=True)  # Message-ID
    marker = models.CharField(max_length=64, blank=True, db_index=True)
    provider_id = models.TextField(blank=True)  # the latest that it was listed under
    provider_thread_id = models.TextField(blank=True)
    author = models.CharField(max_length=320, blank=True, db_index=True)
    author_name = models.TextField(blank=True)
    recipients = models.JSONField(default=list)
    subject = models.TextField(blank=True)
    text = models.TextField(blank=True)  # the sender's own words
    machine = models.CharField(max_length=30, blank=True)  # its kind; a person can overrule it
    machine_reason = models.TextField(blank=True)

    class Meta:
        ordering = ["arrived_at", "pk"]
        constraints = [models.UniqueConstraint(fields=["mailbox", "is_inbound", "digest"], name="one_copy_per_mailbox")]
        indexes = [
            models.Index(fields=["id", "thread"], name="thread_of_a_message"),  # so that a search reads no text
            # Partial, or SQLite would walk them for any query on a mailbox, since they give the usual order.
            models.Index(
                fields=["mailbox", "arrived_at"], condition=models.Q(is_inbound=True, machine=""), name="mail_by_people"
            ),
            models.Index(
                fields=["mailbox", "arrived_at"],
                condition=models.Q(is_inbound=False, machine="", marker=""),
                name="mail_sent_by_hand",
            ),
            models.Index(fields=["organization", "machine"], condition=models.Q(machine="bounce"), name="bounces"),
        ]

    @cached_property
    def mail(self) -> ParsedMail:
        return parse_mail(bytes(self.raw.content))


class RawMessage(models.Model):
    """Apart from its message, so that lists never load it."""

    message = models.OneToOneField(Message, models.CASCADE, primary_key=True, related_name="raw")
    content = models.BinaryField()


class SeenId(models.Model):
    """A provider's id that needs no fetching again. It outlives its message."""

    mailbox = models.ForeignKey(Mailbox, models.CASCADE, related_name="+")
    folder = models.CharField(max_length=10)
    provider_id = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["mailbox", "folder", "provider_id"], name="one_row_per_id")]


class ErasedMark(models.Model):
    """Knows an erased message again, under whatever id the server lists it."""

    mailbox = models.ForeignKey(Mailbox, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=32, db_index=True)  # of the mailbox and one sign of the message
    erased_at = models.DateTimeField(default=timezone.now)


class ThreadKey(models.Model):
    """A Message-ID that belongs to a thread: a message's own, or one that a message refers to."""

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="keys")
    digest = models.CharField(max_length=32, db_index=True)  # of the mailbox and the id
    is_stored = models.BooleanField()  # false while it is only referred to
