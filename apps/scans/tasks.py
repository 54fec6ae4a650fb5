from apps.scans import schedule
from apps.scans.models import Scan, ScanStatus
from apps.scans.running import run_scan
from driftboard.celery import app
from driftboard.nudging import nudge


@app.task  # type: ignore[untyped-decorator]
def dispatch() -> None:
    schedule.dispatch()


@app.task  # type: ignore[untyped-decorator]
def run(scan_id: int) -> None:
    queued = Scan.objects.filter(status=ScanStatus.QUEUED).select_related("tenant")
    scan = queued.filter(pk=scan_id).first()
    if scan and run_scan(scan) and (following := queued.filter(tenant=scan.tenant).first()):
        nudge(run.name, following.pk)
