"""Taught objects in real pictures: the YCB-Video frames, and products on shelves."""

import json
import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from activevision.app.recognisers import taught_recogniser
from activevision.app.training.exemplars import from_model, from_photos
from activevision.arrays import Array, Image
from activevision.bench.scoring import Scored, average_precision, judge_boxes
from activevision.bench.settings import Figures, Settings
from activevision.geometry.lens import Lens
from activevision.vision.pictures import read_picture
from activevision.vision.segmentation import segment

# Those with print on them.
TEXTURED = ("can", "box", "bottle", "cleanser")


def segmented_well(mask: Array, true: Array) -> bool:
    """The paper's rule: two thirds of the segment are on the object, and a third of the object is covered."""
    shared = (mask & true).sum()
    return bool(shared >= 2 / 3 * mask.sum() and shared > true.sum() / 3)


@cache
def _picture(path: Path) -> Image:
    bgr = read_picture(path)
    bgr.flags.writeable = False  # so that its keypoints are found once
    return bgr


def _cases(settings: Settings, job: tuple[Path, Any, Sequence[Any], Any]) -> list[Scored]:
    folder, coco, images, category = job
    if "model_file" in category:
        exemplar = from_photos([read_picture(folder / category["model_file"])], None)
    else:
        exemplar = from_model(settings.stock.mesh(f"ycb_{category['name'][4:]}"))
    recogniser, cases = taught_recogniser("", exemplar, settings.detector), []
    for image in images:
        boxes = [
            a["bbox"]
            for a in coco["annotations"]
            if (a["image_id"], a["category_id"]) == (image["id"], category["id"])
        ]
        cases.append(judge_boxes(recogniser.detect(_picture(folder / image["file_name"])), boxes))
    return cases


def _segmentation(settings: Settings, folder: Path, coco: Any) -> list[bool]:
    """Each labelled object is fixated at its innermost pixel, with its size known."""
    names, outcomes = {c["id"]: c["name"][4:] for c in coco["categories"]}, []
    for image in (image for image in coco["images"] if "label_file" in image):
        bgr = read_picture(folder / image["file_name"])
        depth, labels = (
            cv2.imread(folder / image[key], cv2.IMREAD_UNCHANGED) for key in ("depth_file", "label_file")
        )
        depth_m = np.where(depth > 0, depth / image["depth_units_per_metre"], np.nan)
        lens = Lens(image["width"], image["height"], 2 * math.atan(image["width"] / 2 / image["K"][0][0]))
        for label in np.unique(labels[labels > 0]):
            inside = cv2.distanceTransform(np.pad(labels == label, 1).astype(np.uint8), cv2.DIST_L2, 3)
            size_m = float(settings.stock.mesh(f"ycb_{names[label]}").size_m.max())
            found = segment(bgr, depth_m, lens, np.array(cv2.minMaxLoc(inside)[3]), size_m)
            outcomes.append(found is not None and segmented_well(found.mask, labels == label))
    return outcomes


def run(settings: Settings) -> Figures:
    folder = settings.real_data / "photos" / "ycb_real"
    coco, shelves = (
        json.loads((place / "annotations.json").read_bytes()) for place in (folder, folder / "shelves")
    )
    # The other frames show other packaging, and serve for tuning.
    frames = [
        image for image in coco["images"] if (image["source"] == "ycb-video") == (settings.split == "test")
    ]
    labelled = {annotation["category_id"] for annotation in shelves["annotations"]}
    jobs = [(folder, coco, frames, each) for each in coco["categories"] if each["name"].endswith(TEXTURED)]
    jobs += [
        (folder / "shelves", shelves, shelves["images"], each)
        for each in shelves["categories"]
        if each["id"] in labelled
    ]
    scored = list(zip(jobs, settings.across_cores(_cases, jobs, "Objects"), strict=True))
    scans, products = (
        [case for job, cases in scored if job[1] is source for case in cases] for source in (coco, shelves)
    )
    outcomes = _segmentation(settings, folder, coco)
    return {
        "ycb_video_objects": sum(case.objects for case in scans),
        "ycb_video_ap": average_precision(scans),
        "ycb_video_segments": len(outcomes),
        "ycb_video_segmented": float(np.mean(outcomes)),
        "shelf_products": sum(case.objects for case in products),
        "shelf_ap": average_precision(products),
    }
