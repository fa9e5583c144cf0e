"""`activevision emulate`."""

import os
import time

from activevision.app.output.terminal import progress_console
from activevision.app.rigs.rig_file import PASSWORD_ENV
from activevision.app.rigs.scenario_file import Scenario
from activevision.app.rigs.simulation import Simulation
from activevision.errors import InputError
from activevision.sim import gimbal
from activevision.sim.emulators import quirks
from activevision.sim.emulators.login import Login, Scheme
from activevision.sim.emulators.servers import Emulation, Framing, Protocol, serve
from activevision.sim.emulators.web import HOST
from activevision.sim.rigs import STEREO_HEAD

TAPO_PORT = 2020


def run(
    protocol: Protocol,
    scenario: Scenario,
    *,
    port: int,
    scheme: Scheme,
    quirk_names: list[str],
    cheap: bool,
    framing: Framing,
) -> int:
    if scheme != "none" and not os.environ.get(PASSWORD_ENV):
        raise InputError(f"--login {scheme} needs a password; set {PASSWORD_ENV}")
    if scheme == "token" and protocol != "onvif":
        raise InputError("only ONVIF has tokens; use --login digest or basic")
    if scenario.rig == STEREO_HEAD:
        raise InputError("the stereo head cannot be served; use --rig ptz or ptz-pair")
    switches = quirks.named(quirk_names, protocol) | ({quirks.CHEAP} if cheap else set())
    if "other-port" in switches:
        if scenario.rig != "ptz":
            raise InputError("one host has one camera without a port; use --rig ptz")
        port = port or TAPO_PORT
    simulation = Simulation(scenario, gimbal.CHEAP if cheap else None)
    for event in scenario.events_of(1):
        simulation.apply(event, event.at_s)
    with serve(
        simulation.rig,
        Emulation(protocol, Login(scheme, os.environ.get(PASSWORD_ENV, "")), switches, framing, port),
    ) as served:
        print(served.rig_file, flush=True)
        progress_console.print(
            f"Serving the simulated rig {scenario.rig} (seed {scenario.seed}) on {HOST}. Ctrl-C stops it."
        )
        while True:
            time.sleep(3600)
