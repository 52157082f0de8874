from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('jobs', '0002_lanes'),
    ]

    operations = [
        migrations.AddField(
            model_name='worker',
            name='watches_mailboxes',
            field=models.BooleanField(db_default=True),
        ),
    ]
