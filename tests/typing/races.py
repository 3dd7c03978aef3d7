"""What mypy and pyright infer for `Race`. They check this file; it is not run."""

from typing import assert_type

from propcheck import Checkable, CheckResult, Gen, Machine, Race


class Account:
    def __init__(self, balance: int = 0) -> None:
        self.balance = balance

    async def refresh(self) -> None: ...


async def opened() -> Account:
    return Account()


race = (
    Race.def_("typed", Account, close=lambda it: it.balance, trace=["queue"])
    .for_all(Gen.choose(0, 9))
    .thread(lambda it: assert_type(it, Account).balance, name="reader")
    .task(lambda it: assert_type(it, Account).refresh())
    .finally_(lambda it: assert_type(it, Account).balance == 0)
)
assert_type(race, Race[Account])
assert_type(Race.def_("async", opened), Race[Account])
assert_type(race.prove(preemptions=1), CheckResult)
if schedule := assert_type(race.check(), CheckResult).schedule:
    assert_type(schedule.preemptions, int)
assert_type(Machine.def_("m", actual=Account).concurrently(threads=3), Checkable)

race.task(lambda it: it.balance)  # type: ignore[arg-type,return-value]  # pyright: ignore
