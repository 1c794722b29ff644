"""Network addresses."""

from ipaddress import ip_address


def is_loopback(host: str) -> bool:
    """By the name alone. A name that merely resolves to this machine does not count."""
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
