import pytest

from tests.support.browser import chromium  # noqa: F401
from tests.support.site import Site


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as site:
        yield site
