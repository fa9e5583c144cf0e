from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from activevision.recognition.boosted.network import OFFSETS, OUTPUTS, WHOLE
from activevision.recognition.training.chunks import Table
from activevision.recognition.training.gentle_boost import boost, fit
from activevision.recognition.training.regression import fit_logistic


def stored(stem, features, targets):
    np.save(f"{stem}-features.npy", features)
    np.save(f"{stem}-targets.npy", targets)
    return Table(stem)


def test_leaves_are_weighted_means_of_the_labels_as_in_gentleboost(rng):
    features = rng.integers(256, size=(3000, 6), dtype=np.uint8)
    labels = np.where(features[:, 0] + rng.normal(0, 80, 3000) > features[:, 1], 1, -1)
    forest = fit(features, labels, np.ones(3000), 2, 1.0)
    margins = np.zeros(3000)
    for tree in range(2):
        outputs = type(forest)(*(part[tree : tree + 1] for part in vars(forest).values())).scores(features)
        for leaf in np.unique(outputs):
            rows = outputs == leaf
            assert leaf == pytest.approx(
                np.average(labels[rows], weights=np.exp(-labels * margins)[rows]), abs=1e-4
            )
        margins += outputs


def test_boosting_from_samples_of_chunks_learns_an_interaction(tmp_path, rng):
    features = rng.integers(256, size=(90_000, 20), dtype=np.uint8)
    labels = np.where(features[:, 3].astype(int) + features[:, 7] > 2 * features[:, 11].astype(int), 1, -1)
    tables = [
        stored(tmp_path / str(i), np.asfortranarray(features[i:80_000:20]), labels[i:80_000:20])
        for i in range(20)
    ]
    with ThreadPoolExecutor(1) as executor:
        forest = boost(tables, 96, 0.5, executor)
    assert np.mean(np.sign(forest.scores(features[80_000:])) == labels[80_000:]) > 0.96


def test_platt_scaling_recovers_the_true_odds(rng):
    scores = rng.normal(0, 2, 20_000)
    true = rng.random(20_000) < expit(0.7 * scores - 2)
    assert_allclose(fit_logistic(np.column_stack([scores, np.ones(20_000)]), true), [0.7, -2], atol=0.06)


def test_a_network_trained_in_torch_runs_the_same_in_numpy(tmp_path, rng):
    pytest.importorskip("torch", reason="needs the extra `network`")
    from activevision.recognition.training.network_fit import fit_network

    crops, targets = (
        rng.integers(60, size=(600, 48, 64, 3), dtype=np.uint8),
        np.zeros((600, OUTPUTS), np.float32),
    )
    rows = rng.integers(12, 33, 600)
    targets[:, WHOLE], targets[:, OFFSETS.start + 1] = np.tile([1, -1], 300), (rows + 2 - 24) / 48
    for crop, row, label in zip(crops, rows, targets[:, WHOLE], strict=True):
        crop[row : row + 4, slice(8, 56) if label > 0 else slice(8, 24)] = 255
    network = fit_network([stored(tmp_path / "crops", crops[:500], targets[:500])], 120, lambda _: None)
    outputs, wanted = network.outputs(crops[500:]), targets[500:]
    assert (np.sign(outputs[:, WHOLE]) == wanted[:, WHOLE]).all()
    assert (
        np.abs(outputs - wanted)[::2, OFFSETS.start + 1].mean() < 0.03
    )  # mirrored targets were mirrored too
