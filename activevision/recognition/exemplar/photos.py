"""Views of an object from ordinary photographs, in which it is the thing in the middle."""

import math

import cv2
import numpy as np

from activevision.arrays import Array, Image
from activevision.recognition.exemplar.model import VIEW_PX, ObjectView
from activevision.vision.pictures import shrunk

CUT_PX, PHOTO_PX = 200, 4 * VIEW_PX
CAMERA_SHAPES = (1, 5 / 4, 4 / 3, 3 / 2, 16 / 9, 2)
SLANT = 0.62  # SIFT bears about 30 degrees, so each photograph also stands for views 50 degrees off
SLANTS_RAD = (0, math.pi / 4, math.pi / 2, 3 * math.pi / 4)


def figure(bgr: Image) -> Array:
    """The object's mask. A picture that was cropped, and has no plain margin, is all object."""
    small = shrunk(bgr, CUT_PX)
    height, width = small.shape[:2]
    whole = np.ones(bgr.shape[:2], bool)
    if min(height, width) < 16:
        return whole
    y, x = np.abs(np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j])
    border = np.maximum(x, y) > 0.94
    plain = np.percentile(np.abs(small[border] - np.median(small[border], 0)).max(1), 90) < 20
    shape = max(bgr.shape[:2]) / min(bgr.shape[:2])
    if not plain and all(abs(shape / usual - 1) > 0.004 for usual in CAMERA_SHAPES):
        return whole
    labels = np.where(
        border, cv2.GC_BGD, np.where(np.hypot(x, y) < 0.55, cv2.GC_PR_FGD, cv2.GC_PR_BGD)
    ).astype(np.uint8)
    cv2.setRNGSeed(0)
    cv2.grabCut(small, labels, None, None, None, 4, cv2.GC_INIT_WITH_MASK)
    cut = cv2.morphologyEx((labels == cv2.GC_PR_FGD).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5)))
    contours = cv2.findContours(cut, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    pieces = [cv2.drawContours(np.zeros_like(cut), [contour], 0, 255, -1) for contour in contours]
    best = max(pieces, key=lambda piece: (piece * np.exp(-4 * (x * x + y * y))).sum(), default=None)
    if best is None or cv2.countNonZero(best) < 0.005 * best.size:
        return whole
    return cv2.resize(best, bgr.shape[1::-1]) > 127


def slanted(view: ObjectView) -> list[ObjectView]:
    """The view, and how a flat object would look from four other sides."""
    views = [view]
    for angle_rad in SLANTS_RAD:
        axis = np.array([math.cos(angle_rad), math.sin(angle_rad)])
        linear = np.eye(2) - (1 - SLANT) * np.outer(axis, axis)
        corners_px = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * view.mask.shape[::-1] @ linear
        matrix, size = (
            np.column_stack([linear, -corners_px.min(0)]),
            np.ceil(np.ptp(corners_px, axis=0)).astype(int),
        )
        bgr = cv2.warpAffine(
            cv2.GaussianBlur(view.bgr, (0, 0), 0.6), matrix, size, borderMode=cv2.BORDER_REPLICATE
        )
        mask = cv2.warpAffine(view.mask.astype(np.uint8), matrix, size) > 0
        if mask.any():
            views.append(ObjectView.of(bgr, mask, view.m_per_px, view.frame_px @ linear + matrix[:, 2]))
    return views


def photo_view(bgr: Image) -> ObjectView:
    small = shrunk(bgr, PHOTO_PX)
    return ObjectView.of(small, figure(small))
