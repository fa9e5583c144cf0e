from dataclasses import replace

import numpy as np
import pytest

from activevision.errors import InputError
from activevision.recognition.boosted.detector import BoostedDetector
from activevision.recognition.boosted.model import BoostedModel
from activevision.recognition.boosted.verifier import CLOSE_CROP, FEATURES
from activevision.recognition.boosted.windows import Pyramid
from activevision.sim.objects.catalogue import make
from activevision.sim.studio import shoot


def crop_of(kind, rng):
    bgra, axis_rad, size_px = shoot(make(kind, rng), False, rng)
    bgr = (bgra[..., :3] + (1 - bgra[..., 3:] / 255) * 170).astype(np.uint8)
    bgr = np.pad(bgr, ((60, 60), (60, 60), (0, 0)), constant_values=170)
    window = [bgr.shape[1] / 2, len(bgr) / 2, min(np.hypot(*bgra.shape[:2]), size_px), axis_rad]
    return Pyramid(bgr).crops(np.array([window]), CLOSE_CROP)[0]


def test_it_parts_hammers_from_ladles_and_brushes(hammer_detector, rng):
    hammers, others = (
        hammer_detector.model.verifier.log_odds(np.array([crop_of(kind, rng) for kind in kinds]))
        for kinds in (["hammer"] * 8, ["spoon", "broom", "spatula", "roller"] * 2)
    )
    assert np.median(hammers) > 2 and (hammers[:, None] > others).mean() > 0.95


def test_a_released_detector_has_none_and_still_detects(stored, table):
    model = BoostedModel.load(stored / "detector-1.npz")
    best = BoostedDetector("hammer", model).detect(table(rig="ptz").rig.gimbals[0].picture(1)())[0]
    assert not model.verifier and best.cues is None and best.probability > 0.5


def test_a_damaged_one_is_refused(hammer_detector, tmp_path):
    model = hammer_detector.model
    replace(model, verifier=replace(model.verifier, codes=model.verifier.codes[:9])).save(tmp_path / "d.npz")
    with pytest.raises(InputError, match="not whole"):
        BoostedModel.load(tmp_path / "d.npz")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.xdist_group("neural")
def test_tuning_starts_from_the_published_model_and_learns(rng, tmp_path):
    transformers = pytest.importorskip("transformers", reason="needs the extra `neural`")
    import torch

    from activevision.recognition.neural import hub
    from activevision.recognition.training import verifier_tuning as tuning
    from activevision.recognition.training.chunks import Table

    try:
        model = transformers.AutoModel.from_pretrained(hub.folder(tuning.ORIGIN))
    except hub.Unavailable as refusal:
        pytest.skip(str(refusal))
    crops = np.array([crop_of(kind, rng) for kind in ["hammer", "scissors"] * 16])
    np.save(tmp_path / "t-features.npy", crops)
    np.save(tmp_path / "t-targets.npy", np.tile([1, -1], 16))
    verifier = tuning.tune_verifier([Table(tmp_path / "t")], lambda _: None)
    features, log_odds = verifier.features(crops), verifier.log_odds(crops)
    assert features.shape == (32, FEATURES) and log_odds[::2].mean() > log_odds[1::2].mean()
    rgb = (crops[..., ::-1] / 255 - tuning.IMAGE_MEAN) / tuning.IMAGE_SPREAD
    with torch.no_grad():
        theirs = model(pixel_values=torch.tensor(rgb).permute(0, 3, 1, 2).float()).pooler_output.numpy()
        ours = (
            torch.tensor(features[:, : FEATURES // 2]) * model.layernorm.weight + model.layernorm.bias
        ).numpy()
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.85
