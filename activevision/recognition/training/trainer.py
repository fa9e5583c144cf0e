"""Trains the cascade stage by stage. Every finished step is a file in the work folder."""

import math
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from activevision.kernels import serial_blas
from activevision.recognition.boosted.cells import describe
from activevision.recognition.boosted.channels import POSE_RAD, POSES
from activevision.recognition.boosted.dictionary import Dictionary
from activevision.recognition.boosted.forest import Forest
from activevision.recognition.boosted.model import BoostedModel
from activevision.recognition.boosted.network import Network
from activevision.recognition.boosted.verifier import Verifier
from activevision.recognition.boosted.windows import Pyramid, fronts
from activevision.recognition.training import close_ups, examples
from activevision.recognition.training.chunks import Pass, Table, make_chunk
from activevision.recognition.training.cutouts import Supply
from activevision.recognition.training.gentle_boost import boost
from activevision.recognition.training.regression import fit_aligner, fit_logistic
from activevision.recognition.training.synthesis import UPRIGHT_ROLL_RAD, synthesise
from activevision.vision.saliency import hue_histogram

# Starts a named step of so many units, and returns the function that counts them off.
Progress = Callable[[str, int], Callable[[int], None]]

EXAMPLES_A_CHUNK = 4200  # roughly
HEAD_RIDGE = 10.0  # a few thousand close-ups would otherwise be learnt by heart
NETWORK_VIEWS = 2  # crops shown to the network, for each example
RANDOM = Pass("random negatives", examples.first_rows)
MINED = Pass("hard negatives for the scan", examples.scan_rows, 0.3)
PROPOSED = Pass("proposals", examples.verifier_rows)
HARD = Pass("hard negatives for the verifier", examples.verifier_rows, 0.55)
HELD_OUT = Pass("held-out pictures", examples.calibration_rows, purpose="held-out")
HELD_OUT_PROPOSALS = Pass("held-out proposals", examples.verifier_rows, purpose="held-out")
CLOSE_UPS = Pass("close-ups", close_ups.close_up_rows, 0.85, heaped_share=0.3, bare_views=1)
# Each pass's share of the chunks, and the most that still pays.
_SHARES = {
    RANDOM: (0.06, 16),
    MINED: (0.14, 40),
    PROPOSED: (0.38, math.inf),
    HARD: (0.62, math.inf),
    HELD_OUT: (0.1, 20),
    HELD_OUT_PROPOSALS: (0.1, 12),
    CLOSE_UPS: (0.16, 40),
}


@dataclass(frozen=True)
class Trainer:
    supply: Supply
    examples: int
    seed: int
    work: Path  # every worker must see this folder
    executor: Executor
    progress: Progress
    with_network: bool = False

    def train(self) -> BoostedModel:
        if not self.model_path(0).exists():
            self._untrained().save(self.model_path(0))
        steps = (
            self._bootstrap,
            self._mine_scan,
            self._verify,
            self._mine_verifier,
            self._fit_network,
            self._calibrate,
        )
        for done, step in enumerate(steps):
            if not self.model_path(done + 1).exists():
                step(BoostedModel.load(self.model_path(done)), self.model_path(done)).save(
                    self.model_path(done + 1)
                )
        return BoostedModel.load(self.model_path(len(steps)))

    def with_verifier(self, model: BoostedModel, start: Verifier | None) -> BoostedModel:
        """Fits a new head to the features of `start`. Without one, tunes the published model instead."""
        replace(model, verifier=start or Verifier.empty()).save(path := self.work / "cascade.npz")
        self.run_pass(CLOSE_UPS, path)
        tables = self.tables("close-ups", CLOSE_UPS)
        true = np.concatenate([table.targets() for table in tables]) > 0
        if start is None:
            from activevision.recognition.training.verifier_tuning import (
                EPOCHS,
                tune_verifier,
            )  # needs the extra

            advance = self.progress("Tuning the verifier", (1 + EPOCHS) * len(true))
            return replace(model, verifier=tune_verifier(tables, advance))
        inputs = np.column_stack([np.vstack([table.features() for table in tables]), np.ones(len(true))])
        with serial_blas():  # rounding depends on the number of threads, and the model must not
            head = fit_logistic(inputs, true, ridge=HEAD_RIDGE)
        return replace(model, verifier=replace(start, head=head.astype(np.float32)))

    def model_path(self, steps_done: int) -> Path:
        return self.work / f"model-{steps_done}.npz"

    @property
    def trees(self) -> int:
        """More examples support more trees."""
        return int(np.clip(1.6 * math.sqrt(self.examples), 64, 2400))

    def tables(self, stage: str, *passes: Pass) -> list[Table]:
        return [Table(folder / stage) for kind in passes for folder in self._folders(kind)]

    def run_pass(self, kind: Pass, model_path: Path) -> None:
        folders = self._folders(kind)
        seeds = [(self.seed, list(_SHARES).index(kind), index) for index in range(len(folders))]
        advance = self.progress(f"Making {kind.name}", len(folders))
        for _ in self.executor.map(
            partial(make_chunk, self.supply, kind, model_path, set() if self.with_network else {"crops"}),
            seeds,
            folders,
        ):
            advance(1)

    def _folders(self, kind: Pass) -> list[Path]:
        share, most = _SHARES[kind]
        count = math.ceil(min(share * self.examples / EXAMPLES_A_CHUNK, most))
        return [self.work / kind.name.replace(" ", "-") / str(index) for index in range(count)]

    def _boost(self, stage: str, passes: tuple[Pass, ...], trees: int, shrinkage: float) -> Forest:
        advance = self.progress(f"Boosting the {stage} forest", trees)
        return boost(self.tables(stage, *passes), trees, shrinkage, self.executor, advance)

    def _untrained(self) -> BoostedModel:
        """What needs no learning: the dictionaries, the colours and the poses."""
        rng = np.random.default_rng(self.seed)
        batch = self.supply.batch(rng, "dictionary")
        pictures = [
            synthesise(replace(batch, distractors=batch.distractors[:1]), self.supply.upright, True, rng)
            for _ in range(20)
        ]
        whole, front = (
            Dictionary.cut(
                describe(np.vstack([Pyramid(p.bgr).crops(part(p.windows[p.clear])) for p in pictures])), rng
            )
            for part in (np.asarray, fronts)
        )
        hues = hue_histogram(np.vstack([c.bgra[c.bgra[..., 3] == 255][::7, :3] for c in batch.positives]))
        poses = np.arange(POSES)
        if self.supply.upright:
            poses = poses[np.abs(poses * POSE_RAD - 1.5 * math.pi) < UPRIGHT_ROLL_RAD + POSE_RAD]
        empty, nothing = Forest.empty(), np.zeros(0)
        return BoostedModel(
            np.array(self.supply.size_m),
            hues,
            poses,
            empty,
            nothing,
            whole,
            front,
            empty,
            empty,
            Network.empty(),
            nothing,
        )

    def _bootstrap(self, model: BoostedModel, path: Path) -> BoostedModel:
        self.run_pass(RANDOM, path)
        aligners = np.array([fit_aligner(self.tables(stage, RANDOM)) for stage in ("rough", "fine")])
        return replace(
            model, aligners=aligners, scan=self._boost("scan", (RANDOM,), min(self.trees, 192), 0.5)
        )

    def _mine_scan(self, model: BoostedModel, path: Path) -> BoostedModel:
        self.run_pass(MINED, path)
        return replace(model, scan=self._boost("scan", (RANDOM, MINED), min(self.trees, 768), 0.4))

    def _verify(self, model: BoostedModel, path: Path) -> BoostedModel:
        self.run_pass(PROPOSED, path)
        return replace(model, wide=self._boost("wide", (PROPOSED,), self.trees // 4, 0.4))

    def _mine_verifier(self, model: BoostedModel, path: Path) -> BoostedModel:
        self.run_pass(HARD, path)
        wide = self._boost("wide", (PROPOSED, HARD), self.trees, 0.25)
        return replace(model, wide=wide, close=self._boost("close", (HARD,), self.trees, 0.25))

    def _fit_network(self, model: BoostedModel, _path: Path) -> BoostedModel:
        if not self.with_network:
            return model
        from activevision.recognition.training.network_fit import BATCH, fit_network  # needs the extra

        steps = NETWORK_VIEWS * self.examples // BATCH
        network = fit_network(self.tables("crops", HARD), steps, self.progress("Training the network", steps))
        return replace(model, network=network)

    def _calibrate(self, model: BoostedModel, path: Path) -> BoostedModel:
        self.run_pass(HELD_OUT, path)
        platt = []
        for stage in ("small", "large"):
            tables = self.tables(stage, HELD_OUT)
            platt.append(
                fit_logistic(
                    np.vstack([t.features() for t in tables]),
                    np.concatenate([t.targets() for t in tables]) > 0,
                )
            )
        return replace(model, platt=np.array(platt))
