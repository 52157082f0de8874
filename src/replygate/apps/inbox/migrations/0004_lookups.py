from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('accounts', '0003_lookups'),
        ('inbox', '0003_erased_marks'),
    ]

    operations = [
        migrations.AddIndex(
            model_name='message',
            index=models.Index(condition=models.Q(('is_inbound', True), ('machine', '')), fields=['mailbox', 'arrived_at'], name='mail_by_people'),
        ),
        migrations.AddIndex(
            model_name='message',
            index=models.Index(condition=models.Q(('is_inbound', False), ('machine', ''), ('marker', '')), fields=['mailbox', 'arrived_at'], name='mail_sent_by_hand'),
        ),
        migrations.AddIndex(
            model_name='thread',
            index=models.Index(fields=['customer', 'organization', 'mailbox'], name='threads_of_a_customer'),
        ),
    ]
