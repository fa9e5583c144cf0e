import math

import cv2
import numpy as np
import PIL.Image
import pytest

from activevision.errors import InputError
from activevision.geometry.frames import Mount, angle_between
from activevision.geometry.lens import Lens
from activevision.geometry.view import View
from activevision.sim.sites import EYE_M, WIDE
from activevision.vision.pictures import files_in, read_picture, read_reduced
from activevision.vision.registration import pointing_error
from activevision.vision.saliency import hue_histogram, peaks, saliency


@pytest.mark.parametrize(("wanted", "x"), [((30, 30, 220), 120), ((220, 60, 30), 320), ((20, 20, 20), 520)])
def test_the_blob_of_the_wanted_colour_is_the_highest_peak(wanted, x):
    bgr = np.full((480, 640, 3), (120, 180, 130), np.uint8)
    for colour, centre_x in (((30, 30, 220), 120), ((220, 60, 30), 320), ((20, 20, 20), 520)):
        cv2.circle(bgr, (centre_x, 200), 25, colour, -1)
    ((pixel, _),) = peaks(saliency(bgr, hue_histogram(np.uint8([wanted])), 50), 640, 1)
    assert math.dist(pixel, (x, 200)) < 6


def test_registration_measures_a_pointing_error(table):
    scenery, mount, close = table(clutter=30).world.scenery_at(0), Mount(EYE_M), Lens(640, 480, 0.2)
    wide, believed, true = (
        View.of(WIDE, mount, 0, -0.5),
        View.of(close, mount, 0.05, -0.53),
        View.of(close, mount, 0.08, -0.51),
    )
    error = pointing_error(scenery(wide), wide, scenery(true), believed)
    ray = mount.ray(0.05, -0.53)
    assert angle_between(ray + error, believed.rays(true.project(EYE_M + ray))) < math.radians(0.2)


def test_pictures_read_alike_however_they_were_saved(tmp_path, rng):
    grey = rng.integers(256, size=(20, 30), dtype=np.uint8)
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(np.rot90(grey)).save(tmp_path / "turned.PNG", exif=exif)
    PIL.Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    PIL.Image.fromarray(grey).convert("RGBA").save(tmp_path / "größe 1.tif")
    (tmp_path / "._deep.png").write_bytes(b"a resource fork")
    paths = files_in([tmp_path], (".png", ".tif"))
    assert len(paths) == 3
    for path in paths:
        assert (read_picture(path) == grey[..., None]).all()


def test_a_large_photo_is_read_reduced_and_upright(tmp_path):
    picture, exif = PIL.Image.new("RGB", (4000, 3000)), PIL.Image.Exif()
    picture.paste("red", (0, 0, 400, 3000))
    exif[0x0112] = 6
    picture.save(tmp_path / "IMG_1.JPG", exif=exif)
    bgr, scale = read_reduced(tmp_path / "IMG_1.JPG", 800)
    assert bgr.shape == (800, 600, 3) and scale == 5 and bgr[75, :, 2].min() > 240 > 15 > bgr[85, :, 2].max()


def test_what_is_not_a_picture_is_refused_by_name(tmp_path):
    (tmp_path / "page.jpg").write_text("<html>")
    with pytest.raises(InputError, match=r"page\.jpg"):
        read_picture(tmp_path / "page.jpg")
