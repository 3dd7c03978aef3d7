"""UUIDs, IP addresses, domain names, e-mail addresses and URLs."""

from __future__ import annotations

import re
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_network
from math import floor
from typing import Any
from uuid import UUID

from propcheck._validate import need_count
from propcheck.engine._bias import any_of
from propcheck.engine._source import Draw, Source, Uniform
from propcheck.generators._base import Bind
from propcheck.generators._combinators import mapped, unprovable, weighted
from propcheck.generators._given_values import ordered
from propcheck.generators._regex import matches
from propcheck.reporting._show import show

# Private, loopback, link-local, multicast and other blocks that code treats specially.
_BLOCKS = {
    4: "10.0.0.0/8 127.0.0.0/8 172.16.0.0/12 192.168.0.0/16 169.254.0.0/16 100.64.0.0/10 "
    "224.0.0.0/4",
    6: "::/126 ::ffff:0:0/96 fe80::/64 fc00::/7 ff00::/8 2001:db8::/112 2002::/16",
}

# Replay tokens rest on these patterns, so they must not change. No label has two hyphens together,
# which would claim to be Punycode, and none is longer than 63.
_LABEL = r"(?:[a-z0-9]{1,20}(?:-[a-z0-9]{1,20}){0,2}|[a-zA-Z0-9]{1,63})"
_DOMAIN = rf"(?:{_LABEL}\.){{1,3}}(?:com|org|net|io|de|co\.uk|museum|COM)"
_ATOM = r"(?:[a-z0-9]{1,20}|[a-zA-Z0-9!#$%&'*+/=?^_`{|}~-]{1,20})"
_EMAIL = rf"{_ATOM}(?:\.{_ATOM}){{0,2}}@{_DOMAIN}"
_ESCAPE = r"%(?:[2-7][0-9A-F]|C3%A9)"
_WORD = rf"(?:[a-z0-9]{{1,12}}|[a-zA-Z0-9._~!$'()*+,;:@-]{{1,12}}|{_ESCAPE}){{0,2}}"
_AFTER_SCHEME = (
    rf"://{_DOMAIN}(?::(?:[1-9][0-9]{{0,3}}|80|443|65535))?(?:/{_WORD}){{0,5}}"
    rf"(?:\?{_WORD}(?:={_WORD}(?:&{_WORD}={_WORD}){{0,3}})?)?(?:#{_WORD})?"
)
_LONGEST_EMAIL = 254
_VERSION_BITS, _VARIANT_BITS = 76, 62  # where in a UUID they begin


def _text(call: str, pattern: str, shortest: str, max_size: int | None) -> Bind[str]:
    most = None if max_size is None else need_count(call, "max_size", max_size, len(shortest))
    return unprovable(matches(pattern, max_size=most))


def domains(max_size: int | None) -> Bind[str]:
    return _text("Gen.domain", _DOMAIN, "a.io", max_size)


def emails(max_size: int | None) -> Bind[str]:
    is_roomy = max_size is None or need_count("Gen.email", "max_size", max_size) > _LONGEST_EMAIL
    return _text("Gen.email", _EMAIL, "a@a.io", _LONGEST_EMAIL if is_roomy else max_size)


def urls(schemes: Any, max_size: int | None) -> Bind[str]:
    is_one = isinstance(schemes, str) or not isinstance(schemes, Iterable)
    names = [schemes] if is_one else ordered("Gen.url", schemes)
    if not names or not all(re.fullmatch(r"(?i)[a-z][a-z0-9+.-]*", n) for n in map(str, names)):
        raise ValueError(
            f"Gen.url got schemes={show(schemes)}.\nHint: name one or more, as in ['https', 'ftp']."
        )
    scheme = "|".join(re.escape(str(name)) for name in names)
    shortest = f"{min(map(str, names), key=len)}://a.io"
    return _text("Gen.url", f"(?:{scheme}){_AFTER_SCHEME}", shortest, max_size)


def uuids(version: object) -> Bind[UUID]:
    if version is not None and (type(version) is not int or not 1 <= version <= 8):
        raise ValueError(
            f"Gen.uuid got version={show(version)}.\nHint: use 1 to 8, or None for any 128 bits."
        )
    # `UUID(version=)` would set these bits, but knows the later versions only from Python 3.14.
    free = ~(0xF << _VERSION_BITS | 0b11 << _VARIANT_BITS) if version else -1
    fixed = version << _VERSION_BITS | 0b10 << _VARIANT_BITS if version else 0
    # Unbiased, because code may rightly rely on random UUIDs never being equal.
    return mapped(lambda source: source.even(1 << 128), lambda bits: UUID(int=bits & free | fixed))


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
