"""Planted bugs that were kept aside until the search had been tuned."""

import base64
import re

from benchmarks.cases._case import finds
from benchmarks.cases.guided_planted import commands, target


@finds(lambda g: [g.integers(0, 10**12)])
def time_of_day(seconds):
    """Fails on 19000 * 86400 + 13 * 3600 + 37 * 60 + 5"""
    days, rest = divmod(seconds, 86400)
    return not (days == 19000 and rest // 3600 == 13 and rest % 3600 // 60 == 37)


@finds(lambda g: [g.integers(1, 10**6), g.integers(1, 10**6), g.integers(1, 10**9)])
def invoice_total(price, count, paid):
    """Fails on 5001, 301, 1505318"""
    return not (price > 5000 and 300 < count < 310 and paid - 17 == price * count)


@finds(lambda g: [g.text()])
def bearer_header(header):
    """Fails on 'Bearer cm9vdA=='"""
    scheme, _, token = header.partition(" ")
    return not (scheme.title() == "Bearer" and token == base64.b64encode(b"root").decode())


@finds(lambda g: [g.text()])
def version_tag(tag):
    """Fails on 'v3.141.0-rc'"""
    found = re.match(r"v(\d+)\.(\d+)\.(\d+)(?:-(alpha|beta|rc))?$", tag)
    return not (found and found[4] == "rc" and int(found[1]) == 3 and int(found[2]) > 140)


@finds(lambda g: [g.binary()])
def summed_record(data):
    r"""Fails on b':\x03\x7fab\x7f'"""
    if len(data) < 5 or data[0] != 0x3A or data[1] != len(data) - 3:
        return True
    return not (sum(data[:-1]) % 256 == data[-1] and data[2] == 0x7F)


@finds(lambda g: [g.lists(g.text())])
def command_line(words):
    """Fails on ['deploy', '--force', '--region=mars']"""
    if not words or words[0] != "deploy" or "--force" not in words:
        return True
    return not any(word.startswith("--region=") and word[9:] == "mars" for word in words)


@finds(lambda g: [commands(g, ["open", "auth", "send", "ack", "close"], 0, 1000)])
def long_session(steps):
    """Fails on [('open', 0), ('auth', 731), *[('send', 0), ('ack', 0)] * 6]"""
    state, delivered = "closed", 0
    for name, value in steps:
        if (state, name) == ("closed", "open"):
            state = "open"
        elif (state, name) == ("open", "auth") and value == 731:
            state = "ready"
        elif (state, name) == ("ready", "send"):
            state = "waiting"
        elif (state, name) == ("waiting", "ack"):
            state, delivered = "ready", delivered + 1
        else:
            state, delivered = "closed", 0
        if delivered == 6:
            return False
    return True


@finds(lambda g: [g.words(max_size=30)])
def many_different_letters(word):
    """Fails on 'abcdefghijklmnopqrstuvwxyz'"""
    target(count := len(set(word)))
    return count < 26
