"""Floats as choices, ordered by meaning: whole numbers, halves, quarters..., infinity, NaN."""

from __future__ import annotations

import math
import struct
import sys

from propcheck.engine._domains import Domain

# For each width: the format for `struct`, the bits of precision, and the largest finite value.
FORMATS = {
    16: ("<e", 11, 65504.0),
    32: ("<f", 24, 3.4028234663852886e38),
    64: ("<d", 53, sys.float_info.max),
}
_FINEST = 1074


def narrow(value: float, width: int) -> float:
    """The nearest float that has `width` bits."""
    code, _, largest = FORMATS[width]
    if abs(value) > largest:
        return math.copysign(math.inf, value)
    return float(struct.unpack(code, struct.pack(code, value))[0])


def next_up(value: float, width: int) -> float:
    code = FORMATS[width][0]
    if value == 0:
        bits = 1
    else:
        bits = int.from_bytes(struct.pack(code, value), "little") + (1 if value > 0 else -1)
    return float(struct.unpack(code, bits.to_bytes(width // 8, "little"))[0])


def is_negative(value: float) -> bool:
    return math.copysign(1.0, value) < 0


def places(value: float) -> int:
    """How many binary digits a finite value has after the point."""
    return value.as_integer_ratio()[1].bit_length() - 1


def rounded(value: float, digits: int) -> tuple[float, float]:
    """The neighbours of `value` that have `digits` places: towards zero, and away from it."""
    top, bottom = abs(value).as_integer_ratio()
    inner, rest = divmod(top << digits, bottom)
    outer = inner + bool(rest)
    return math.copysign(inner / (1 << digits), value), math.copysign(outer / (1 << digits), value)


class Floats(Domain):
    """From `low` to `high`, where -0.0 lies below 0.0. Both must have `width` bits."""

    __slots__ = ("high", "low", "nan", "width")

    def __init__(self, low: float, high: float, nan: bool, width: int) -> None:
        self.low, self.high, self.nan, self.width = low, high, nan, width
        if is_negative(low) == is_negative(high):
            self.simplest = self._roundest(high if is_negative(high) else low)
        else:
            self.simplest = 0.0

    def _roundest(self, nearest: float) -> float:
        if math.isinf(nearest):
            return nearest
        candidates = (rounded(nearest, digits)[1] for digits in range(_FINEST + 1))
        return next(value for value in candidates if self.low <= value <= self.high)

    @property
    def endless(self) -> bool:  # type: ignore[override]
        return self.nan or self.low.hex() != self.high.hex()

    @property
    def signature(self) -> str:
        return f"f{self.low.hex()}:{self.high.hex()}:{self.nan:d}:{self.width}"

    def fit(self, value: object) -> float:
        if type(value) is not float:
            return float(self.simplest)
        if self.width != 64:
            value = narrow(value, self.width)
        if self.low < value < self.high:
            return value
        if value != value:
            return math.nan if self.nan else float(self.simplest)
        if value == self.low == self.high:
            return self.low if is_negative(value) else self.high
        if value == 0 and is_negative(self.low) and not is_negative(self.high):
            return value
        return self.low if value <= self.low else self.high

    def rank(self, value: float) -> int:
        if value == self.simplest and is_negative(value) == is_negative(self.simplest):
            return 0
        tier = places(value) if math.isfinite(value) else _FINEST + 1
        magnitude = int.from_bytes(struct.pack(">d", abs(value)))
        return 1 + (tier << 64 | magnitude << 1 | is_negative(value))

    def after(self, value: float) -> float | None:
        for step in (-value, value + 1) if value > 0 else (1 - value, value - 1):
            if self.low <= step <= self.high and self.rank(self.fit(step)) > self.rank(value):
                return self.fit(step)
        return None
