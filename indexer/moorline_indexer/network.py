"""What every client of a server needs to know about proxies and certificates."""

import ipaddress
from urllib.parse import urlsplit


def is_this_machine(url: str) -> bool:
    """What is meant for this machine must never go through a proxy."""
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def remedy_for(error: BaseException) -> str:
    """What to do if a certificate or a proxy is behind a failed request, and otherwise nothing."""
    text = f"{type(error).__name__} {error}".lower()
    if "certificate" in text:
        return "Add your company's certificate authority to the system's store, or name its file in SSL_CERT_FILE"
    return "Check the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY" if "proxy" in text else ""
