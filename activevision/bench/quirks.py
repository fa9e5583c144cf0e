"""A search through the emulators, in real time, under each quirk and fault."""

import os
import tempfile
import threading
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from unittest import mock

from activevision.app.output.terminal import progress_console
from activevision.app.rigs.network import NetworkRig
from activevision.app.rigs.rig_file import PASSWORD_ENV, RigFile
from activevision.app.rigs.scenario_file import ExpectTable, Scenario
from activevision.app.rigs.simulation import Simulation
from activevision.bench.judging import failures
from activevision.bench.searching import search
from activevision.bench.settings import Figures, Settings
from activevision.errors import ActiveVisionError
from activevision.sim import gimbal
from activevision.sim.emulators.login import Login
from activevision.sim.emulators.quirks import CHEAP, QUIRKS
from activevision.sim.emulators.servers import Emulation, Served, only_own_ports, serve

OUTAGE_S = 5.0
ROOM = {
    "rig": "ptz",
    "room": "table",
    "clutter": 25,
    "seed": 6,
    "region": {"pan_deg": [-20, 20], "tilt_deg": [-40, -20]},
    "object": [{"name": "hammer", "style": "claw", "position_m": [2.8, 0.9], "yaw_deg": 70}],
}


@contextmanager
def own_home(**variables: str) -> Iterator[None]:
    """What is stored about emulated cameras must not land among the user's files."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.dict(os.environ, ACTIVEVISION_HOME=scratch, **variables),
    ):
        yield


def rig_of(served: Served) -> NetworkRig:
    return NetworkRig(RigFile.model_validate(tomllib.loads(served.rig_file)))


def _succeeds(settings: Settings, emulation: Emulation, outage: bool = False) -> bool:
    """From nothing but the rig file: whatever calibration the camera needs is part of the run."""
    simulation = Simulation(
        Scenario.model_validate(ROOM), gimbal.CHEAP if CHEAP in emulation.quirks else None
    )
    with serve(simulation.rig, emulation) as served, only_own_ports(served):
        once = threading.Lock()
        listeners = [
            lambda _: served.devices[0].drop_out(OUTAGE_S) if once.acquire(blocking=False) else None
        ] * outage
        try:
            result = search(rig_of(served), settings.recogniser, listeners=listeners)
        except ActiveVisionError as error:
            progress_console.print(f"{', '.join(emulation.quirks) or 'outage'}: {error}", markup=False)
            return False
    return not failures(
        result, ExpectTable(found=True, max_error_m=0.15), simulation.world.scene.of_kind("hammer")
    )


def run(settings: Settings) -> Figures:
    login = Login("digest", "quirky")
    trials: dict[str, Callable[[], bool]] = {}
    for name, protocol in (QUIRKS | {CHEAP: "onvif"}).items():
        trials[name] = partial(_succeeds, settings, Emulation(protocol, login, frozenset([name])))  # type: ignore[arg-type]
    trials["outage"] = partial(_succeeds, settings, Emulation("vapix", login), True)
    with own_home(**{PASSWORD_ENV: login.password}):
        outcomes = {
            name: int(trial())
            for name, trial in settings.track(list(trials.items())[: settings.rooms], "Quirks")
        }
    return {
        "succeeded": sum(outcomes.values()),
        "tried": len(outcomes),
        **{name.replace("-", "_"): ok for name, ok in outcomes.items()},
    }
