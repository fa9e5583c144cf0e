"""Brings a point into both foveas, and segments what is there (section 5). Call these holding the gaze."""

import math

import numpy as np

from activevision.arrays import Array
from activevision.behaviours.saccade import move
from activevision.geometry.camera import CameraSpec
from activevision.geometry.frames import Pose, wrapped
from activevision.geometry.view import View
from activevision.runtime.stereo import Fixation, StereoEyes
from activevision.runtime.system import System
from activevision.vision.disparity import semi_global
from activevision.vision.fixation import WORKING_PX
from activevision.vision.pictures import reduced_grey
from activevision.vision.segmentation import Segment, segment

MOST_FRAMES = 8  # of vergence, before recognition goes ahead regardless
DEPTH_REACH_PX = 23  # each way from the fixated surface, in the reduced foveal picture
SEGMENTATION_COST_S = 0.03


def _pose_for(eyes: StereoEyes, neck: CameraSpec, point_m: Array) -> tuple[Pose, float]:
    """The neck's pose and the vergence that put a point in the middle of both foveas."""
    range_m = math.dist(point_m, neck.mount.position_m)
    goal_rad = eyes.spec.vergence_for(range_m) + eyes.foveal_bias_rad
    angles = np.array(neck.mount.aim(point_m - neck.mount.position_m))
    for _ in range(3):
        pose = Pose(angles[0], angles[1], neck.widest_rad)
        fovea = eyes.foveal_view(neck.view(pose), goal_rad * eyes.spec.verges, range_m)
        off_rad = np.subtract(
            neck.mount.aim(point_m - fovea.position_m), neck.mount.aim(fovea.world_from_camera[:, 2])
        )
        angles += [wrapped(off_rad[0]), off_rad[1]]
    return neck.reachable(pose), goal_rad


async def fixate(system: System, eyes: StereoEyes, point_m: Array) -> list[Fixation]:
    """A saccade with the vergence preset from the point's depth; then each step until the eyes settle."""
    system.saccades += 1
    neck = system.eyes[0]
    pose, vergence_rad = _pose_for(eyes, neck.spec, point_m)
    eyes.presets_rad.publish(vergence_rad)
    if eyes.spec.verges:
        await eyes.device.verge(vergence_rad)
    rested_at_s = await move(neck, pose)
    steps: list[Fixation] = []
    while len(steps) < MOST_FRAMES and not (steps and steps[-1].settled):
        step = await eyes.fixation.next()
        if step.frame.exposed_at_s >= rested_at_s:
            steps.append(step)
    depth = await eyes.depth.current()
    while depth.frame.exposed_at_s < rested_at_s:
        depth = await eyes.depth.next()
    if steps[-1].settled:
        eyes.learn_bias(steps[-1], depth)
    return steps


def foveal_view(eyes: StereoEyes, fixation: Fixation) -> View:
    return eyes.foveal_view(fixation.frame.neck, fixation.frame.vergence_rad, eyes.range_m(fixation.goal_rad))


def foveal_depth_m(eyes: StereoEyes, fixation: Fixation, disparity_px: Array) -> Array:
    """From the reduced foveal disparities; NaN where there are none."""
    lens = eyes.spec.foveal
    product = lens.focal_px * eyes.spec.baseline_m
    whole_px = product / eyes.range_m(fixation.goal_rad) + disparity_px * lens.width_px / WORKING_PX
    return product / np.where(whole_px > 1, whole_px, np.nan)


def segmented(eyes: StereoEyes, fixation: Fixation, size_m: float) -> tuple[Array, Segment | None]:
    """The foveal disparities, and the object in the middle."""
    frame, lens = fixation.frame, eyes.spec.foveal
    scale, centre_px = WORKING_PX / lens.width_px, (fixation.goal_rad - frame.vergence_rad) * lens.focal_px
    left, right = (reduced_grey(bgr, WORKING_PX) for bgr in frame.pictures)
    disparity_px = semi_global(
        left, fixation.lines.aligned(right, scale, centre_px), -DEPTH_REACH_PX, DEPTH_REACH_PX, 5
    )
    depth_m = foveal_depth_m(eyes, fixation, disparity_px)
    up = foveal_view(eyes, fixation).world_from_camera[2]
    return disparity_px, segment(frame.pictures[0], depth_m, lens, lens.centre_px, size_m, up)
