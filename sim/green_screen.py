"""Simulated green-screen captures, as a user would take them for `activevision train`."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from activevision.arrays import Image
from activevision.geometry.frames import direction
from activevision.geometry.lens import Lens
from activevision.geometry.view import View
from activevision.sim.mesh import Material, Model
from activevision.sim.objects.shapes import box
from activevision.sim.render.renderer import Renderer
from activevision.sim.scene import Light, Scene, Thing
from activevision.sim.sensor import photograph
from activevision.sim.studio import axis_in_picture
from activevision.vision.marker import CARD_M, marker_card

SCREEN = Material(np.array([[[70, 175, 60]]], np.uint8), gloss=0.0)
PHONE = Lens(960, 720, math.radians(50))


def captures(model: Model, upright: bool, count: int, rng: Generator) -> Iterator[tuple[Image, float]]:
    """Each picture, and the true direction of the object's axis in it."""
    thing = Thing("object", "", model)
    # Far enough aside that neither hides the other.
    card_m = np.array([0, model.size_m[1] / 2 + 1.8 * model.size_m[2] + 0.75 * CARD_M, 0])
    card = Thing("card", "", box([CARD_M, CARD_M, 0.0005], Material(marker_card(4000), gloss=0.0)), card_m)
    screen = Thing("screen", "", box([4, 4, 0.01], SCREEN), np.array([0, 0, -0.01]), casts_shadow=False)
    for _ in range(count):
        renderer = Renderer(Scene((thing, card, screen), Light.random(rng)), shadow_px=512)
        towards = direction(rng.uniform(0, math.tau), math.radians(rng.uniform(30, 60)))
        view = View.looking_at(
            PHONE, card_m / 2 + towards * 1.9 * (model.size_m.max() + card_m[1]), card_m / 2
        )
        yield (
            photograph(renderer.picture, view, np.zeros(2), 1.5, rng),
            axis_in_picture(view, thing, upright)[0],
        )
