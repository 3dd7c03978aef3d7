"""UUIDs and IP addresses."""

from __future__ import annotations

from ipaddress import IPv4Address, IPv6Address, ip_network
from math import floor
from typing import Any
from uuid import UUID

from propcheck.engine._bias import any_of
from propcheck.engine._source import Draw, Source, Uniform
from propcheck.generators._base import Bind
from propcheck.generators._combinators import mapped, weighted
from propcheck.reporting._show import show

# Private, loopback, link-local, multicast and other blocks that code treats specially.
_BLOCKS = {
    4: "10.0.0.0/8 127.0.0.0/8 172.16.0.0/12 192.168.0.0/16 169.254.0.0/16 100.64.0.0/10 "
    "224.0.0.0/4",
    6: "::/126 ::ffff:0:0/96 fe80::/64 fc00::/7 ff00::/8 2001:db8::/112 2002::/16",
}


def uuids() -> Bind[UUID]:
    # Unbiased, because code may rightly rely on random UUIDs never being equal.
    return mapped(lambda source: source.even(1 << 128), lambda bits: UUID(int=bits, version=4))


def _addresses(version: int) -> Bind[Any]:
    blocks = [ip_network(block) for block in _BLOCKS[version].split()]
    kind, bits = (IPv4Address, 32) if version == 4 else (IPv6Address, 128)

    def propose(random: Uniform) -> list[int]:
        block = any_of(blocks, random)
        size = block.num_addresses
        inside = floor(random() * size)
        return [int(block.network_address) + any_of((0, 1, size - 1, size, inside, inside), random)]

    def bind(source: Source) -> Draw[int]:
        return source.favour(source.integer(0, (1 << bits) - 1), propose)

    return mapped(bind, kind)


def ip_addresses(version: object) -> Bind[Any]:
    if version is None:
        return weighted([1, 1], [_addresses(4), _addresses(6)])
    if not isinstance(version, int) or version not in _BLOCKS:
        raise ValueError(
            f"Gen.ip_address got version={show(version)}.\nHint: use 4, 6, or None for both."
        )
    return _addresses(version)
