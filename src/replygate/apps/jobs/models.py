from django.db import models
from django.utils import timezone


class Job(models.Model):
    """Work that is still to do. It is committed with the change that calls for it, and deleted when done."""

    name = models.CharField(max_length=100)
    lane = models.CharField(max_length=20, default="background")
    arguments = models.JSONField(default=dict)  # ids only
    organization_id = models.BigIntegerField(null=True)
    lock = models.CharField(max_length=100, blank=True)  # jobs that share one run one at a time
    due_at = models.DateTimeField(default=timezone.now)
    running_on = models.CharField(max_length=32, blank=True)
    failures = models.PositiveIntegerField(default=0)
    crashes = models.PositiveIntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(fields=["lane", "organization_id", "due_at"], name="jobs_in_turn"),
            models.Index(fields=["name", "lock"], name="jobs_by_name"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["lock"], condition=~models.Q(lock="") & ~models.Q(running_on=""), name="one_job_per_lock"
            )
        ]


class Worker(models.Model):
    """A process that is known to be alive."""

    id = models.CharField(max_length=32, primary_key=True)
    seen_at = models.DateTimeField()
    watches_mailboxes = models.BooleanField(db_default=True)
