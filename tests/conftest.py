import os
from contextlib import ExitStack, closing

import pytest


@pytest.fixture
def acme(db, tmp_path):
    from tests.support.tenants import FileTenant

    return FileTenant(tmp_path)


@pytest.fixture
def start(monkeypatch):
    """Takes something that runs, and closes it after the test."""
    monkeypatch.setenv("no_proxy", "*")
    with ExitStack() as stack:
        yield lambda service: stack.enter_context(closing(service))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"Under CI a skipped test is a failure. {report.longrepr[-1]}"
    return report
