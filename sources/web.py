"""Download one page or PDF, within limits, and for an agent only from public addresses."""

import ipaddress
import socket
import ssl
import time
from dataclasses import dataclass

import httpx

from ..store.errors import MemlensError, UsageError
from ..store.settings.declared import Fetch

_SUFFIXES = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "application/pdf": ".pdf",
    "text/plain": ".txt",
    "text/markdown": ".md",
}
# These carry an IPv4 address in their last four bytes.
_TRANSLATED = [ipaddress.ip_network(network) for network in ("64:ff9b::/96", "::ffff:0:0/96", "::/96")]


@dataclass(frozen=True)
class Download:
    content: bytes
    suffix: str
    encoding: str | None


def resolve(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def is_public(written: str) -> bool:
    address = ipaddress.ip_address(written)
    if isinstance(address, ipaddress.IPv6Address):
        is_translated = any(address in network for network in _TRANSLATED)
        address = ipaddress.IPv4Address(address.packed[-4:]) if is_translated else address.sixtofour or address
    return address.is_global and not address.is_multicast


def checked_url(given: str | httpx.URL) -> httpx.URL:
    try:
        url = httpx.URL(given).copy_with(fragment=None)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo:
        raise UsageError("Give an http or https address with no password in it.")
    return url


def download(url: httpx.URL, limits: Fetch, allow_private: bool) -> Download:
    """Once an address was public, no redirect may lead to a private one, whoever asked."""
    end = time.monotonic() + limits.seconds
    try:
        for _ in range(limits.max_redirects + 1):
            addresses = resolve(url.raw_host.decode())
            if not (allow_private or all(map(is_public, addresses))):
                raise UsageError(f"{url.host} is a private or local address, which may not be fetched.")
            allow_private = allow_private and not all(map(is_public, addresses))
            found = _get(url, addresses, limits, end)
            if isinstance(found, Download):
                return found
            url = checked_url(url.join(found))
    except (httpx.TimeoutException, TimeoutError):
        raise MemlensError(f"{url.host} did not finish in {limits.seconds:g} s. Raise `fetch.seconds`.") from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
        raise MemlensError(f"Cannot fetch from {url.host}: {error}") from None
    raise MemlensError(f"There were more than {limits.max_redirects} redirects. Raise `fetch.max_redirects`.")


def _get(url: httpx.URL, addresses: list[str], limits: Fetch, end: float) -> Download | str:
    """Return the content, or where it redirects to. It connects to an address that was checked, and uses no proxy.

    A second look-up of the name could give another address.
    """
    if (left := end - time.monotonic()) <= 0:
        raise TimeoutError
    # Compressed data could unpack to far more than the limit.
    headers = {"Host": url.netloc.decode(), "User-Agent": "memlens", "Accept-Encoding": "identity"}
    pinned, named = (
        url.copy_with(host=min(addresses, key=lambda one: ":" in one)),
        {"sni_hostname": url.raw_host.decode()},
    )
    with (
        httpx.Client(verify=ssl.create_default_context(), trust_env=False, timeout=left) as client,
        client.stream("GET", pinned, headers=headers, extensions=named) as reply,
    ):
        if reply.has_redirect_location:
            return reply.headers["location"]
        if not reply.is_success:
            raise MemlensError(f"{url.host} answered {reply.status_code} {reply.reason_phrase[:60]}.")
        kind = reply.headers.get("content-type", "text/html").partition(";")[0].strip().lower()
        kind = "application/pdf" if kind == "application/octet-stream" and url.path.endswith(".pdf") else kind
        if kind not in _SUFFIXES:
            raise MemlensError(f"That is {kind[:60]}, and only pages, PDFs and text are kept.")
        content, most = bytearray(), limits.max_megabytes * 1e6
        for part in reply.iter_bytes():
            content += part
            if max(len(content), int(reply.headers.get("content-length", 0))) > most:
                raise MemlensError(
                    f"It is larger than {limits.max_megabytes:g} MB, which `fetch.max_megabytes` allows."
                )
            if time.monotonic() > end:
                raise TimeoutError
        return Download(bytes(content), _SUFFIXES[kind], reply.encoding if reply.charset_encoding else None)
