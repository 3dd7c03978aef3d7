"""What mypy and pyright infer for draws and saved results. They check this file; it is not run."""

from typing import Any, assert_type

from propcheck import Arbitrary, CheckResult, Gen, Machine, Property, Saved, draw, target


def body() -> bool:
    count = assert_type(draw(Gen.choose(0, 9), "count"), int)
    assert_type(draw(Arbitrary.list(Gen.boolean())), list[bool])
    assert_type(draw(str), str)
    assert_type(draw(dict[str, int]), dict[str, int])
    target(count, "count")
    return True


result = Property.def_("draws").for_all().such_that(body).check(max_failures=2, explain=False)
assert_type(result.draws, tuple[tuple[str, Any], ...])
assert_type(result.others, tuple[CheckResult, ...])
assert_type(result.irrelevant, tuple[int, ...])


class Store:
    def __init__(self, room: int) -> None:
        self.room = room


keys = Saved("key")
machine = (
    Machine.def_("store", actual=Store, model=bytearray)
    .for_all(Gen.choose(1, 9))
    .command("add", int, saves=keys)
    .command("get", keys, compare=lambda ours, theirs: ours == theirs)
    .command("cut", keys.consumed(), lambda model, key: Gen.choose(0, len(model)))
)
assert_type(machine, Machine[Store, bytearray])
