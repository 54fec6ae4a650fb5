from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("connections", "0001_initial"),
        ("drifts", "0002_event_connection"),
        ("tenants", "0002_invitation"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddIndex(
            model_name="drift",
            index=models.Index(fields=["tenant", "is_real"], name="all_drifts"),
        ),
    ]
