from tests.core.toy import with_toys  # noqa: F401
