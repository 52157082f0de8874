from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("cases", "0001_initial")]

    operations = [migrations.AddField(model_name="reply", name="receipt", field=models.JSONField(null=True))]
