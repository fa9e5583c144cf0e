"""`activevision doctor`, `calibrate` and `discover`."""

import json
import math
import os
from dataclasses import asdict
from functools import partial
from pathlib import Path
from urllib.parse import quote

import numpy as np
import trio

from activevision.app.output.terminal import progress_console
from activevision.app.rigs.choice import real_rig
from activevision.app.rigs.network import NetworkRig
from activevision.app.rigs.rig_file import PASSWORD_ENV
from activevision.errors import DeviceError, InputError
from activevision.geometry.frames import pan_tilt
from activevision.hardware import doctor as checks
from activevision.hardware.address import Address
from activevision.hardware.calibration.model import Calibration, RigCalibration
from activevision.hardware.identify import BARE_ADDRESS, USUAL_USERS, scheme_at
from activevision.hardware.onvif import discovery
from activevision.hardware.unit import CameraSettings, open_unit
from activevision.runtime import clock
from activevision.runtime.system import together


def _completed(given: str) -> str:
    """A bare address gets the scheme that answers there, and its maker's usual user."""
    if "://" in given or os.path.lexists(given) or not BARE_ADDRESS.fullmatch(given):
        return given
    scheme = scheme_at(Address.parse(f"onvif://{given}"))
    return f"{scheme}://{given if '@' in given else f'{USUAL_USERS[scheme]}@{given}'}"


def _rig_file(address: Address) -> str:
    """Without the password."""
    user = address.user and f"{quote(address.user, safe='')}@"
    url = f"{address.scheme}://{user}{address.host}{address.target}"
    password_env = f'password_env = "{PASSWORD_ENV}"\n' if address.password else ""
    return f"[[camera]]\nurl = {json.dumps(url, ensure_ascii=False)}\n{password_env}"


def doctor(given: str, json_output: bool, out: Path | None) -> int:
    """Exit status 3 if a camera cannot be used at all."""
    if out and os.path.lexists(out):
        raise InputError(f"{out} exists already; choose another --out, or remove it")
    rig = real_rig(given := _completed(given))
    writes = given.lower().startswith(tuple(f"{scheme}://" for scheme in USUAL_USERS))
    if out and not writes:
        raise InputError("--out writes a rig file for an ONVIF or VAPIX camera; give --rig its address")
    stored, rig_files = rig.stored(), []

    async def one(compute: clock.Compute, settings: CameraSettings) -> list[checks.Check]:
        try:
            async with open_unit(settings, compute) as unit:
                found = await checks.examine(unit, stored.get(settings.name) or unit.nominal())
                rig_files.append(_rig_file(unit.steering.driver.facts.address or settings.address))
                return found
        except* DeviceError as errors:
            failure = checks.Check("usable", False, str(clock.first_error(errors)))
        return [failure]

    progress_console.print(f"Moving {rig.description} a little, and watching the picture.")
    results = dict(
        zip(
            rig.file.names,
            clock.run(lambda compute: together(partial(one, compute), rig.cameras)),
            strict=True,
        )
    )
    if json_output:
        print(json.dumps({name: [asdict(check) for check in found] for name, found in results.items()}))
    for name, found in {} if json_output else results.items():
        print(
            name,
            *(f"  {'ok' if c.works else 'NO':<4}{c.name:<18}{c.detail}".rstrip() for c in found),
            sep="\n",
        )
    if writes and rig_files and out:
        with out.open("x", encoding="utf-8") as file:
            file.write(rig_files[0])
        progress_console.print(f"Wrote {out}. Use it with --rig, and the password in {PASSWORD_ENV}.")
    elif writes and rig_files and not json_output:
        print("", "This rig file works; --out FILE writes it.", "", rig_files[0], sep="\n", end="")
    return 3 if any(found[0].name == "usable" for found in results.values()) else 0


def _in_words(camera: Calibration, first: bool) -> list[str]:
    widest_deg, narrowest_deg = np.degrees(camera.hfov_rad)
    lines = [
        f"field of view {widest_deg:.1f}° to {narrowest_deg:.1f}°, distortion {camera.distortion:.3f}",
        f"pan x {camera.pan_scale:.3f}; tilt x {camera.tilt_scale:.3f},"
        f" {camera.tilt_offset_deg:+.1f}°; {camera.speed_deg_s:.0f}° a second",
        "video delay "
        + ("unknown" if camera.video_delay_s is None else f"at most {camera.video_delay_s:.2f} s"),
    ]
    if mount := camera.mount:
        pan_deg, tilt_deg = np.degrees(pan_tilt(mount.world_from_mount[:, 0]))
        lines.append(
            "at x {:.2f} m, y {:.2f} m, z {:.2f} m".format(*mount.position_m)
            + f", its base facing pan {pan_deg:.1f}°, tilt {tilt_deg:.1f}°"
        )
    elif not first:
        lines.append(
            "NOT placed: point it and the first camera at the same things, and give --baseline-m or"
            " both position_m"
        )
    return lines


def calibrate(rig: NetworkRig, baseline_m: float | None, json_output: bool) -> int:
    async def main(compute: clock.Compute) -> tuple[RigCalibration, float]:
        async with rig.units(compute) as units:
            started_s = trio.current_time()
            return await rig.calibrate(units, baseline_m), trio.current_time() - started_s

    progress_console.print(f"Calibrating {rig.description} from the scene; it takes about a minute.")
    calibration, duration_s = clock.run(main)
    if json_output:
        print(calibration.model_dump_json())
    for index, (name, camera) in enumerate({} if json_output else calibration.cameras.items()):
        print(name, *_in_words(camera, index == 0), sep="\n  ")
    progress_console.print(
        f"Saved {rig.calibration_path} after {math.ceil(duration_s)} s. Runs with this rig use it."
    )
    return 0


def discover(host: str | None, wait_s: float, json_output: bool) -> int:
    address = Address.parse(f"udp://{host}") if host else None
    where = (address.hostname, address.port or discovery.MULTICAST[1]) if address else discovery.MULTICAST
    try:
        found = discovery.discover(where, wait_s)
    except OSError as error:
        raise DeviceError(
            f"cannot send the probe ({error.strerror}); check the network, and --host"
        ) from error
    if json_output:
        print(json.dumps([{"url": url, "name": name} for url, name in found.items()]))
    else:
        print("\n".join(f"{url}  {name}" for url, name in found.items()) or "No ONVIF camera answered.")
    return 0 if found else 1
