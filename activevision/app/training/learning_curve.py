"""Accuracy against the size of the training set, as in figure 2 of Coates and Ng."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from activevision.app.output.plots import plot_lines
from activevision.bench.scoring import Scored, average_precision
from activevision.recognition.training.gentle_boost import boost, score
from activevision.recognition.training.trainer import HARD, HELD_OUT_PROPOSALS, PROPOSED, Trainer

TREES = 400  # as in the paper
GROWTH = 4


@dataclass(frozen=True)
class Point:
    examples: int
    average_precision: float


def learning_curve(trainer: Trainer, path: Path) -> list[Point]:
    """Boost the verifier on ever more of a finished run's chunks, and score held-out proposals."""
    trainer.run_pass(HELD_OUT_PROPOSALS, trainer.model_path(2))  # the scan is final, and nothing is mined yet
    held_out = trainer.tables("wide", HELD_OUT_PROPOSALS)
    true = np.concatenate([table.targets() for table in held_out]) > 0
    tables, points = trainer.tables("wide", PROPOSED, HARD), []
    order = np.random.default_rng(0).permutation(len(tables))
    for count in sorted({-(-len(tables) // GROWTH**power) for power in range(8)}):
        chosen = [tables[index] for index in order[:count]]
        examples = sum(len(table.targets()) for table in chosen)
        forest = boost(
            chosen,
            TREES,
            0.4,
            trainer.executor,
            trainer.progress(f"Boosting on {examples:,} examples", TREES),
        )
        points.append(
            Point(
                examples,
                average_precision([Scored(true.sum(), score(held_out, forest).tolist(), true.tolist())]),
            )
        )
    line = ([point.examples for point in points], [point.average_precision for point in points])
    plot_lines(
        path,
        {f"{TREES} trees": line},
        "o",
        xscale="log",
        xlabel="Training examples",
        ylabel="Average precision on held-out windows",
    )
    return points
