"""Single objects photographed from random sides, as material for training."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from activevision.arrays import Array, Image
from activevision.geometry.frames import direction, rotation
from activevision.geometry.lens import Lens
from activevision.geometry.view import View
from activevision.sim.mesh import Material, Model
from activevision.sim.render.renderer import Packed, Renderer
from activevision.sim.scene import Light, Scene, Thing

SHOT_PX, ALL_ROUND_PX = 200, 320
GOLDEN_ANGLE_RAD = math.pi * (3 - math.sqrt(5))


def stands(model: Model) -> bool:
    """Whether it is tall enough to be known by its upright rather than by its long axis."""
    return bool(model.size_m[2] > 0.55 * model.size_m.max())


def laid_along_x(model: Model) -> Model:
    """Turned so that the long axis is x and the wider end is at +x, which makes a class's meshes agree."""
    (x, y), (along, across), angle_deg = cv2.minAreaRect(model.vertices_m[:, :2].astype(np.float32))
    if model.size_m[0] < 0.95 * max(along, across) or model.size_m[0] < model.size_m[1]:
        model = model.shifted([-x, -y, 0]).transformed(
            rotation(-math.radians(angle_deg + 90 * (along < across)))
        )
    model = model.at_rest()
    x_m, y_m, _ = model.vertices_m.T
    rear, front = (np.ptp(y_m[side * x_m >= 0.2 * model.size_m[0]]) for side in (-1, 1))
    return model if front >= rear else model.transformed(rotation(math.pi))


def varied(model: Model, rng: Generator) -> Model:
    """Stretched, refinished and perhaps repainted, so that a few meshes stand for their class."""
    gloss, metal = rng.uniform(0.05, 0.8), rng.choice([0, 0, rng.uniform(0.2, 0.8)])
    repaint, split_m = rng.random() < 0.6, rng.uniform(0.15, 0.3) * model.size_m[0]
    tints = (
        np.exp(rng.normal(0, 0.35, (2, 1)) + rng.normal(0, [[0.3], [0.06]], (2, 3)))
        if repaint
        else np.ones((2, 3))
    )
    meshes = []
    for mesh in model.meshes:
        material = Material(mesh.material.bgr, gloss, metal)
        vars(material)["mipmaps"] = mesh.material.mipmaps  # the same picture: do not build them again
        tint = tints[(mesh.vertices_m[:, 0] > split_m).astype(int)] * (1 if mesh.tint is None else mesh.tint)
        meshes.append(replace(mesh, material=material, tint=tint))
    return Model(tuple(meshes)).transformed(np.diag(np.exp(rng.normal(0, [0.04, 0.11, 0.12]))))


def shoot(model: Model, upright: bool, rng: Generator) -> tuple[Image, float, float]:
    """BGRA with premultiplied colours, the direction of the object's axis in it, and its size in pixels."""
    if upright:
        turn, elevation_rad = rotation(rng.uniform(0, math.tau)), math.radians(rng.uniform(3, 62))
    else:
        roll_rad = math.pi * rng.integers(2) + rng.normal(0, 0.35 if rng.random() < 0.25 else 0.05)
        turn, elevation_rad = (
            rotation(rng.uniform(0, math.tau), 0, roll_rad),
            math.radians(rng.choice([rng.uniform(18, 50), rng.uniform(35, 90)])),
        )
    radius_m = float(np.linalg.norm(model.size_m)) / 2
    range_m = radius_m * math.exp(rng.uniform(math.log(3), math.log(25)))
    thing = Thing("", "", model, -turn @ model.bounds_m.mean(0), turn)
    lens = Lens(SHOT_PX, SHOT_PX, 2 * math.asin(radius_m / range_m))
    view = View.looking_at(lens, direction(math.pi, elevation_rad) * range_m, np.zeros(3))
    light = Light.random(rng)
    renderer = Renderer(
        Scene((thing,), replace(light, direct=light.direct * rng.uniform(0.4, 1.4))), shadow_px=200
    )
    cover = cv2.resize(
        (renderer.truth(view, 2).labels == 0).astype(np.float32),
        (SHOT_PX, SHOT_PX),
        interpolation=cv2.INTER_AREA,
    )
    # The renderer mixes edges with black in linear light, which scales them by the root of their cover.
    bgra = np.dstack([renderer.picture(view) * np.sqrt(cover)[..., None], cover * 255]).astype(np.uint8)
    left, top, width, height = cv2.boundingRect(bgra[..., 3].copy())
    cropped = bgra[top : top + max(height, 1), left : left + max(width, 1)].copy()
    return cropped, *axis_in_picture(view, thing, upright)


def axis_in_picture(view: View, thing: Thing, upright: bool) -> tuple[float, float]:
    """The direction of a thing's axis, and how long its longest side would look facing the camera."""
    size_m = float(thing.model.size_m.max())
    tail, tip = view.project(
        thing.centre_m + np.outer([-0.1, 0.1], thing.world_from_model[:, 2 if upright else 0] * size_m)
    )
    depth_m = (thing.centre_m - view.position_m) @ view.world_from_camera[:, 2]
    return math.atan2(*(tip - tail)[::-1]), view.lens.focal_px * size_m / depth_m


def all_round(model: Model, count: int = 48) -> Iterator[tuple[Image, Array, float, Array]]:
    """From evenly spread sides in soft white light: picture, mask, metres a pixel, and the box's corners."""
    centre_m, radius_m = model.bounds_m.mean(0), float(np.linalg.norm(model.size_m)) / 2
    corners_m = np.array(list(itertools.product(*model.bounds_m.T)))
    range_m, packed = 10 * radius_m, Packed([model])
    lens = Lens(ALL_ROUND_PX, ALL_ROUND_PX, 2 * math.asin(radius_m / range_m))
    for index in range(count):
        towards = direction(index * GOLDEN_ANGLE_RAD, math.asin(1 - (2 * index + 1) / count))
        view = View.looking_at(lens, np.array([range_m, 0, 0]), np.zeros(3))
        # The object turns rather than the camera, so that every side is lit alike.
        turn = rotation(0, math.asin(towards[2])) @ rotation(-math.atan2(towards[1], towards[0]))
        thing = Thing("", "", model, -turn @ centre_m, turn)
        renderer = Renderer(Scene((thing,), Light((0.7, 0.2, 0.7), 0.5, 0.55)), packed, shadow_px=200)
        mask = cv2.erode((renderer.truth(view).labels == 0).astype(np.uint8), None) > 0
        if mask.any():
            yield (
                renderer.picture(view),
                mask,
                range_m / lens.focal_px,
                view.project((corners_m - centre_m) @ turn.T),
            )


def painted(model: Model, bgr: Array) -> Model:
    """In shades of one colour, with its pattern kept."""
    meshes = []
    for mesh in model.meshes:
        grey = mesh.material.bgr.mean(2, keepdims=True)
        shades = (0.75 + (grey - grey.mean()) / 160).clip(0.1, 1.2) * bgr
        meshes.append(
            replace(mesh, material=replace(mesh.material, bgr=shades.clip(0, 255).astype(np.uint8)))
        )
    return Model(tuple(meshes))
