from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('accounts', '0003_lookups'),
        ('inbox', '0004_lookups'),
    ]

    operations = [
        migrations.AddIndex(
            model_name='message',
            index=models.Index(condition=models.Q(('machine', 'bounce')), fields=['organization', 'machine'], name='bounces'),
        ),
    ]
