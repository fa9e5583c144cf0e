"""Self-calibration of mis-mounted pairs whose lenses and axes are unknown."""

import math
from dataclasses import replace

import numpy as np
import trio
from numpy.random import Generator

from activevision.arrays import Array
from activevision.bench.settings import Figures, Settings
from activevision.geometry.camera import CameraSpec
from activevision.geometry.frames import Mount, Pose, angle_between, direction, rotation
from activevision.geometry.lens import magnification, magnified
from activevision.geometry.triangulation import triangulate
from activevision.hardware.address import Address
from activevision.hardware.calibration.model import Calibration
from activevision.hardware.calibration.rig import calibrate_rig
from activevision.hardware.driver import Axes, Facts
from activevision.hardware.unit import CameraSettings, Unit
from activevision.runtime import clock
from activevision.sim.gimbal import Gimbal, Hardware
from activevision.sim.mechanism import Mechanism, SimulatedDriver
from activevision.sim.rigs import REACH
from activevision.sim.sites import EYE_M, REGION
from activevision.sim.workshop import workshop
from activevision.sim.world import World

RANGE_M, POINTS = 4.0, 40


def odd_camera(rng: Generator, world: World, position_m: Array) -> Mechanism:
    widest_rad, most = math.radians(rng.uniform(42, 68)), rng.uniform(8, 20)
    mount = Mount(position_m, rotation(*np.radians(rng.uniform(-1, 1, 3) * [15, 5, 5])))
    spec = CameraSpec(
        "", 640, 480, widest_rad, magnified(widest_rad, most), REACH, mount, rng.uniform(-0.2, 0.02)
    )
    hardware = Hardware(speed_deg_s=rng.uniform(40, 120), video_delay_s=rng.uniform(0.1, 0.5), frame_hz=10)
    start = Pose(math.radians(rng.uniform(-8, 8)), math.radians(rng.uniform(-30, -20)), widest_rad)
    # From linear in magnification, as AXIS's are, to linear in its logarithm, about as Sony's are.
    zooms, bend = np.linspace(0, 1, 120), rng.uniform(0.01, 1)
    shares = (1 + zooms * (most**bend - 1)) ** (1 / bend) - 1
    signs, scales = rng.choice([-1, 1], 2), np.exp(rng.uniform(-0.4, 0.4, 2))
    return Mechanism(
        Gimbal(spec, hardware, world.scenery_at, start, (int(rng.integers(2**32)),)),
        list(zip(zooms, shares / (most - 1), strict=True)),
        pan_scale=signs[0] * scales[0],
        tilt_scale=signs[1] * scales[1],
        tilt_offset_deg=rng.uniform(-10, 10),
    )


def _errors(mechanisms: list[Mechanism], found: list[Calibration], rng: Generator) -> list[float]:
    """The worst over both cameras' zooms; then the 95th percentile over points of the search region."""
    zooms = [
        (m.wiring, c, zoom)
        for m, c in zip(mechanisms, found, strict=True)
        for zoom in np.linspace(0, c.zooms[-1], 30)
    ]
    hfov_error = max(
        abs(c.pose(Axes(0, 0, z)).hfov_rad / true.pose(Axes(0, 0, z)).hfov_rad - 1) for true, c, z in zooms
    )
    mounts = [mechanisms[0].gimbal.spec.mount, found[1].mount]
    points_m = EYE_M + RANGE_M * direction(
        rng.uniform(*REGION.pan_rad, POINTS), rng.uniform(*REGION.tilt_rad, POINTS)
    )
    pointing_rad, ranges = [], []
    for point_m in points_m:
        rays = []
        for mechanism, calibration, mount in zip(mechanisms, found, mounts, strict=True):
            true_mount = mechanism.gimbal.spec.mount
            angles = true_mount.aim(point_m - true_mount.position_m)
            told = calibration.pose(mechanism.wiring.axes(Pose(*angles, 0.5)))
            pointing_rad.append(angle_between(direction(*angles), direction(told.pan_rad, told.tilt_rad)))
            rays.append((mount or true_mount).ray(told.pan_rad, told.tilt_rad))
        placed_m = triangulate([EYE_M, mounts[1].position_m], rays)[0] if mounts[1] else EYE_M
        ranges.append(abs(math.dist(placed_m, EYE_M) / RANGE_M - 1))
    used = min(
        magnification(*c.hfov_rad) / magnification(*m.wiring.hfov_rad)
        for m, c in zip(mechanisms, found, strict=True)
    )
    return [hfov_error, math.degrees(np.percentile(pointing_rad, 95)), float(np.percentile(ranges, 95)), used]


def trial(settings: Settings, seed: int) -> list[float]:
    rng = np.random.default_rng(seed)
    world = World(workshop(rng, settings.stock, []))
    second_m = EYE_M + rng.uniform([-0.15, -1.3, -0.15], [0.15, -0.7, 0.15])
    mechanisms = [odd_camera(rng, world, position_m) for position_m in (EYE_M, second_m)]

    async def main(compute: clock.Compute) -> tuple[list[Calibration], float]:
        units = []
        for index, mechanism in enumerate(mechanisms):
            driver = SimulatedDriver(
                mechanism, Facts(("absolute",), mechanism.pan_deg, mechanism.tilt_deg, true_degrees=False)
            )
            camera = CameraSettings(str(index), Address("", ""))
            # The first camera's mount only defines the world, in which the errors are measured.
            units.append(
                await Unit.of(
                    replace(camera, mount=mechanism.gimbal.spec.mount) if index == 0 else camera,
                    driver,
                    driver,
                    compute,
                )
            )
        calibration = await calibrate_rig(units, [0, math.dist(EYE_M, second_m)])
        return list(calibration.cameras.values()), trio.current_time()

    found, duration_s = clock.run(main, seed)
    return [*_errors(mechanisms, found, rng), duration_s]


def run(settings: Settings) -> Figures:
    trials = np.array(settings.across_cores(trial, settings.room_seeds(20), "Rigs"))
    hfov, pointing, ranges, _, durations = np.percentile(trials, 95, axis=0).tolist()
    return {
        "rigs": len(trials),
        "hfov_error": hfov,
        "pointing_error_deg": pointing,
        "range_error": ranges,
        "duration_s": durations,
        "zoom_measured": float(np.median(trials[:, 3])),
    }
