import logging
import os
from typing import Any

from celery import Celery
from celery.signals import setup_logging
from django.db import transaction
from kombu.exceptions import OperationalError

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "driftboard.settings")

app = Celery("driftboard")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()


@setup_logging.connect  # type: ignore[untyped-decorator]
def leave_logging_to_django(**_: Any) -> None:
    """With a receiver connected, Celery configures no logging of its own."""


def nudge(task: str, *ids: int) -> None:
    """Wake a worker once the transaction commits. If the broker is down, the next tick finds the work."""

    def send() -> None:
        try:
            with app.connection_for_write(transport_options={"max_retries": 0}) as connection:
                app.send_task(task, ids, connection=connection, retry=False, expires=600)
        except OperationalError:
            logging.getLogger("apps").warning("The broker cannot be reached")

    transaction.on_commit(send, robust=True)
