from apps.drifts import triage
from driftboard.celery import app


@app.task  # type: ignore[untyped-decorator]
def lapse() -> None:
    triage.lapse_expired()
