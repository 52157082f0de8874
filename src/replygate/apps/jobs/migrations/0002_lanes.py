from django.db import migrations, models

LANES = {
    "cases": ["message_stored", "run_case", "learn_from_thread", "protocol_examples_changed"],
    "mail": ["run_action", "deliver", "file_sent_copy", "look_for_sent_copy", "tend_drafts", "mail_notices"],
    "chat": ["answer_turn"],
}


def sort_into_lanes(apps, schema_editor):
    for lane, names in LANES.items():
        apps.get_model("jobs", "Job").objects.filter(name__in=names).update(lane=lane)


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]

    operations = [
        migrations.RemoveIndex(model_name="job", name="jobs_job_handed__e06105_idx"),
        migrations.RemoveField(model_name="job", name="token"),
        migrations.RemoveField(model_name="job", name="handed_at"),
        migrations.RemoveField(model_name="job", name="handovers"),
        migrations.AlterField(model_name="job", name="name", field=models.CharField(max_length=100)),
        migrations.AddField(model_name="job", name="lane", field=models.CharField(default="background", max_length=20)),
        migrations.AddIndex(
            model_name="job", index=models.Index(fields=["lane", "organization_id", "due_at"], name="jobs_in_turn")
        ),
        migrations.AddIndex(model_name="job", index=models.Index(fields=["name", "lock"], name="jobs_by_name")),
        migrations.RunPython(sort_into_lanes, migrations.RunPython.noop),
    ]
