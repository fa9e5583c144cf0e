import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st

from activevision.errors import DeviceError
from activevision.runtime import clock
from activevision.runtime.channels import Events, Latest

pauses = st.floats(0.001, 1)


@given(st.lists(pauses, min_size=1, max_size=20), pauses, st.integers(0, 99))
def test_a_slow_reader_always_gets_the_newest_value(gaps_s, reading_s, seed):
    async def main(_):
        latest, published = Latest(), []

        async def write():
            for number, gap_s in enumerate(gaps_s, 1):
                await trio.sleep(gap_s)
                published.append(number)
                latest.publish(number)

        async with trio.open_nursery() as nursery:
            nursery.start_soon(write)
            seen = 0
            while seen < len(gaps_s):
                seen = await latest.after(seen)
                assert seen == published[-1]
                await trio.sleep(reading_s)

    clock.run(main, seed)


@given(st.lists(pauses, min_size=1, max_size=4), st.integers(0, 30), st.integers(0, 99))
def test_every_subscriber_gets_every_event_in_order(paces_s, count, seed):
    async def main(_):
        events, logs = Events(), [[] for _ in paces_s]

        async def read(log, pace_s, task_status):
            with events.subscribe(2) as channel:
                task_status.started()
                async for event in channel:
                    log.append(event)
                    await trio.sleep(pace_s)

        async with trio.open_nursery() as nursery:
            for log, pace_s in zip(logs, paces_s, strict=True):
                await nursery.start(read, log, pace_s)
            for event in range(count):
                await events.publish(event)
            events.close()
        return logs

    assert clock.run(main, seed) == [list(range(count))] * len(paces_s)


async def test_silence_is_a_fault(autojump_clock):
    with pytest.raises(DeviceError, match="no video"):
        await Latest(2, "no video").next()


def test_a_seed_fixes_the_order_of_tasks():
    """If this fails, trio has changed the private switches that clock.py sets."""

    async def main(_):
        order = []

        async def task(number):
            for _ in range(5):
                await trio.sleep(1)
                order.append(number)

        async with trio.open_nursery() as nursery:
            for number in range(8):
                nursery.start_soon(task, number)
        return order

    assert clock.run(main, 1) == clock.run(main, 1) != clock.run(main, 2)
