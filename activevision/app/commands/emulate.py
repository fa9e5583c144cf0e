"""`activevision emulate`."""

import math
import os
import time
from pathlib import Path

from activevision.app.rig_file import PASSWORD_ENV
from activevision.app.rigs import simulated_rig
from activevision.app.terminal import progress_console
from activevision.errors import InputError
from activevision.sim.emulators.login import USER, Login, Scheme
from activevision.sim.emulators.vapix import HOST, serve_vapix
from activevision.sim.rigs import SimulatedRig


def rig_file_text(rig: SimulatedRig, ports: list[int], login: Login) -> str:
    """What an owner could write down. The lens's distortion and the video's delay are left unknown."""

    def degrees(*angles_rad: float) -> list[float]:
        return [round(math.degrees(angle_rad), 3) for angle_rad in angles_rad]

    lines = [
        "[search]",
        f"pan_deg = {degrees(*rig.region.pan_rad)}",
        f"tilt_deg = {degrees(*rig.region.tilt_rad)}",
    ]
    for gimbal, port in zip(rig.gimbals, ports, strict=True):
        spec = gimbal.spec
        lines += ["", "[[camera]]", f'name = "{spec.name}"', f'url = "vapix://{USER}@{HOST}:{port}"']
        lines += [f'password_env = "{PASSWORD_ENV}"'] if login.scheme != "none" else []
        lines += [
            f"position_m = {spec.mount.position_m.tolist()}",
            f"hfov_deg = {degrees(spec.widest_rad, spec.narrowest_rad)}",
        ]
    return "\n".join(lines)


def run(rig_name: str | None, scenario: Path | None, seed: int | None, port: int, scheme: Scheme) -> int:
    if scheme != "none" and not os.environ.get(PASSWORD_ENV):
        raise InputError(f"--login {scheme} needs a password; set {PASSWORD_ENV}")
    virtual, login = simulated_rig(rig_name, scenario, seed), Login(scheme, os.environ.get(PASSWORD_ENV, ""))
    simulation = virtual.simulation
    assert simulation
    for event in simulation.scenario.events_of(1):
        simulation.apply(event, event.at_s)
    with serve_vapix(virtual.rig.gimbals, login, port) as ports:
        print(rig_file_text(virtual.rig, ports, login), flush=True)
        progress_console.print(f"Serving {virtual.description} on {HOST}. Ctrl-C stops it.")
        while True:
            time.sleep(3600)
