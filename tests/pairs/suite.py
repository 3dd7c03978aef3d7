"""A user's suite with a failing test for each pair of features. Each bug begins at 7."""

import asyncio
import os
from contextlib import nullcontext
from typing import Annotated

import pytest
from hypothesis import given, settings, stateful
from hypothesis import strategies as st

from propcheck import Gen, Machine, Property, Race, Saved, checked, draw

SETTINGS = {
    "failures": {"max_failures": 2},
    "guided": {"guided": True},
    "workers": {"workers": 2},
    "timeout": {"timeout": 60},
    "store": {"store": True},
}


class Cluster:
    """An executor whose Dask cluster starts only if it is used."""

    executor = None

    def submit(self, *args, **options):
        if not self.executor:
            from distributed import Client, LocalCluster

            local = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
            cluster = LocalCluster(n_workers=1, dashboard_address=None, **local)
            self.executor = Client(cluster).get_executor()
        return self.executor.submit(*args, **options)


SETTINGS["dask"] = {"executor": Cluster()}


def values(features):
    if "arrays" in features and "hypothesis" in features:
        from hypothesis.extra.numpy import arrays

        return arrays("int8", 1, elements=st.integers(0, 30))
    if "arrays" in features:
        from propcheck.numpy import arrays

        return arrays("int8", 1, Gen.choose(0, 30))
    return st.integers(0, 30) if "hypothesis" in features else Gen.choose(0, 30)


def body(features):
    generator, draws, has_two_bugs = values(features), "draws" in features, "failures" in features

    def verify(value):
        value = draw(generator) if draws else value
        number = value if isinstance(value, int) else int(value[0])
        if has_two_bugs and number >= 20:
            raise ValueError(f"bad {number}!")
        assert number < 7, f"bad {number}!"

    async def verify_later(value):
        await asyncio.sleep(0)
        verify(value)

    return verify_later if "async" in features else verify


def subject(features):
    generator, verify, is_async = values(features), body(features), "async" in features
    if "saved" in features:
        keys = Saved("key")
        machine = (
            Machine.def_("saved", actual=list, model=list)
            .command("add", generator, actual=lambda _, v: v, model=lambda _, v: v, saves=keys)
            .command("use", keys, actual=lambda _, v: verify(v), model=lambda _, v: None)
        )
        return machine.concurrently() if "races" in features else machine
    if "races" in features:
        race = Race.def_("race", lambda value: value).for_all(generator)
        return race.task(verify).task(verify) if is_async else race.thread(verify).thread(verify)
    return Property.def_("property").for_all(generator).asserting(verify)


def run_check(features):
    checkable = subject(features)
    if "prove" in features:
        result = checkable.prove(size=2)
    elif "async" in features:
        result = asyncio.run(checkable.check_async())
    else:
        result = checkable.check()
    result.assert_satisfied()


def hypothesis_machine(generator, verify):
    @settings(max_examples=200)
    class Rules(stateful.RuleBasedStateMachine):
        keys = stateful.Bundle("keys")

        @stateful.rule(target=keys, value=generator)
        def add(self, value):
            return value

        @stateful.rule(value=keys)
        def use(self, value):
            verify(value)

    def run_rules():
        stateful.run_state_machine_as_test(Rules)

    return run_rules


def make_test(features):
    generator, verify = values(features), body(features)

    def a_check():
        run_check(features)

    if features & {"races", "prove"} or ("saved" in features and "hypothesis" not in features):
        if "fixtures" not in features:
            return a_check

        @checked(tries=2)
        def around_a_check(unused: bool, *, tmp_path):
            run_check(features)

        return around_a_check
    if "saved" in features:
        return hypothesis_machine(generator, verify)
    if not features & {"fixtures", "hypothesis"}:
        return a_check

    def plain(value: Annotated[object, generator], *, tmp_path):
        with open(tmp_path / "fresh", "x") if "fixtures" in features else nullcontext():
            verify(value)

    async def later(value: Annotated[object, generator], *, tmp_path):
        await verify(value)

    def without_fixtures(value):
        verify(value)

    decorate = checked if "fixtures" in features else given(value=generator)
    if "async" in features:
        return pytest.mark.asyncio(decorate(later))
    return decorate(plain if "fixtures" in features else without_fixtures)


for pair in os.environ["PAIRS"].split():
    features = {*pair.split("_")}
    chosen = {
        name: value for it in features & SETTINGS.keys() for name, value in SETTINGS[it].items()
    }
    globals()[f"test_{pair}"] = pytest.mark.propcheck(**chosen)(make_test(features))
