"""Celery's queues, and the SQLite file that holds them when there is no Redis."""

import logging
import sqlite3
import time
from contextlib import closing

from django.conf import settings
from filelock import FileLock

QUEUES = ("scans", "quick")
SECONDS_BETWEEN_SWEEPS = 60


def prepare_queue_file() -> None:
    """Processes that met an empty file together would race to make its tables."""
    from driftboard.celery import app

    if settings.REDIS_URL:
        return
    with FileLock(settings.DATA_DIR / "queue.lock"), app.connection_for_write() as broker:
        for queue in QUEUES:
            broker.default_channel.queue_declare(queue)


def sweep_queue_file() -> None:
    """Never returns. The transport only hides the messages that it has delivered."""
    while True:
        try:
            with closing(sqlite3.connect(settings.QUEUE_FILE, timeout=20)) as file, file:
                file.execute("DELETE FROM kombu_message WHERE NOT visible")
        except sqlite3.Error as error:
            logging.getLogger("apps").warning("The queue file could not be swept: %s", error)
        time.sleep(SECONDS_BETWEEN_SWEEPS)
