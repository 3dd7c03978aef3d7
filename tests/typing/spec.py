"""What mypy and pyright infer for `Spec` and `Machine`. They check this file; it is not run."""

from typing import NamedTuple, assert_type

from propcheck import CheckResult, FaultReport, Gen, LogReport, Machine, Spec, SpecReport, Step


class State(NamedTuple):
    n: int


spec = (
    Spec.from_(State(0))
    .action("inc", lambda s: State(assert_type(s, State).n + 1), when=lambda s: s.n < 3)
    .action("add", lambda s, k: State(assert_type(s, State).n + len(k)), over=["a", "bc"])
    .invariant("I", lambda s: assert_type(s, State).n >= 0)
    .rule("R", then=lambda b, a: assert_type(a, State).n > assert_type(b, State).n)
    .never("N", lambda b, a: assert_type(a, State).n < 0, when=lambda b, a: b.n > 0)
    .response("S", trigger=lambda b, a: assert_type(a, State), response=lambda b, a: a.n, within=1)
    .reachable("G", lambda s: assert_type(s, State).n == 2)
    .eventually("E", lambda s: assert_type(s, State).n == 2)
    .leads_to("L", lambda s: assert_type(s, State).n, lambda s: assert_type(s, State).n == 2)
    .settles("T", lambda s: assert_type(s, State).n == 2)
    .fair("inc", strong=True)
    .symmetry(lambda s: assert_type(s, State).n)
    .fault("F", lambda b, a: assert_type(b, State))
)
assert_type(spec, Spec[State])
assert_type(spec.faults(), FaultReport[State])
report = assert_type(spec.sample(seed=1).assert_satisfied(allow=["deadlock"]), SpecReport[State])
if report.violation:
    assert_type(report.violation.trace[0], Step[State])
    assert_type(report.violation.loop, int | None)
logged = spec.check_log(["a"], lambda entry, step: len(assert_type(entry, str)) == step.after.n)
assert_type(logged.assert_satisfied(), LogReport[State])
spec.conform(bytearray, lambda real, step: len(assert_type(real, bytearray)) == step.after.n)


class Counter:
    def add(self, amount: int) -> int:
        return amount


machine = (
    Machine.def_("counter", actual=Counter, model=bytearray)
    .command("add", Gen.choose(0, 9), actual=Counter.add, model=bytearray.count)
    .command("typed", int, list[int], actual=lambda real, n, ns: n, model=lambda model, n, ns: n)
    .command(
        "again",
        lambda model: Gen.choose(0, len(assert_type(model, bytearray))),
        when=lambda model: len(assert_type(model, bytearray)) > 0,
        actual=lambda real, amount: assert_type(real, Counter).add(amount),
        model=lambda model, amount: amount,
    )
    .invariant("I", lambda real, model: real.add(len(model)) >= 0)
)
assert_type(machine, Machine[Counter, bytearray])
assert_type(Machine.def_("alone", actual=Counter), Machine[Counter, Counter])
assert_type(machine.check(), CheckResult)
