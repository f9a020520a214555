import asyncio

from hypothesis import given
from hypothesis import strategies as st

from ansible_operator.controller.outcome import Outcome
from ansible_operator.controller.queue import Cause, WorkQueue

CHANGE, TIMER = Cause("change"), Cause("timer", urgent=False)


async def take_if_any(queue):
    taking = asyncio.ensure_future(queue.take())
    await asyncio.sleep(0)
    return None if taking.cancel() else taking.result()[0]


@given(
    st.lists(
        st.tuples(st.sampled_from(["change", "timer", "take", "done"]), st.sampled_from("abc")), max_size=60
    )
)
def test_no_key_runs_twice_at_once_and_each_add_is_followed_by_exactly_one_run(steps):
    async def play():
        queue, active, owed = WorkQueue("test"), set(), set()
        for step, key in [*steps, *[("done", key) for key in "abc"], *[("take", "")] * 4]:
            if step == "take":
                taken = await take_if_any(queue)
                assert taken in (owed - active or {None})
                owed.discard(taken)
                active |= {taken} - {None}
            elif step != "done":
                queue.add(key, CHANGE if step == "change" else TIMER)
                owed.add(key)
            elif key in active:
                active.remove(key)
                queue.done(key)
        assert not owed

    asyncio.run(play())


def test_a_change_goes_before_routine_work_but_cannot_starve_it():
    async def play():
        queue, order = WorkQueue("test"), []
        queue.add("routine", TIMER)
        for _ in range(6):
            queue.add("busy", CHANGE)
            order.append(await take_if_any(queue))
            queue.done(order[-1])
        return order

    assert asyncio.run(play()) == ["busy"] * 4 + ["routine", "busy"]


def test_a_change_does_not_wait_for_the_back_off_and_replaces_it():
    async def play():
        queue = WorkQueue("test")
        queue.add_after("a", 0.01, TIMER)
        queue.add("a", CHANGE)
        assert await queue.take() == ("a", CHANGE)
        queue.done("a")
        queue.add_after("b", 0.02, TIMER)
        assert await queue.take() == ("b", TIMER)

    asyncio.run(play())


def test_back_off_doubles_to_its_limit():
    failed, waiting = (Outcome(state=state, reason="", message="") for state in ("failed", "waiting"))
    assert [failed.back_off(n) for n in (0, 1, 10, 10**6)] == [0.005, 0.01, 5.12, 1000]
    assert [waiting.back_off(n) for n in (0, 1, 4, 10**6)] == [5, 10, 60, 60]
