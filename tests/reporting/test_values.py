import collections
import dataclasses
from typing import NamedTuple

import attrs
import pydantic
import pytest

from propcheck.reporting._comparison import comparison_lines
from propcheck.reporting._document import as_lines, counted, share
from propcheck.reporting._show import assignments, pretty, show, show_named


@dataclasses.dataclass
class Line:
    sku: str
    tags: set
    secret: str = dataclasses.field(default="hidden", repr=False)


@dataclasses.dataclass
class Custom:
    x: int

    def __repr__(self):
        return "mine"


@attrs.define
class Login:
    users: set
    password: str = attrs.field(repr=lambda _: "***")


class Point(NamedTuple):
    x: int
    y: object


class Plain:
    def __init__(self):
        self.size, self._items = 1, [self]


class Slotted:
    __slots__ = ("left", "unset")

    def __init__(self):
        self.left = None


class Written:
    def __init__(self, text):
        self.text = text

    def __repr__(self):
        return self.text


class Broken:
    def __repr__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    "value",
    [
        (),
        (1,),
        (1, 2),
        [],
        {},
        set(),
        frozenset({1}),
        {(1, 2): {"a": [b"\0"]}},
        -0.0,
        "é\n",
        10**99,
    ],
)
def test_built_in_values_read_as_their_repr(value):
    assert show(value) == repr(value)


def test_sets_have_a_stable_order():
    assert show({"b", 10, "a", 9.5, None, float("nan")}) == "{9.5, 10, 'a', 'b', None, nan}"
    assert show({frozenset("cb"), frozenset("a")}) == "{frozenset({'a'}), frozenset({'b', 'c'})}"


def test_records_show_their_fields():
    assert show(Line("x", set("ba"))) == "Line(sku='x', tags={'a', 'b'})"
    assert show(Point(1, set("ba"))) == "Point(x=1, y={'a', 'b'})"
    assert show(Login(set("ba"), "sesame")) == "Login(users={'a', 'b'})"
    assert show(Plain()) == "Plain(size=1, _items=[...])"
    assert show(Slotted()) == "Slotted(left=None)"


class Grid:
    def __repr__(self):
        return "grid([[1, 0],\n      [0, 1]])"


def test_a_repr_of_its_own_is_respected():
    assert show(Custom(1)) == "mine"
    assert show(collections.Counter("aa")) == "Counter({'a': 2})"
    assert show(Grid()) == "grid([[1, 0], [0, 1]])"


def test_no_addresses():
    assert show([object(), iter([]), show]) == "[<object>, <list_iterator>, show]"


def test_a_raising_repr_spoils_only_its_own_item():
    assert show([1, Broken()]) == "[1, <Broken whose repr raised RuntimeError>]"


def test_a_cut_says_how_much_is_missing():
    assert show(Written("x" * 100_000), 100) == "x" * 100 + "... (99,900 more characters)"
    assert show(list(range(100_000)), 12) == "[0, 1, 2, 3, ... (99,996 more)]"


def test_huge_integers_are_written_in_hexadecimal():
    assert show([16**5000], 62) == f"[0x1{'0' * 57}... (4,943 more characters)]"


def test_deep_and_wide_values_stay_small():
    deep, wide = [], [0]
    for _ in range(5000):
        deep, wide = [deep], [wide, wide]
    assert show(deep) == "[" * 41 + "..." + "]" * 41
    assert len(show(wide)) < 1000


def test_control_codes_and_surrogates_are_spelt_out():
    assert show(Written("\x1b[2J\r\ud800\u202e")) == r"\x1b[2J\r\ud800\u202e"


def test_wide_values_break_into_lines():
    value = {"ids": list(range(12)), "line": Line("abcdefgh", set()), "one": ("x" * 30,)}
    assert pretty(value, 30) == [
        "{",
        "    'ids': [",
        "        0, 1, 2, 3, 4, 5, 6,",
        "        7, 8, 9, 10, 11,",
        "    ],",
        "    'line': Line(",
        "        sku='abcdefgh',",
        "        tags=set(),",
        "    ),",
        "    'one': (",
        f"        '{'x' * 30}',",
        "    ),",
        "}",
    ]


class User(pydantic.BaseModel, extra="allow"):
    login: object
    token: str = pydantic.Field("hidden", repr=False)
    age: int = 7


def test_models_and_attrs_instances_break_into_lines():
    assert pretty(User(login=Login({"b" * 8, "a" * 8}, "sesame"), more=1), 40) == [
        "User(",
        "    login=Login(",
        "        users={'aaaaaaaa', 'bbbbbbbb'},",
        "    ),",
        "    age=7,",
        "    more=1,",
        ")",
    ]
    assert show(pydantic.RootModel[set[str]](set("ba"))) == "RootModel[set[str]](root={'a', 'b'})"


def test_a_models_own_repr_is_respected():
    class Whole(User):
        def __repr__(self):
            return "mine"

    class Inside(User):
        def __repr_str__(self, separator):
            return "mine"

    class Parts(User):
        def __repr_args__(self):
            return [(None, 1), ("b", 2)]

    shown = [show(cls(login=0)) for cls in (Whole, Inside, Parts)]
    assert shown == ["mine", "Inside(mine)", "Parts(1, b=2)"]
    assert show(pydantic.SecretStr("sesame")) == "SecretStr('**********')"


def test_an_unset_field_is_marked_in_inputs_but_not_in_comparisons():
    user = User(login=0)
    assert list(assignments([("u", user)], 80)) == ["u = User(login=0, age=<unset> 7)"]
    assert show_named(["u"], [user]) == "u = User(login=0, age=<unset> 7)"
    assert compared(user, None)[0] == "left:  User(login=0, age=7)"


def test_a_repr_of_several_lines_stays_aligned():
    assert list(assignments([("grid", Grid())], 80)) == [
        "grid = grid([[1, 0],",
        "             [0, 1]])",
    ]


def compared(left, right):
    return [line.text for line in as_lines(comparison_lines(left, right, diff=True))]


def test_a_mark_points_at_the_first_difference():
    assert compared({"name": "漢字", "age": 30, "x": 1}, {"name": "漢字", "age": 31, "x": 1}) == [
        "left:  {'name': '漢字', 'age': 30, 'x': 1}",
        "right: {'name': '漢字', 'age': 31, 'x': 1}",
        "                                ^",
    ]


def test_unequal_values_that_print_alike():
    assert compared(float("nan"), float("nan"))[2:] == ["They print alike, but are not equal."]


def test_long_values_get_a_diff_even_past_the_cut():
    assert compared(list(range(500)), [*range(300), 0, *range(301, 501)])[2:] == [
        "diff (- left, + right):",
        "      298,",
        "      299,",
        "-     300,",
        "+     0,",
        "      301,",
        "      302,",
        "  ...",
        "      498,",
        "      499,",
        "+     500,",
        "  ]",
    ]


def test_long_strings_are_shown_where_they_part():
    assert compared(["a" * 300 + "b"], ["a" * 300 + "c"])[4:6] == [
        f"- ...{'a' * 24}b',",
        f"+ ...{'a' * 24}c',",
    ]


def test_a_long_diff_is_cut():
    lines = compared(list(range(100)), list(range(100, 200)))
    assert (len(lines), lines[-1]) == (34, "  ... (and more)")


def test_shares_never_round_to_none_or_all():
    shares = [share(count, 1000) for count in (0, 1, 500, 999, 1000)]
    assert shares == ["0%", "<1%", "50%", ">99%", "100%"]


def test_counted():
    assert [counted(1, "step"), counted(1200, "try", "tries")] == ["1 step", "1,200 tries"]
