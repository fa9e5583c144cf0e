"""glTF, OBJ and PLY files as models."""

import math
from pathlib import Path
from typing import Any, Literal

import numpy as np

from activevision.errors import InputError
from activevision.geometry.frames import rotation
from activevision.sim.mesh import Material, Mesh, Model, vertex_normals

MESH_SUFFIXES = (".glb", ".gltf", ".obj", ".ply")
MOST_TRIANGLES = 5_000_000
Up = Literal["y", "z"]


def load_model(path: Path, up: Up = "z", length_m: float | None = None) -> Model:
    """Read a mesh file and set it at rest. `length_m` rescales its longest side; else it is in metres."""
    import trimesh  # takes half a second, and the built-in scenes do without it

    if path.suffix.lower() not in MESH_SUFFIXES:
        raise InputError(f"{path} is not a mesh file; use one of {', '.join(MESH_SUFFIXES)}")
    if not path.is_file():
        raise InputError(f"there is no mesh file {path}; check the path")
    try:
        parts = trimesh.load_scene(path, file_type=path.suffix.lower()[1:], process=False).dump()
        meshes = tuple(_mesh(part) for part in parts if len(getattr(part, "faces", ())))
    except Exception as error:  # the parsers raise whatever they trip over
        raise InputError(f"cannot read {path} ({error}); export it again as glTF, OBJ or PLY") from error
    triangles = sum(len(mesh.faces) for mesh in meshes)
    model = Model(meshes)
    if not triangles or not np.isfinite(model.vertices_m).all() or model.size_m.max() == 0:
        raise InputError(f"{path} holds no usable triangles; export it again as a surface mesh")
    if triangles > MOST_TRIANGLES:
        raise InputError(f"{path} has {triangles:,} triangles; decimate it to {MOST_TRIANGLES:,} or fewer")
    scale = length_m / model.size_m.max() if length_m else 1.0
    return model.transformed(scale * rotation(roll_rad=math.pi / 2 if up == "y" else 0)).at_rest()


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
