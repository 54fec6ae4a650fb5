from contextlib import ExitStack, closing

import pytest


@pytest.fixture
def start(monkeypatch):
    """Takes something that runs, and closes it after the test."""
    monkeypatch.setenv("no_proxy", "*")
    with ExitStack() as stack:
        yield lambda service: stack.enter_context(closing(service))
