from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('accounts', '0003_lookups'),
        ('cases', '0002_reply_receipt'),
        ('inbox', '0004_lookups'),
    ]

    operations = [
        migrations.AddIndex(
            model_name='case',
            index=models.Index(fields=['organization', 'state'], name='cases_by_state'),
        ),
    ]
