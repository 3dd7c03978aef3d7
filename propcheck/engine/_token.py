"""Replay tokens: one case as a short string. docs/architecture.md describes the format."""

from __future__ import annotations

import base64
import io
import math
import re
import struct
import zlib
from typing import NamedTuple

from propcheck.engine._domains import Choice
from propcheck.engine._recording import Recording

VERSION = "1"
MAX_LENGTH = 4_000_000  # of a token, and of its contents once inflated
# A first byte below these is a small integer by itself.
_INTEGER, _LONG, _FLOAT, _CHAR, _PATH = range(251, 256)


class Token(NamedTuple):
    size: int
    part: int  # which property of a composed check
    example: int  # the number of a given example, or 0 for a generated case
    digest: int  # of the kinds and bounds of the choices
    choices: list[Choice]

    def describes(self, recording: Recording, *, is_strict: bool) -> bool:
        """Whether a replay made these choices, within the same bounds if `is_strict`."""
        # Packed, because NaN is not equal to itself, and 0.0 is equal to -0.0.
        is_same = [*map(_pack, recording.choices)] == [*map(_pack, self.choices)]
        return is_same and (not is_strict or recording.digest == self.digest)

    def encode(self) -> str:
        packed = b"".join(map(_pack, [*self[:4], *self.choices]))
        return _armour(zlib.compress(packed, wbits=-15))


def _armour(body: bytes) -> str:
    checked = body + zlib.crc32(body).to_bytes(4)
    return VERSION + base64.urlsafe_b64encode(checked).decode().rstrip("=")


def _pack(choice: Choice) -> bytes:
    if isinstance(choice, float):
        return struct.pack(">Bd", _FLOAT, choice if choice == choice else math.nan)
    if isinstance(choice, str):
        return bytes([_CHAR]) + _pack(ord(choice))
    if isinstance(choice, tuple):
        return bytes([_PATH]) + b"".join(map(_pack, [len(choice), *choice]))
    if 0 <= choice < _INTEGER:
        return bytes([choice])
    length = choice.bit_length() // 8 + 1
    head = bytes([_INTEGER, length]) if length < 256 else struct.pack(">BI", _LONG, length)
    return head + bytes(choice.to_bytes(length, signed=True))


def _take(stream: io.BytesIO, count: int) -> bytes:
    if len(data := stream.read(count)) < count:
        raise ValueError
    return data


def _natural(stream: io.BytesIO) -> int:
    number = _integer(_take(stream, 1)[0], stream)
    if number < 0:
        raise ValueError
    return number


def _integer(head: int, stream: io.BytesIO) -> int:
    if head < _INTEGER:
        return head
    if head > _LONG:
        raise ValueError
    length = int.from_bytes(_take(stream, 1 if head == _INTEGER else 4))
    return int.from_bytes(_take(stream, length), signed=True)


def _choice(head: int, stream: io.BytesIO) -> Choice:
    if head == _FLOAT:
        return struct.unpack(">d", _take(stream, 8))[0]
    if head == _CHAR:
        return chr(_natural(stream))
    if head == _PATH:
        return tuple(_natural(stream) for _ in range(_natural(stream)))
    return _integer(head, stream)


def _unpack(text: str) -> Token:
    body = base64.urlsafe_b64decode(text[1:] + "==")[:-4]
    if _armour(body) != text:
        raise ValueError
    inflater = zlib.decompressobj(wbits=-15)
    stream = io.BytesIO(inflater.decompress(body, MAX_LENGTH))
    if not inflater.eof:
        raise ValueError
    size, part, example, digest = (_natural(stream) for _ in range(4))
    choices = []
    while head := stream.read(1):
        choices.append(_choice(head[0], stream))
    return Token(size, part, example, digest, choices)


def decode(text: str) -> Token:
    """Raises `ValueError` for anything but a whole token of a known version."""
    text = re.sub(r"[\s\u200b\ufeff]", "", text)  # a terminal or a log may have wrapped it
    shown = ascii(text if len(text) <= 40 else text[:37] + "...")
    if len(text) > MAX_LENGTH:
        raise ValueError(
            f"The replay token {shown} is too long: {len(text):,} characters, "
            f"where {MAX_LENGTH:,} is the limit.\nHint: reproduce the failure from its seed."
        )
    if "2" <= text[:1] <= "9":
        raise ValueError(
            f"The replay token {shown} is damaged, or has a newer format (version {text[0]}).\n"
            "Hint: copy it again from the report, or upgrade propcheck."
        )
    try:
        return _unpack(text)
    except (ValueError, OverflowError, zlib.error):
        raise ValueError(
            f"The replay token {shown} is damaged or cut short.\n"
            "Hint: copy the whole of it from the report."
        ) from None


def decode_all(text: str) -> list[Token]:
    """An `or` fails only if both its parts do, so its token is theirs with a dot between."""
    # More than the token may have been copied.
    bare = text.rpartition("replay=")[2].strip(" \t\r\n\ufeff\"'`\u2018\u2019\u201c\u201d().,")
    return [decode(each) for each in bare.split(".")]
