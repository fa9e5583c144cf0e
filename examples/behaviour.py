"""A behaviour of your own: a sentry that interrupts a search to check the door, which then resumes."""

import trio

import activevision as av

DOOR = av.Angles(pan_deg=70, tilt_deg=-10)


async def sentry(cameras: av.Cameras) -> None:
    while True:
        frames = await cameras.look_at(DOOR, hfov_deg=30, priority=5)
        brightness = await trio.to_thread.run_sync(lambda frame: frame.bgr.mean(), frames[0])
        print(f"the door's brightness is {brightness:.0f}")
        await trio.sleep(20)


async def main() -> None:
    async with av.open_cameras("ptz", scenario="moved") as cameras, trio.open_nursery() as nursery:
        nursery.start_soon(sentry, cameras)
        result = await cameras.find("hammer")
        print(result.status, result.objects)
        nursery.cancel_scope.cancel()


trio.run(main)
