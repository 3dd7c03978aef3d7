"""tomlkit promises to keep a document's whitespace. Guided search finds one that it changes.

With tomlkit 0.15.3, this reports a text such as '[[ a]]\\n[[a]]': the second header of an array of
tables is written back with the spacing of the first. It needs `pip install tomlkit`.
"""

import tomlkit
from tomlkit.exceptions import TOMLKitError

from propcheck import Property


def is_written_back_unchanged(text):
    try:
        document = tomlkit.parse(text)
    except TOMLKitError:
        return True
    return tomlkit.dumps(document) == text


round_trip = Property.def_("tomlkit keeps the text").for_all(str)
print(round_trip.such_that(is_written_back_unchanged).check(guided=True, time=120))
