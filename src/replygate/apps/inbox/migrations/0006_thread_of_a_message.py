from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('accounts', '0003_lookups'),
        ('inbox', '0005_rare_rows'),
    ]

    operations = [
        migrations.AddIndex(
            model_name='message',
            index=models.Index(fields=['id', 'thread'], name='thread_of_a_message'),
        ),
    ]
