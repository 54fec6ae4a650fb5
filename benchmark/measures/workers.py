"""Celery workers on PostgreSQL and Redis."""

from collections.abc import Iterator
from statistics import median
from time import sleep

from benchmark.bench import Bench
from benchmark.cloud import serving
from benchmark.estates.estate import Estate, WrongVerdicts
from benchmark.figures import Figure, at_least
from tests.support.services import Postgres, Redis
from tests.support.site import Site

TENANTS, OBJECTS = 20, 200
ROUNDS = 3
SCAN_ALL = "from apps.scans.schedule import request_scan; [request_scan(tenant) for tenant in Tenant.objects.all()]"
LAST_SCANS = f"SELECT status, started_at, finished_at FROM scans_scan ORDER BY id DESC LIMIT {TENANTS}"


def workers(bench: Bench) -> Iterator[Figure]:
    """20 tenants of 200 objects on one worker process, beside two"""
    estate = bench.estate(OBJECTS)
    with serving(estate) as clouds, Postgres() as postgres, Redis() as redis:
        site = bench.site(DATABASE_URL=postgres.url, REDIS_URL=redis.url)
        site.load("".join(clouds.tenant(f"tenant-{number}") for number in range(TENANTS)))
        for what, concurrency in (("1 scan at a time in each", 1), ("4 in each, the default", 4)):
            with site:
                one, two = (_with_another_worker(site, concurrency) for _ in range(2))
            yield at_least(1.7, what, one, two)
        verify_recorded(site, estate)


def verify_recorded(site: Site, estate: Estate) -> None:
    """Every tenant's open drifts."""
    for (tenant,) in site.query("SELECT id FROM tenants_tenant"):
        estate.verify_drifts(
            site.query(
                "SELECT coalesce(nullif(drift.address, ''), cloud_id), status, impact "
                "FROM drifts_drift drift JOIN drifts_policy policy ON policy.id = policy_id "
                f"WHERE is_real AND resolved_at IS NULL AND drift.tenant_id = {tenant}"
            )
        )


def _with_another_worker(site: Site, concurrency: int) -> float:
    site.worker("scans", concurrency)
    _scan_all(site)  # The worker starts meanwhile, and imports the SDKs.
    return median(_scan_all(site) for _ in range(ROUNDS))


def _scan_all(site: Site) -> float:
    """Seconds from the first scan's start to the last one's end."""
    site.python(SCAN_ALL)
    site.wait_for(lambda: _have_ended(site))
    statuses, starts, ends = zip(*site.query(LAST_SCANS), strict=True)
    if set(statuses) != {"complete"}:
        raise WrongVerdicts(f"a scan was not complete:\n{site.logs()}")
    return float((max(ends) - min(starts)).total_seconds())


def _have_ended(site: Site) -> bool:
    sleep(1)  # Each look opens a connection, which takes CPU from the workers.
    return all(finished_at for *_, finished_at in site.query(LAST_SCANS))
