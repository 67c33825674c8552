"""Which IP addresses belong to the public internet."""

from ipaddress import IPv4Address, IPv6Address, ip_network

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# What `is_global` lets through, on some or all versions of Python.
_SPECIAL = tuple(
    map(
        ip_network,
        [
            "168.63.129.16/32",  # Azure's host agent
            "192.0.0.0/24",  # protocol assignments
            "192.88.99.0/24",  # 6to4 relays
            "224.0.0.0/4",  # multicast
            "2001::/23",  # protocol assignments, Teredo among them
            "2002::/16",  # 6to4
            "3fff::/20",  # documentation
        ],
    )
)


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            # This is how an IPv6-only network reaches every IPv4 site, so the address inside decides.
            return is_public(IPv4Address(address.packed[-4:]))
        if address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not any(address in network for network in _SPECIAL)


def is_null(address: IPv4Address | IPv6Address) -> bool:
    """What a DNS filter answers for a name that it blocks."""
    return (getattr(address, "ipv4_mapped", None) or address).is_unspecified
