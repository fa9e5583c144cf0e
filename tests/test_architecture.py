import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BASE = {"archives", "arrays", "defaults", "errors", "kernels", "storage"}
ALLOWED = {
    "activevision/geometry": set(),
    "activevision/vision": {"geometry"},
    "activevision/recognition": {"geometry", "vision"},
    "activevision/memory": {"geometry", "vision", "recognition"},
    "activevision/planning": {"geometry", "vision", "recognition", "memory"},
    "activevision/runtime": {"geometry", "vision", "recognition"},
    "behaviours": {"geometry", "vision", "recognition", "memory", "planning", "runtime"},
    "hardware": {"geometry", "vision", "runtime"},
    "sim": {"geometry", "vision", "runtime", "hardware"},
}


def imports(folder):
    nodes = [
        node for path in (ROOT / folder).rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))
    ]
    plain = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    return plain | {
        f"{n.module}.{alias.name}" for n in nodes if isinstance(n, ast.ImportFrom) for alias in n.names
    }


@pytest.mark.parametrize("folder", ALLOWED)
def test_imports_point_one_way_so_perception_cannot_reach_the_simulator(folder):
    ours = {name.split(".")[1] for name in imports(folder) if name.startswith("activevision.")}
    assert ours <= ALLOWED[folder] | BASE | {Path(folder).name}


@pytest.mark.parametrize("folder", ["geometry", "vision", "recognition", "memory", "planning"])
def test_the_maths_knows_no_clock(folder):
    assert not {name.split(".")[0] for name in imports(f"activevision/{folder}")} & {"trio", "time"}


def test_help_imports_nothing_heavy():
    code = "import sys, activevision.app.cli; print({'numpy', 'trio', 'pydantic', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
