import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from activevision.geometry.frames import Mount, direction, rotation
from activevision.geometry.lens import Lens
from activevision.geometry.region import Region
from activevision.geometry.triangulation import triangulate
from activevision.geometry.view import View

lenses = st.builds(
    Lens, st.just(640), st.sampled_from([360, 480]), st.floats(0.05, 1.1), st.floats(-0.3, 0.2)
)
points = st.tuples(st.floats(1, 9), st.floats(-5, 5), st.floats(-2, 2)).map(np.array)
angles = st.floats(-1.2, 1.2)


@given(lenses, st.floats(0, 639), st.floats(0, 359))
def test_a_pixel_survives_the_trip_through_its_ray(lens, x, y):
    assert_allclose(lens.project(lens.rays([x, y])), [x, y], atol=1e-6)


@given(lenses, points, angles, angles, angles)
def test_aiming_at_a_point_centres_it_on_any_mount(lens, point_m, yaw, pitch, roll):
    mount = Mount(np.array([0, 0.4, 2.5]), rotation(yaw, pitch, roll))
    view = View.of(lens, mount, *mount.aim(point_m - mount.position_m))
    assert_allclose(view.project(point_m), lens.centre_px, atol=1e-5)


def test_pan_is_to_the_right_and_tilt_upward():
    view = View.of(Lens(640, 480, 1.0), Mount(), 0, 0)
    x, y = view.project(direction(0.1, 0.1))
    assert x > 320 and y < 240
    assert direction(0.1, 0.1)[1] < 0 < direction(0.1, 0.1)[2]
    assert not view.sees([-1, 0, 0])


@given(points)
def test_rays_meet_at_their_point_and_reversed_ones_do_not(point_m):
    origins_m = [np.array([0, y, 2.5]) for y in (-0.45, 0.1, 0.45)]
    rays = [(point_m - origin) / np.linalg.norm(point_m - origin) for origin in origins_m]
    found_m, miss_rad = triangulate(origins_m, rays)
    assert_allclose(found_m, point_m, atol=1e-6)
    assert miss_rad < 1e-6
    assert triangulate(origins_m, [-ray for ray in rays])[1] > 1
    assert triangulate(origins_m, [rays[0]] * 3)[1] > 1


@given(
    st.floats(0.3, 0.9),
    st.sampled_from([360, 480]),
    st.floats(0, math.tau),
    st.floats(-1.57, 1.5),
    st.floats(0, 3),
)
def test_tiles_leave_no_gap(hfov_rad, height_px, pan_span, lowest, tilt_span):
    region = Region((-2.0, -2.0 + pan_span), (lowest, min(lowest + tilt_span, 1.57)))
    lens = Lens(640, height_px, hfov_rad)
    rays = direction(*np.meshgrid(np.linspace(*region.pan_rad, 60), np.linspace(*region.tilt_rad, 40)))
    assert np.any([View.of(lens, Mount(), *tile).sees(rays) for tile in region.tiles(lens)], axis=0).all()


def test_a_region_may_lie_across_the_back():
    region = Region((math.radians(150), math.radians(210)), (-1, 0))
    assert region.contains(math.radians(-170), -0.5)
    assert not region.contains(0, -0.5)
