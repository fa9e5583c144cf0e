"""Makes an exemplar from a mesh, from photographs, or from what a rig is shown."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import trio

from activevision.arrays import Image
from activevision.behaviours.binocular.fixation import SEGMENTATION_COST_S, fixate, segmented
from activevision.errors import InputError
from activevision.recognition.exemplar.model import Exemplar, ObjectView
from activevision.recognition.exemplar.outline import Outline
from activevision.recognition.exemplar.photos import photo_view, slanted
from activevision.recognition.exemplar.recogniser import USUAL_SIZE_M
from activevision.runtime.gaze import PRIORITY
from activevision.runtime.stereo import StereoEyes
from activevision.runtime.system import System
from activevision.sim.mesh import Model
from activevision.sim.studio import all_round
from activevision.vision.layers import blobs

SECONDS_A_VIEW = 2.0  # for the person to turn the object


def from_model(model: Model) -> Exemplar:
    return Exemplar([ObjectView.of(*shot) for shot in all_round(model)], float(model.size_m.max()))


def from_views(views: Sequence[ObjectView], size_m: float | None) -> Exemplar:
    """Without `size_m`, the size is the longest that the views measure, if they have a scale."""
    lengths_m = [Outline.of(view.mask).length_px * view.m_per_px for view in views]
    return Exemplar([side for view in views for side in slanted(view)], size_m or max(lengths_m))


def from_photos(photos: Iterable[Image], size_m: float | None) -> Exemplar:
    return from_views([photo_view(bgr) for bgr in photos], size_m)


async def shown_views(
    system: System, count: int, size_m: float | None, tell: Callable[[str], None]
) -> list[ObjectView]:
    """Of whatever is held in the middle of the first camera's view."""
    views = []
    async with system.gaze.lease(PRIORITY):
        for number in range(1, count + 1):
            await trio.sleep(SECONDS_A_VIEW)
            if system.stereo:
                view = await _fixated_view(system, system.stereo, size_m or 1.5 * USUAL_SIZE_M)
            else:
                frame = await system.eyes[0].frames.next()
                view = await system.compute(lambda frame=frame: photo_view(frame.bgr), 0.3)  # type: ignore[misc]
            views += [view] if view else []
            tell(
                f"View {number} of {count}{'' if view else ': nothing there'}."
                + " Turn it." * (number < count)
            )
    if not views:
        raise InputError("the rig saw no object; hold it in the middle of the view, 1 to 2 m away")
    return views


async def _fixated_view(system: System, eyes: StereoEyes, size_m: float) -> ObjectView | None:
    depth = (await eyes.depth.next()).map
    off_centre = np.linalg.norm(depth.view.lens.pixel_grid() / depth.view.lens.centre_px - 1, axis=2)
    weights = np.exp(-8 * off_centre**2).astype(np.float32)
    peaks = await system.compute(lambda: blobs(depth, weights, size_m / 2, 1), SEGMENTATION_COST_S)
    if not peaks:
        return None
    fixation = (await fixate(system, eyes, peaks[0].point_m))[-1]
    _, segment = await system.compute(lambda: segmented(eyes, fixation, size_m), SEGMENTATION_COST_S)
    if segment is None:
        return None
    m_per_px = math.hypot(*segment.centre_m) / eyes.spec.foveal.focal_px
    return await system.compute(
        lambda: ObjectView.of(fixation.frame.pictures[0], segment.mask, m_per_px), 0.05
    )
