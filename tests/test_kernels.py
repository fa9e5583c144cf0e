import os
import subprocess
import sys

import pytest

PROGRAM = (
    "from activevision.kernels import kernel\n@kernel\ndef twice(x):\n    return 2 * x\nprint(twice(21))"
)


@pytest.mark.parametrize(("mode", "cached"), [(0o700, True), (0o777, False)])
def test_a_read_only_install_and_home_cache_in_a_private_folder_or_not_at_all(tmp_path, mode, cached):
    (tmp_path / "program.py").write_text(PROGRAM)
    (blocked := tmp_path / "__pycache__").touch()  # a file in a folder's place stops even root
    (folder := tmp_path / f"activevision-{os.getuid()}").mkdir()
    folder.chmod(mode)
    variables = {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked), "TMPDIR": str(tmp_path)}
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"} | variables
    assert subprocess.check_output([sys.executable, tmp_path / "program.py"], env=environment) == b"42\n"
    assert any(folder.rglob("*.nbi")) == cached
