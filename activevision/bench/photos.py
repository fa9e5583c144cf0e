"""Hammers against other tools in real photographs."""

import json
from collections.abc import Iterator
from pathlib import Path

from activevision.app.recognisers import neural_wanted
from activevision.bench.peers import stock_owlvit
from activevision.bench.scoring import Scored, average_precision, judge_boxes, precision_figures
from activevision.bench.settings import Figures, Settings
from activevision.vision.pictures import read_picture

# Only these groups were looked at while the detector was designed.
TUNING_GROUPS = ("ts2-white-table", "wikimedia", "rokey-tools")


def labelled_photos(data: Path) -> Iterator[tuple[Path, str, list[list[float]]]]:
    """Each photograph, its group, and the boxes of its hammers."""
    for folder in (data / "photos" / "hammers", data / "photos" / "tools_other"):
        coco = json.loads((folder / "annotations.json").read_bytes())
        hammer = {category["id"] for category in coco["categories"] if category["name"] == "hammer"}
        for image in coco["images"]:
            boxes = [
                a["bbox"]
                for a in coco["annotations"]
                if a["image_id"] == image["id"] and a["category_id"] in hammer
            ]
            yield (
                folder / image["file_name"],
                image["group"],
                boxes,
            )


def _case(settings: Settings, photo: tuple[Path, str, list[list[float]]]) -> Scored:
    return judge_boxes(settings.recogniser.detect(read_picture(photo[0])), photo[2])


def _peer_case(_: Settings, photo: tuple[Path, str, list[list[float]]]) -> Scored:
    owlvit = stock_owlvit("hammer")
    assert owlvit
    return judge_boxes(owlvit(read_picture(photo[0])), photo[2])


def run(settings: Settings) -> Figures:
    """With `--rooms N`, N photographs spread evenly over the set."""
    photos = list(labelled_photos(settings.real_data))
    photos = photos[:: max(len(photos) // (settings.rooms or len(photos)), 1)]
    cases = settings.across_cores(_case, photos, "Photographs")
    untouched = [case for case, photo in zip(cases, photos, strict=True) if photo[1] not in TUNING_GROUPS]
    figures: Figures = {
        "photos": len(cases),
        **precision_figures("ap", cases),
        "ap_untouched_groups": average_precision(untouched),
    }
    if neural_wanted() and (settings.detector == "auto" or "neural" in settings.detector):
        peer_ap = average_precision(settings.across_cores(_peer_case, photos, "OWL-ViT"))
        figures |= {"owlvit_ap": peer_ap, "error_ratio": (1 - average_precision(cases)) / (1 - peer_ap)}
    return figures
