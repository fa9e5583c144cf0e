import tomllib
from contextlib import contextmanager

import numpy as np
import pytest

from activevision.app.rigs.network import NetworkRig
from activevision.app.rigs.rig_file import RigFile
from activevision.hardware.driver import Axes, opener_for
from activevision.hardware.steering import Encoders, Steering
from activevision.hardware.video.stream import open_video
from activevision.runtime import clock
from activevision.sim.emulators.login import Login
from activevision.sim.emulators.servers import Emulation, only_own_ports, serve

PASSWORD = 'pä:ss@w/ö"rd€ <&>'


@pytest.fixture
def password(monkeypatch):
    monkeypatch.setenv("CAMERA_PASSWORD", PASSWORD)
    return PASSWORD


@pytest.fixture
def emulated(table, password):
    """Serves one camera on loopback. Yields what is served, and the rig that its file describes."""

    @contextmanager
    def run(protocol, *quirks, scheme="digest", framing="sony", **scenario):
        simulation = table(**{"rig": "ptz", "clutter": 25} | scenario)
        emulation = Emulation(protocol, Login(scheme, password), frozenset(quirks), framing)
        with serve(simulation.rig, emulation) as served, only_own_ports(served):
            yield served, NetworkRig(RigFile.model_validate(tomllib.loads(served.rig_file)))

    return run


@pytest.fixture
def step():
    """Moves by whatever means works, with no first check. Returns how far it says it went, and a picture."""

    def run(settings):
        async def main(compute):
            async with (
                opener_for(settings.address.scheme)(settings.address) as driver,
                open_video([settings.video] if settings.video else driver.facts.videos) as video,
            ):
                steering = Steering(driver, Encoders(driver), driver.facts.moves)
                bgr, start = await compute(await video.next_picture(), 0), await steering.read()
                await steering.go(Axes(start.pan + 9, start.tilt - 4, 0), Axes(2, 2, 1))
                return np.subtract(await steering.feedback.at_rest(), start), bgr

        return clock.run(main)

    return run
