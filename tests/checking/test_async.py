import asyncio
from contextlib import asynccontextmanager, suppress

import pytest
import trio

from propcheck import Gen, Property, assume, label, note
from tests.helpers import claim

numbers = Gen.choose(0, 999)


def check(prop, **settings):
    return asyncio.run(prop.check_async(**{"seed": 1, "tries": 100, **settings}))


async def is_small(n):
    await asyncio.sleep(0)
    return n < 500


def test_the_result_is_that_of_a_synchronous_check():
    plain = claim(lambda n: n < 500, numbers)
    assert check(claim(is_small, numbers)) == check(plain) == plain.check(seed=1, tries=100)


def test_the_line_to_paste_is_async_too():
    result = check(claim(is_small, numbers))
    assert str(result).endswith(f'.check_async(replay="{result.replay}")')


def test_cases_run_on_the_callers_loop():
    async def main():
        loop = asyncio.get_running_loop()

        async def body(n):
            assert asyncio.get_running_loop() is loop

        return await Property.def_("loop").for_all(numbers).asserting(body).check_async(tries=5)

    assert asyncio.run(main())


def test_any_event_loop_will_do():
    async def holds(n):
        await trio.sleep(0)
        return n < 500

    assert trio.run(lambda: claim(holds, numbers).check_async(seed=1)).sample == (500,)


def test_preconditions_and_joins_are_awaited():
    prop = claim(is_small, numbers)
    assert check(prop.implies(is_small) & prop.implies(lambda n: n < 100)).sample == (100,)


def test_concurrent_checks_keep_their_labels_and_notes_apart():
    def speaking(word):
        async def body(n):
            await asyncio.sleep(0)
            assume(n % 2)
            label(word)
            note(word)
            return n < 500

        return claim(body, numbers).check_async(seed=1)

    async def main():
        return await asyncio.gather(speaking("a"), speaking("b"))

    told = [(list(each.labels), each.notes, each.sample) for each in asyncio.run(main())]
    assert told == [(["a"], ("a",), (501,)), (["b"], ("b",), (501,))]


def test_a_missing_await_is_an_error():
    async def forgets(n):
        return is_small(n)

    assert "missing await" in str(check(claim(forgets, numbers)).assert_erroneous().error)


def test_around_may_be_asynchronous():
    exits = []

    @asynccontextmanager
    async def around():
        yield
        exits.append(await is_small(0))

    assert check(claim(is_small, Gen.of(1)), tries=3, around=around)
    assert exits == [True] * 3


def test_cancelling_stops_the_check():
    async def hangs(n):
        await asyncio.Event().wait()

    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(claim(hangs, numbers).check_async(), 0.01))


def test_around_may_be_synchronous():
    result = check(claim(is_small, numbers), around=lambda: suppress(KeyError))
    assert result.assert_falsified().sample == (500,)


def test_a_cancelled_error_without_an_event_loop_is_an_error():
    def cancelled(n):
        raise asyncio.CancelledError

    assert type(claim(cancelled, numbers).check(seed=1).error) is asyncio.CancelledError


def test_cancelling_under_trio_stops_the_check():
    async def main():
        with trio.CancelScope() as scope:

            async def cancelling(n):
                scope.cancel()
                await trio.sleep(0)
                return True

            await claim(cancelling, numbers).check_async(seed=1)
        return scope.cancelled_caught

    assert trio.run(main)


def test_a_task_group_may_skip_the_case():
    async def choosy(n):
        assume(n % 2 and n > 7)

    async def grouped(n):
        async with asyncio.TaskGroup() as group:
            group.create_task(choosy(n))
        return n < 9

    result = check(claim(grouped, numbers))
    assert (result.assert_falsified().sample, result.skipped > 0) == ((9,), True)


def test_awaiting_a_cancelled_task_is_an_error_and_no_interruption():
    async def waits(n):
        task = asyncio.create_task(asyncio.sleep(1))
        task.cancel()
        return await task

    assert type(check(claim(waits, numbers)).assert_erroneous().error) is asyncio.CancelledError


def test_an_interruption_among_other_errors_stops_the_check():
    def interrupted(n):
        raise BaseExceptionGroup("tasks", [ValueError(), KeyboardInterrupt()])

    with pytest.raises(BaseExceptionGroup):
        claim(interrupted, numbers).check(seed=1)


def test_a_grouped_skip_of_a_case_does_not_skip_the_test():
    async def declines(n):
        try:
            assume(n % 2)
        except BaseException as skip:
            raise BaseExceptionGroup("tasks", [skip]) from None
        return True

    assert 0 < check(claim(declines, numbers)).assert_satisfied().skipped < 100
