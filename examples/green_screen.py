"""Render green-screen captures of built-in objects: python green_screen.py KIND FOLDER OBJECTS"""

import sys
from pathlib import Path

import numpy as np

from activevision.sim.green_screen import captures
from activevision.sim.objects.catalogue import make
from activevision.sim.studio import stands
from activevision.vision.pictures import jpeg

kind, folder, count = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
folder.mkdir(parents=True, exist_ok=True)
rng = np.random.default_rng(0)
for number in range(count):
    model = make(kind, rng)
    for view, (bgr, _) in enumerate(captures(model, stands(model), 16, rng)):
        (folder / f"{kind}-{number}-{view}.jpg").write_bytes(jpeg(bgr))
