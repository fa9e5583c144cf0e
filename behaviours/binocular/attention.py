"""Where a target may be, from its 3D size and hue (section 4)."""

from contextlib import suppress
from functools import partial

import cv2

from activevision.behaviours.findings import Attended
from activevision.errors import DeviceError
from activevision.recognition.detection import Target
from activevision.runtime.channels import Latest
from activevision.runtime.clock import Compute
from activevision.runtime.stereo import Depth, StereoEyes
from activevision.vision.colour import back_projection
from activevision.vision.layers import blobs
from activevision.vision.pictures import shrunk
from activevision.vision.saliency import MAP_PX, hue_match
from activevision.vision.supports import standing

COST_S = 0.015
LEAST_WEIGHT = 0.03  # a thing of the right size draws the eye a little, whatever its colour


def attended(depth: Depth, target: Target) -> Attended:
    bgr, size = depth.map.bgr, depth.map.disparity_px.shape[::-1]
    small = shrunk(bgr, MAP_PX)
    size_px = target.blob_m / depth.map.usual_depth_m * depth.map.view.lens.focal_px * len(small) / size[1]
    hue = cv2.resize(hue_match(small, target.hues, min(max(size_px / 6, 0.5), 4)), size)
    weights = hue**3
    if target.colours is not None:  # one particular object: its exact colours say more than its hues
        exact = cv2.resize(back_projection(bgr, target.colours), size, interpolation=cv2.INTER_AREA)
        weights = exact**2 * (0.7 + 0.3 * hue)
    weights = (LEAST_WEIGHT + weights) * standing(depth.map, target.size_m)
    return Attended(depth, hue, blobs(depth.map, weights, target.blob_m))


async def attend(eyes: StereoEyes, target: Target, compute: Compute, results: Latest[Attended]) -> None:
    """At the rate of the depth maps."""
    taken = eyes.depth.sequence
    while True:
        with suppress(DeviceError):  # whoever waits for a result will notice the silence
            depth, taken = await eyes.depth.after(taken), eyes.depth.sequence
            results.publish(await compute(partial(attended, depth, target), COST_S))
