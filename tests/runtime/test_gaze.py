import trio
from hypothesis import given
from hypothesis import strategies as st

from activevision.runtime import clock
from activevision.runtime.gaze import Gaze


def contest(claims, seed=0):
    """Each claim is (start, priority, duration, patience). Returns what happened, in order."""
    log = []

    async def stop_motors():
        with trio.CancelScope(shield=True):
            await trio.sleep(0.1)
            log.append("stop")

    async def claim(gaze, name, start_s, priority, duration_s, patience_s):
        await trio.sleep(start_s)
        with trio.move_on_after(patience_s):
            async with gaze.lease(priority) as lease:
                log.append(f"{name} in")
                try:
                    await trio.sleep(duration_s)
                finally:
                    log.append(f"{name} out")
            if lease.preempted:
                log.append(f"{name} pre-empted")

    async def main(_):
        gaze = Gaze(stop_motors)
        async with trio.open_nursery() as nursery:
            for name, terms in enumerate(claims):
                nursery.start_soon(claim, gaze, name, *terms)
        async with gaze.lease(-1):
            log.append("free")

    clock.run(main, seed)
    return log


def test_a_higher_priority_takes_over_once_the_motors_have_stopped():
    log = contest([(0, 0, 5, 99), (1, 1, 1, 99)])
    assert log == ["0 in", "0 out", "stop", "0 pre-empted", "1 in", "1 out", "free"]


def test_equals_take_turns_and_the_higher_waiter_goes_first():
    log = contest([(0, 2, 5, 99), (1, 0, 1, 99), (2, 2, 1, 99), (3, 2, 1, 99)])
    assert [entry[0] for entry in log if entry.endswith("in")] == ["0", "2", "3", "1"]


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 4), max_size=6), st.integers(0, 99))
def test_there_is_never_a_second_holder_and_the_gaze_is_never_lost(claims, seed):
    log = contest(claims, seed)
    turns = [entry.split() for entry in log if entry.endswith(("in", "out"))]
    assert all(a == [b[0], "in"] and b[1] == "out" for a, b in zip(turns[::2], turns[1::2], strict=True))
    assert log[-1] == "free"
