"""Where pupils can reach this computer. It is read from the system: nothing is sent to find out."""

from ipaddress import IPv4Address

import ifaddr

from encina.errors import EncinaError, Option
from encina.runtime.language import _

EVERY_NETWORK, THIS_COMPUTER = "0.0.0.0", "127.0.0.1"


def host_named(host: str) -> IPv4Address:
    try:
        return IPv4Address(THIS_COMPUTER if host == "localhost" else host)
    except ValueError:
        message = _("{option} takes one of this computer’s addresses, such as 192.168.1.20.")
        raise EncinaError(message, option=Option("host")) from None


def reachable_at(host: IPv4Address) -> list[str]:
    """The likeliest first. Containers and virtual machines mostly take 172.x or a network's .1."""
    if not host.is_unspecified:
        return [str(host)]
    found = {
        IPv4Address(one.ip)
        for adapter in ifaddr.get_adapters()
        for one in adapter.ips
        if one.is_IPv4
    }

    def unlikeliness(address: IPv4Address) -> tuple[bool | IPv4Address, ...]:
        first, *_middle, last = address.packed
        return address.is_link_local, last == 1, not address.is_private, first == 172, address

    return [str(address) for address in sorted(found, key=unlikeliness) if not address.is_loopback]
