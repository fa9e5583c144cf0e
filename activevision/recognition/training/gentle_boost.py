"""GentleBoost (section III-D) over more examples than memory holds.

With gradient -y w and hessian w, XGBoost's leaves are weighted means of y, which is GentleBoost. Most
examples soon weigh next to nothing, so each block of trees is fitted to a fresh sample drawn in
proportion to weight. Workers score the chunks and gather the sample, but all draws are made here, so the
forest does not depend on the number of workers.
"""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import Executor

import numpy as np

from activevision.arrays import Array
from activevision.recognition.boosted.forest import Forest
from activevision.recognition.training.chunks import Table

BLOCK_TREES, BLOCK_EXAMPLES, BLOCK_FEATURES = 32, 40_000, 600
HEAVIEST = 3.0  # log of weight: a positive hidden by chance must not take over
_TASKS = 16


def boost(
    tables: Sequence[Table],
    trees: int,
    shrinkage: float,
    executor: Executor,
    advance: Callable[[int], None] = lambda _: None,
) -> Forest:
    groups = [group for i in range(_TASKS) if (group := list(tables[i::_TASKS]))]
    labels = [np.concatenate([table.targets() for table in group]) for group in groups]
    margins = [np.zeros(len(group_labels), np.float32) for group_labels in labels]
    width = tables[0].features().shape[1]
    forest, uses, rng = Forest.empty(), np.zeros(width), np.random.default_rng(0)
    while len(forest) < trees:
        weights = [
            np.exp(np.minimum(-y * margin, HEAVIEST), dtype=float)
            for y, margin in zip(labels, margins, strict=True)
        ]
        rate = _sampling_rate(np.concatenate(weights))
        rows = [np.flatnonzero(rng.random(len(w)) < rate * w) for w in weights]
        # Features that earlier trees used are likelier to be offered again.
        appeal = 1 + uses / (uses.mean() + 1e-9)
        columns = np.sort(
            rng.choice(width, min(BLOCK_FEATURES, width), replace=False, p=appeal / appeal.sum())
        )
        sample = np.vstack(list(executor.map(_gather, groups, rows, [columns] * len(groups))))
        y = np.concatenate([group_labels[r] for group_labels, r in zip(labels, rows, strict=True)])
        w = np.concatenate(
            [np.maximum(group_weights[r], 1 / rate) for group_weights, r in zip(weights, rows, strict=True)]
        )
        block = executor.submit(
            fit, sample, y, w / w.mean(), min(BLOCK_TREES, trees - len(forest)), shrinkage
        ).result()
        block = Forest(columns[block.features].astype(np.int32), block.thresholds, block.leaves)
        for margin, scores in zip(margins, executor.map(score, groups, [block] * len(groups)), strict=True):
            margin += scores
        uses += np.bincount(block.features.ravel(), minlength=width)
        forest += block
        advance(len(block))
    return forest


def _sampling_rate(weights: Array) -> float:
    """The c for which chances min(1, c w) add up to about a block."""
    rate = BLOCK_EXAMPLES / weights.sum()
    for _ in range(6):
        rate *= BLOCK_EXAMPLES / np.minimum(rate * weights, 1).sum()
    return float(rate)


def _gather(tables: Sequence[Table], rows: Array, columns: Array) -> Array:
    parts, start = [], 0
    for table in tables:
        features = table.features()
        parts.append(
            features.T[columns].take(rows[(rows >= start) & (rows < start + len(features))] - start, axis=1).T
        )
        start += len(features)
    return np.vstack(parts)


def score(tables: Sequence[Table], forest: Forest) -> Array:
    return np.concatenate([forest.scores(table.features()) for table in tables])


def fit(features: Array, labels: Array, weights: Array, trees: int, shrinkage: float) -> Forest:
    """Plain GentleBoost on uint8 features and labels of 1 or -1."""
    import xgboost  # slow to import, and only workers need it

    def objective(margins: Array, _data: object) -> tuple[Array, Array]:
        w = weights * np.exp(np.minimum(-labels * margins, HEAVIEST))
        return -labels * w, w

    # Fixed cuts at every fourth level spare a pass over the data and keep the histograms in the cache.
    levels = np.tile(np.arange(0, 256, 4, dtype=np.uint8)[:, None], (1, features.shape[1]))
    cuts = xgboost.QuantileDMatrix(levels, max_bin=65)
    data = xgboost.QuantileDMatrix(np.ascontiguousarray(features) & 0xFC, ref=cuts, max_bin=65)
    settings = {
        "max_depth": 3,
        "eta": shrinkage,
        "lambda": 0,
        "min_child_weight": 10,
        "base_score": 0,
        "max_bin": 65,
    }
    booster = xgboost.train(settings, data, trees, obj=objective)
    forest = Forest(
        np.zeros((trees, 7), np.int32), np.zeros((trees, 7), np.uint8), np.zeros((trees, 8), np.float32)
    )
    for index, tree in enumerate(
        json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    ):
        nodes = [0]  # XGBoost's node at each of our places; a leaf that ends early fills all below it
        for place in range(7):
            node = nodes[place]
            if tree["left_children"][node] < 0:
                nodes += [node, node]
                continue
            forest.features[index, place] = tree["split_indices"][node]
            forest.thresholds[index, place] = np.clip(np.ceil(tree["split_conditions"][node]), 0, 255)
            nodes += [tree["left_children"][node], tree["right_children"][node]]
        forest.leaves[index] = [tree["split_conditions"][node] for node in nodes[7:]]
    return forest
