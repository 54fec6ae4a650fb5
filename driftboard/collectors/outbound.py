"""HTTP sessions that refuse private addresses when they connect, so that neither DNS nor a redirect gets round it."""

import ipaddress
import socket
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import ConnectTimeoutError, NameResolutionError

POOL_SIZE = 32
DEFAULT_SECONDS = 30  # for a caller that names no time-out
# IPv6 prefixes whose last 32 bits are an IPv4 address that a gateway would deliver to.
WRAPPERS = [ipaddress.ip_network(prefix) for prefix in ("::ffff:0:0/96", "64:ff9b::/96", "::/96")]
# Global to Python, or to some of its releases: Azure's host agent, protocol assignments, and site-local IPv6.
INTERNAL = [ipaddress.ip_network(prefix) for prefix in ("168.63.129.16/32", "192.0.0.0/24", "fec0::/10")]


class PrivateAddressError(requests.RequestException):
    def __init__(self, host: str) -> None:
        super().__init__(f"{host} is a private address, which only the site's operator can allow")


class _Refused(Exception):
    """Not an OSError, which urllib3 would retry and requests would reword."""


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        wrapped = any(ip in prefix for prefix in WRAPPERS)
        ip = ipaddress.IPv4Address(ip.packed[-4:]) if wrapped else ip.sixtofour or ip
    return ip.is_global and not (ip.is_multicast or ip.is_reserved or any(ip in network for network in INTERNAL))


def outbound_session(*, allow_private: bool, ca_file: Path | None = None) -> requests.Session:
    session = _Session()
    session.auth = lambda request: request  # or requests would add credentials from the server's .netrc
    for scheme in ("http://", "https://"):
        session.mount(scheme, _Adapter(allow_private, ca_file))
    return session


class _Session(requests.Session):
    def __init__(self) -> None:
        super().__init__()
        self._environments: dict[str, Any] = {}

    def merge_environment_settings(self, url: Any, *options: Any, **named: Any) -> Any:
        """Once for each host: looking for a proxy goes through the whole environment, at a third of a call's cost."""
        key = repr((urlsplit(url)[:2], options, named))
        if key not in self._environments:
            self._environments[key] = super().merge_environment_settings(url, *options, **named)
        return self._environments[key]

    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: requests.Response) -> None:
        """As requests does it after a redirect, but without .netrc."""
        if self.should_strip_auth(response.url, prepared_request.url):  # type: ignore[no-untyped-call]
            prepared_request.headers.pop("Authorization", None)


def _public_addresses(host: str, port: int | None) -> list[str]:
    try:
        addresses = [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    except UnicodeError:
        raise socket.gaierror(socket.EAI_NONAME, "not a host name") from None
    if not all(map(is_public, addresses)):
        raise _Refused(host)
    return addresses


class _PublicHTTP(HTTPConnection):
    def _new_conn(self) -> socket.socket:
        name = self._dns_host
        try:
            *others, last = _public_addresses(name, self.port)
        except socket.gaierror as error:
            raise NameResolutionError(self.host, self, error) from error
        try:
            # Connect to the very addresses that were checked: a second look-up could answer differently.
            for self._dns_host in others:
                try:
                    return super()._new_conn()
                except ConnectTimeoutError:  # a refused connection is one too
                    continue
            self._dns_host = last
            return super()._new_conn()
        finally:
            self._dns_host = name


class _PublicHTTPS(_PublicHTTP, HTTPSConnection):
    pass


class _PublicHTTPPool(HTTPConnectionPool):
    ConnectionCls = _PublicHTTP


class _PublicHTTPSPool(HTTPSConnectionPool):
    ConnectionCls = _PublicHTTPS


class _Adapter(HTTPAdapter):
    def __init__(self, allow_private: bool, ca_file: Path | None) -> None:
        super().__init__(pool_maxsize=POOL_SIZE)
        self.allow_private, self.ca_file = allow_private, ca_file
        if not allow_private:
            self.poolmanager.pool_classes_by_scheme = {"http": _PublicHTTPPool, "https": _PublicHTTPSPool}

    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> requests.Response:
        options["timeout"] = options.get("timeout") or DEFAULT_SECONDS
        if self.ca_file:
            options["verify"] = str(self.ca_file)  # REQUESTS_CA_BUNDLE would outrank `session.verify`
        try:
            if not self.allow_private and requests.utils.select_proxy(request.url or "", options.get("proxies")):
                # A proxy does the connecting, so the name is all that can be checked here.
                _check_name(request.url or "")
            return super().send(request, *args, **options)
        except _Refused as refused:
            raise PrivateAddressError(str(refused)) from None


def _check_name(url: str) -> None:
    with suppress(socket.gaierror):  # Behind a proxy, public names often do not resolve.
        _public_addresses(urlsplit(url).hostname or "", None)
