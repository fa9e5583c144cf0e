"""Collects a search's pictures as it runs, then writes one self-contained page and the close-ups."""

import base64
from dataclasses import dataclass
from pathlib import Path

import cv2
import jinja2

from activevision.app.output.drawing import STANDINGS, WHITE, YELLOW, Colour, draw_box, draw_frame, heat_map
from activevision.app.output.own_files import Leftovers, refuse_foreign, write_own
from activevision.app.output.report.fixations import fixation_pictures
from activevision.app.output.report.panorama import panorama
from activevision.app.output.results import describe, effort_line, in_words, percent, whereabouts
from activevision.app.targets import file_stem
from activevision.arrays import Array, Image
from activevision.behaviours.findings import Event, Fixated, SearchResult, Surveyed
from activevision.geometry.view import View
from activevision.memory.things import Verdict
from activevision.planning.agenda import LOOK_ALIKE_LOG_ODDS
from activevision.recognition.detection import Target
from activevision.recognition.sighting import Hypothesis, Shot
from activevision.vision.pictures import jpeg, shrunk

PICTURE_PX, MOST_SHOWN = 640, 12
KIND = "report"


@dataclass(frozen=True)
class _Step:
    pictures: list[tuple[str, str]]  # caption and data URL
    verdict: Verdict | None = None


def _data_url(bgr: Image) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg(bgr, 80)).decode()


def _marked(shot: Shot, hypotheses: list[Hypothesis], colour: Colour) -> Image:
    bgr = shrunk(shot.bgr, PICTURE_PX).copy()
    for hypothesis in reversed(hypotheses):
        if (sighting := hypothesis.seen_by(shot.camera)) and sighting.shot is shot:
            draw_box(
                bgr,
                sighting.detection.box_px * len(bgr) / len(shot.bgr),
                colour,
                percent(hypothesis.probability),
            )
            draw_frame(bgr, sighting.detection.frame_px, len(bgr) / len(shot.bgr))
    return bgr


def _heat(shot: Shot, saliency: Array) -> Image:
    bgr = shrunk(shot.bgr, PICTURE_PX)
    return cv2.addWeighted(heat_map(saliency, bgr.shape[1::-1]), 0.8, bgr, 0.2, 0)


class Report:
    def __init__(self, folder: Path, target: Target, rig_description: str, name: str = "report") -> None:
        folder.mkdir(parents=True, exist_ok=True)  # fail now, not after the search
        self.path = folder / f"{name}.html"
        refuse_foreign(self.path, KIND, "--out")
        self._leftovers = Leftovers([*folder.iterdir(), *folder.glob("search-*/*")], KIND)
        self._target, self._rig_description = target, rig_description
        self._steps: list[_Step] = []
        self._views: list[tuple[View, Image]] = []
        self._path: list[tuple[Array, Colour]] = []
        self._saliency: dict[View, str] = {}  # by the view of any camera that took part

    def note(self, event: Event) -> None:
        if isinstance(event, SearchResult) or (event.target and event.target.name != self._target.name):
            return
        if isinstance(event, Surveyed):
            shots = event.seen.shots
            likely = [h for h in event.seen.hypotheses if h.log_odds > LOOK_ALIKE_LOG_ODDS]
            heat = _data_url(_heat(shots[0], event.saliency))
            self._saliency |= dict.fromkeys((shot.view for shot in shots), heat)
            pictures = [
                (
                    f"{'Closer' if event.closer else 'Wide'} view, {shot.camera}",
                    _data_url(_marked(shot, likely, YELLOW)),
                )
                for shot in shots
            ]
            self._steps.append(_Step([*pictures, ("Saliency", heat)]))
            self._views.append((shots[0].view, shrunk(shots[0].bgr, PICTURE_PX)))
            self._path.append((shots[0].view.world_from_camera[:, 2], WHITE))
            return
        colour, source = STANDINGS[event.standing], event.candidate.hypothesis.sightings[0].shot
        pictures = [
            (
                f"Proposed by the {event.candidate.cue}",
                _data_url(_marked(source, [event.candidate.hypothesis], YELLOW)),
            )
        ]
        pictures += [("Saliency", self._saliency[source.view])] if source.view in self._saliency else []
        if isinstance(event, Fixated):
            pictures = [
                pictures[0],
                *((name, _data_url(bgr)) for name, bgr in fixation_pictures(event, self._target)),
            ]
        pictures += [
            (f"Close-up, {s.camera}", _data_url(_marked(s, [event.hypothesis], colour)))
            for s in event.close_ups
        ]
        self._steps.append(_Step(pictures, event))
        self._path.append(
            (
                event.hypothesis.likely_point_m(self._target.size_m) - event.close_ups[0].view.position_m,
                colour,
            )
        )

    def write(self, result: SearchResult) -> dict[Verdict, Path]:
        """Returns where each verdict's close-up was saved."""
        images, stem = {}, file_stem(result.target)
        shown: list[tuple[Verdict, str]] = []
        for prefix, verdicts in (
            ("", result.objects),
            ("-doubtful", result.doubtful),
            ("-rejected", result.rejected),
        ):
            for number, verdict in enumerate(verdicts, 1):
                marked = _marked(verdict.close_up, [verdict.hypothesis], STANDINGS[verdict.standing])
                if prefix != "-rejected" and len(shown) < MOST_SHOWN:
                    shown.append((verdict, _data_url(marked)))
                # A doubtful one may be a speck in a wide view, so its picture says which thing is meant.
                bgr = marked if prefix == "-doubtful" else verdict.close_up.bgr
                path = self.path.with_name(f"{stem}{prefix}-{number}.jpg")
                images[verdict] = write_own(path, KIND, jpeg(bgr, 92))
        pages = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
        page = pages.get_template("report.html").render(
            result=result,
            summary=[*in_words(result), effort_line(result)],
            shown=shown,
            rig=self._rig_description,
            panorama=_data_url(panorama(self._views, self._path)) if self._views else None,
            steps=self._steps,
            percent=percent,
            where=lambda verdict: whereabouts(describe(verdict.hypothesis, result.mounts, result.zones)),
        )
        self.path = write_own(self.path, KIND, page.encode(errors="replace"))
        self._leftovers.remove()
        return images
