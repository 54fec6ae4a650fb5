"""Secrets: encrypted when typed on a page, or referred to by the site's operator and resolved at the last moment."""

import os
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings


class SettingsError(Exception):
    """Stored settings cannot be used. The message holds no secret."""


def keyring() -> MultiFernet:
    return MultiFernet([Fernet(key) for key in settings.ENCRYPTION_KEYS])


def encrypted(text: str) -> dict[str, str]:
    return {"encrypted": keyring().encrypt(text.encode()).decode()}


def reveal(name: str, secret: dict[str, str]) -> str:
    match secret:
        case {"env": variable}:
            if not os.environ.get(variable):
                raise SettingsError(f"`{name}` is to come from the environment variable {variable}, which is not set")
            return os.environ[variable]
        case {"file": path}:
            try:
                return Path(path).read_text("utf-8-sig")
            except (OSError, UnicodeDecodeError) as error:
                cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
                raise SettingsError(f"`{name}` is to come from {path}, which cannot be read: {cause}") from None
    try:
        return keyring().decrypt(secret["encrypted"]).decode()
    except InvalidToken:
        raise SettingsError(f"`{name}` was encrypted with a key that this server does not have") from None
