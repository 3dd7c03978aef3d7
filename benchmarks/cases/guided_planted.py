"""Bugs planted behind conditions that random inputs almost never meet. For tuning."""

import re
import struct
import zlib

from benchmarks.cases._case import finds

scorers = []  # A run puts its library's `target` here.


def target(score):
    for scorer in scorers:
        scorer(score)


def commands(library, names, low, high):
    return library.lists(library.tuples(library.sampled_from(names), library.integers(low, high)))


@finds(lambda g: [g.integers()])
def computed_number(n):
    """Fails on 271828182"""
    return n * 7 + 13 != 1902797287


@finds(lambda g: [g.integers(0, 2**40)])
def square(n):
    """Fails on 987654321"""
    return n * n + n != 975461058777625362


@finds(lambda g: [g.floats(-1e6, 1e6)])
def narrow_window(x):
    """Fails on 4115.2263"""
    return not 12345.678 < x * 3 < 12345.679


@finds(lambda g: [g.integers(0, 2**32 - 1)])
def masked_flags(n):
    """Fails on 0xC0DE5A17"""
    return not (n >> 16 == 0xC0DE and (n ^ 0x1234) & 0xFFFF == 0x4823)


@finds(lambda g: [g.integers(), g.integers()])
def two_equations(a, b):
    """Fails on 70001, 12345"""
    return not (2 * a + 3 * b == 177037 and a - b == 57656)


@finds(lambda g: [g.text()])
def computed_word(text):
    """Fails on 'drowssap-42'"""
    return text.lower() != "password"[::-1] + "-" + str(6 * 7)


@finds(lambda g: [g.text()])
def prefix_and_suffix(path):
    """Fails on '/api/v2/../.json'"""
    return not (path.startswith("/api/v2/") and path.endswith(".json") and "../" in path)


@finds(lambda g: [g.dicts(g.text(), g.integers())])
def two_keys(options):
    """Fails on {'retries': 9001, 'timeout': -77}"""
    return not (options.get("retries", 0) == 9001 and "timeout" in options) or (
        options["timeout"] != -77
    )


@finds(lambda g: [g.text()])
def order_number(text):
    """Fails on 'ORD-2031-XY'"""
    found = re.fullmatch(r"ORD-(\d{4})-([A-Z]{2})", text)
    return not (found and int(found[1]) == 2031 and found[2] == "XY")


@finds(lambda g: [g.binary()])
def framed_packet(data):
    r"""Fails on b'PK\x03\x04\x00\x02\xbe\xefhi'"""
    if len(data) < 8 or data[:4] != b"PK\x03\x04":
        return True
    length, kind = struct.unpack(">HH", data[4:8])
    return not (length == len(data) - 8 and length > 1 and kind == 0xBEEF)


@finds(lambda g: [g.binary()])
def crc_trailer(data):
    r"""Fails on b'go\xb6h\x93V'"""
    if len(data) < 6 or zlib.crc32(data[:-4]) != int.from_bytes(data[-4:], "big"):
        return True
    return not data.startswith(b"go")


@finds(lambda g: [g.text()])
def settings_line(line):
    """Fails on 'mode=debug;level=77'"""
    fields = dict(part.partition("=")[::2] for part in line.split(";"))
    return not (fields.get("mode") == "debug" and fields.get("level") == "77")


@finds(lambda g: [commands(g, ["up", "down", "left", "right", "wait"], 0, 9)])
def combination_lock(steps):
    """Fails on [(w, 0) for w in 'up up down down left right left right wait up'.split()]"""
    code = ["up", "up", "down", "down", "left", "right", "left", "right", "wait", "up"]
    matched = 0
    for name, _ in steps:
        if name == code[matched]:
            matched += 1
            if matched == len(code):
                return False
        else:
            matched = 0
    return True


@finds(lambda g: [commands(g, ["push", "pop", "clear"], 0, 99)])
def deep_rising_stack(steps):
    """Fails on [('push', n) for n in range(20)]"""
    stack = []
    for name, value in steps:
        if name == "push" and (not stack or value > stack[-1]):
            stack.append(value)
        elif name == "pop":
            del stack[-1:]
        else:
            stack.clear()
        if len(stack) >= 20:
            return False
    return True


@finds(lambda g: [g.floats(-1000, 1000), g.floats(-1000, 1000)])
def peak_of_a_hill(x, y):
    """Fails on 123.4, -567.8"""
    target(-(distance := abs(complex(x - 123.4, y + 567.8))))
    return distance > 0.001


@finds(lambda g: [g.lists(g.integers(0, 1000), max_size=40)])
def many_inversions(items):
    """Fails on list(range(40, 0, -1))"""
    target(count := sum(a > b for i, a in enumerate(items) for b in items[i:]))
    return count < 740
