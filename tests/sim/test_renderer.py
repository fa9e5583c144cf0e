import math

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose

from activevision.errors import InputError
from activevision.geometry.frames import Mount
from activevision.geometry.lens import Lens
from activevision.geometry.view import View
from activevision.sim.mesh import Material
from activevision.sim.mesh_files import load_model
from activevision.sim.objects.shapes import box
from activevision.sim.render.renderer import Renderer
from activevision.sim.scene import Light, Scene, Thing

LENS, EYE_M = Lens(320, 240, 1.0), np.array([0.0, 0, 1])
VIEW = View.of(LENS, Mount(EYE_M), 0, -0.4)
CHEQUER = np.kron([[0, 255], [255, 0]], np.ones((32, 32))).astype(np.uint8)[..., None].repeat(3, 2)


def floor(material, tile_m=1.0):
    """It passes under the camera, so its triangles cross the camera's plane."""
    return Thing(
        "floor", "room", box([200, 200, 1], material, tile_m), np.array([0, 0, -1.0]), casts_shadow=False
    )


def at(picture, point_m):
    x, y = np.rint(VIEW.project(point_m)).astype(int)
    return picture[y, x]


def test_depth_and_labels_are_true():
    cube = Thing("cube", "cube", box([0.2] * 3, Material()), np.array([2.0, 0, 0]))
    truth = Renderer(Scene((floor(Material()), cube))).truth(VIEW)
    assert at(truth.labels, [1.9, 0, 0.1]) == 1 and at(truth.labels, [2, 0.5, 0]) == 0
    ray = VIEW.rays([40, 200])
    assert_allclose(truth.depth_m[200, 40], -1 / ray[2] * LENS.rays([40, 200])[2], rtol=1e-5)


def test_textures_keep_perspective_nearby_and_blend_far_away():
    scene = Scene((floor(Material(CHEQUER, gloss=0)),))
    picture = Renderer(scene).picture(VIEW)
    squares = [at(picture, [x, 0.25, 0])[0] > 128 for x in (1.25, 1.75, 2.25, 2.75, 3.25)]
    assert squares in ([True, False, True, False, True], [False, True, False, True, False])
    fine = Renderer(Scene((floor(Material(CHEQUER, gloss=0), 0.002),))).picture(VIEW)
    assert fine[60:].std() < 2


def test_shadows_fall_away_from_the_lamp_and_edges_are_smoothed():
    post = Thing("post", "post", box([0.3, 0.3, 0.5], Material(CHEQUER[:1, :1])), np.array([2.0, 0, 0]))
    picture = Renderer(Scene((floor(Material(gloss=0)), post), Light(towards=(0, 1, 1)))).picture(VIEW)
    assert at(picture, [2, -0.45, 0])[0] < 0.8 * at(picture, [2, 0.45, 0])[0]
    assert ((picture > 70) & (picture < 150)).any()


def test_a_glossy_surface_shows_the_lamp():
    lamp = Light(towards=(math.cos(0.4), 0, math.sin(0.4)), ambient=0.1)
    grey = np.full((1, 1, 3), 80, np.uint8)
    matt, glossy = (
        Renderer(Scene((floor(Material(grey, g)),), lamp)).picture(VIEW)[120, 160, 0] for g in (0, 0.9)
    )
    assert glossy > matt + 60


@pytest.mark.parametrize("suffix", ["glb", "OBJ", "ply"])
def test_mesh_files_load_with_their_colour_axis_and_scale(tmp_path, suffix):
    mesh = trimesh.creation.box([300, 100, 20])
    mesh.visual.vertex_colors = [255, 0, 0, 255]
    mesh.export(tmp_path / f"a b.{suffix}", file_type=suffix.lower())
    model = load_model(tmp_path / f"a b.{suffix}", "y", 0.3)
    assert_allclose(model.bounds_m, [[-0.15, -0.01, 0], [0.15, 0.01, 0.1]], atol=1e-6)
    blue, _, red = at(
        Renderer(Scene((Thing("", "", model, np.array([2.0, 0, 0])),))).picture(VIEW), [1.85, 0, 0.05]
    )
    assert red > blue + 60


@pytest.mark.parametrize("name", ["broken.glb", "broken.obj", "broken.ply", "broken.txt"])
def test_a_broken_mesh_is_refused_by_name(tmp_path, name):
    (tmp_path / name).write_text("nonsense")
    with pytest.raises(InputError, match=name):
        load_model(tmp_path / name)


def test_an_untextured_stl_in_millimetres_needs_its_length(tmp_path):
    trimesh.creation.box([300, 100, 20]).export(tmp_path / "part.STL", file_type="stl")
    with pytest.raises(InputError, match="length_m"):
        load_model(tmp_path / "part.STL")
    assert_allclose(load_model(tmp_path / "part.STL", length_m=0.3).size_m, [0.3, 0.1, 0.02])


def test_a_small_file_that_repeats_a_mesh_past_the_limit_is_refused(tmp_path):
    scene = trimesh.Scene({"ball": trimesh.creation.icosphere(5)})
    for index in range(300):
        scene.graph.update(f"copy {index}", geometry="ball")
    scene.export(tmp_path / "many.glb")
    with pytest.raises(InputError, match="decimate"):
        load_model(tmp_path / "many.glb")


@pytest.mark.parametrize(
    ("suffix", "up", "height_m"),
    [("glb", None, 0.3), ("GLB", "z", 0.1), ("obj", None, 0.1), ("obj", "y", 0.3)],
)
def test_gltf_is_y_up_and_other_formats_z_up_unless_told(tmp_path, suffix, up, height_m):
    trimesh.creation.box([0.2, 0.3, 0.1]).export(path := tmp_path / f"box.{suffix}")
    assert load_model(path, up).size_m[2] == pytest.approx(height_m)
