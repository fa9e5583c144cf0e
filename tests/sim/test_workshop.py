import numpy as np
import pytest

from activevision.bench.rooms import hammer_room
from activevision.sim.objects.catalogue import KINDS, make
from activevision.sim.stock import Stock
from activevision.sim.workshop import HAMMER_PX, length_px


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_varies_and_is_of_a_handy_size(kind, rng):
    models = [make(kind, rng) for _ in range(8)]
    assert len({model.size_m.tobytes() for model in models}) == 8
    for model in models:
        assert 0.04 < model.size_m.max() < 0.8 and abs(model.bounds_m[0, 2]) < 1e-9
        assert all(np.isfinite(mesh.normals).all() for mesh in model.meshes)


def test_a_seed_makes_one_room_with_hammers_of_the_stated_size():
    first, again, other = ([length_px(h) for h in hammer_room(Stock(), seed, 3)[1]] for seed in (1, 1, 2))
    assert first == again != other
    assert len(first) == 3 and all(HAMMER_PX[0] <= length <= HAMMER_PX[1] for length in first + other)


def test_the_splits_share_no_hammer(data):
    splits = [set(Stock(data, split).hammers()) for split in ("training", "tuning", "test")]
    assert [len(split) for split in splits] == [8, 2, 5] and len(set.union(*splits)) == 15
