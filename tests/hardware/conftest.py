import tomllib
from contextlib import contextmanager

import pytest

from activevision.app.rigs.network import NetworkRig
from activevision.app.rigs.rig_file import RigFile
from activevision.sim.emulators.login import Login
from activevision.sim.emulators.servers import Emulation, serve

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
        with serve(
            simulation.rig, Emulation(protocol, Login(scheme, password), frozenset(quirks), framing)
        ) as served:
            yield served, NetworkRig(RigFile.model_validate(tomllib.loads(served.rig_file)))

    return run
