import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone


class Installation(models.Model):
    """One row. Our mail carries its id, so that a second installation on the same mailbox is noticed."""

    public_id = models.UUIDField(default=uuid.uuid4)

    @classmethod
    def current_id(cls) -> str:
        return cls.objects.get_or_create(pk=1)[0].public_id.hex


class Organization(models.Model):
    name = models.CharField(max_length=200, unique=True)
    created_at = models.DateTimeField(default=timezone.now)


class OrganizationRow(models.Model):
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+")

    class Meta:
        abstract = True


class Group(OrganizationRow):
    name = models.CharField(max_length=100)
    permissions = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "name"], name="one_group_per_name")]


class Member(OrganizationRow):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    groups = models.ManyToManyField(Group, related_name="members")
    has_seat = models.BooleanField(default=False)  # for the chat assistant
    is_active = models.BooleanField(default=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "user"], name="one_membership_per_user")]

    @property
    def name(self) -> str:
        return self.user.get_full_name() or self.user.email

    def granted(self) -> frozenset[str]:
        if not self.is_active:
            return frozenset()
        return frozenset(permission for group in self.groups.all() for permission in group.permissions)


class AuditEvent(OrganizationRow):
    event = models.CharField(max_length=100)
    thread_id = models.BigIntegerField(null=True, db_index=True)
    at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=320)
    metadata = models.JSONField(default=dict)

    class Meta:
        indexes = [
            # Every claim of a send asks for the latest changes of settings, which are the events on no thread.
            models.Index(fields=["organization", "at"], condition=models.Q(thread_id=None), name="audit_of_settings"),
            models.Index(fields=["organization", "at"], name="audit_by_time"),
            models.Index(fields=["organization", "event"], name="audit_by_event"),
            models.Index(fields=["organization", "actor"], name="audit_by_actor"),
        ]


class AppEdit(OrganizationRow):
    """A setting that was last changed in the web app or the API, which apply must not undo unasked."""

    section = models.CharField(max_length=50)
    key = models.TextField()


class Invitation(OrganizationRow):
    email = models.CharField(max_length=150)
    digest = models.CharField(max_length=64, unique=True)  # of the secret in its link
    groups = models.ManyToManyField(Group, related_name="+")
    has_seat = models.BooleanField(default=False)
    invited_by = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    proves_address = models.BooleanField(default=False)  # only its addressee, or the server's owner, saw the link
    expires_at = models.DateTimeField()


class ApiToken(OrganizationRow):
    member = models.ForeignKey(Member, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    ending = models.CharField(max_length=4)  # to tell tokens apart
    scopes = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    used_at = models.DateTimeField(null=True)


class CacheEntry(models.Model):
    """The table of Django's database cache, through which all processes count failed sign-ins together."""

    cache_key = models.CharField(max_length=255, primary_key=True)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)
