"""glTF, OBJ, PLY and STL files as models."""

import math
from pathlib import Path
from typing import Any, Literal

import numpy as np

from activevision.errors import InputError
from activevision.geometry.frames import rotation
from activevision.sim.mesh import Material, Mesh, Model, vertex_normals

GLTF_SUFFIXES = (".glb", ".gltf")
MESH_SUFFIXES = (*GLTF_SUFFIXES, ".obj", ".ply", ".stl")
MOST_TRIANGLES, MOST_BYTES = 5_000_000, 500_000_000
LARGEST_M, LARGEST_SCENERY_M = 5.0, 20.0  # anything longer is in other units
Up = Literal["y", "z"]


def load_model(
    path: Path, up: Up | None = None, length_m: float | None = None, largest_m: float = LARGEST_SCENERY_M
) -> Model:
    """Read a mesh file and set it at rest. `length_m` rescales its longest side; else it is in metres.

    Without `up`, glTF is y-up as its specification says. The other formats name no axis, and are z-up.
    """
    if path.suffix.lower() not in MESH_SUFFIXES:
        raise InputError(f"{path} is not a mesh file; use one of {', '.join(MESH_SUFFIXES)}")
    if not path.is_file():
        raise InputError(f"there is no mesh file {path}; check the path")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is over {MOST_BYTES // 10**6} MB; decimate it")
    try:
        model = Model(_meshes(path))
    except (InputError, MemoryError):
        raise
    except Exception as error:  # the parsers raise whatever they trip over
        raise InputError(f"cannot read {path} ({error}); export it again as glTF, OBJ or PLY") from error
    if not model.meshes or not np.isfinite(model.vertices_m).all() or model.size_m.max() == 0:
        raise InputError(f"{path} holds no usable triangles; export it again as a surface mesh")
    if not length_m and model.size_m.max() > largest_m:
        raise InputError(
            f"{path} is {model.size_m.max():.0f} units long, so it is not in metres;"
            " give its true length with --length-m, or length_m in a scenario"
        )
    scale = length_m / model.size_m.max() if length_m else 1.0
    up = up or ("y" if path.suffix.lower() in GLTF_SUFFIXES else "z")
    return model.transformed(scale * rotation(roll_rad=math.pi / 2 if up == "y" else 0)).at_rest()


def _meshes(path: Path) -> tuple[Mesh, ...]:
    import trimesh  # takes half a second, and the built-in scenes do without it

    scene = trimesh.load_scene(path, file_type=path.suffix.lower()[1:], process=False)
    # Counted before they are copied: a small file may place one mesh many times.
    placed = (scene.geometry[scene.graph[node][1]] for node in scene.graph.nodes_geometry)
    if (triangles := sum(len(getattr(part, "faces", ())) for part in placed)) > MOST_TRIANGLES:
        raise InputError(f"{path} has {triangles:,} triangles; decimate it to {MOST_TRIANGLES:,} or fewer")
    return tuple(_mesh(part) for part in scene.dump() if len(getattr(part, "faces", ())))


def _mesh(part: Any) -> Mesh:
    vertices_m, faces = np.asarray(part.vertices), np.asarray(part.faces)
    normals, no_uv = vertex_normals(vertices_m, faces), np.zeros((len(vertices_m), 2))
    if part.visual.kind != "texture":
        return Mesh(vertices_m, faces, normals, no_uv, Material(), part.visual.vertex_colors[:, 2::-1] / 255)
    material = part.visual.material
    picture = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
    if picture is None or part.visual.uv is None:
        return Mesh(
            vertices_m, faces, normals, no_uv, Material(np.array([[material.main_color[2::-1]]], np.uint8))
        )
    bgr = np.ascontiguousarray(np.asarray(picture.convert("RGB"))[..., ::-1])
    return Mesh(vertices_m, faces, normals, part.visual.uv * [1, -1] + [0, 1], Material(bgr))
