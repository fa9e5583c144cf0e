"""Picture files, read as people save them."""

import warnings
import weakref
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
import pi_heif
import PIL.Image
import PIL.ImageOps

from activevision.arrays import Array, Image
from activevision.errors import InputError

T = TypeVar("T")

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".heif", ".avif")
MOST_PIXELS = 150_000_000

pi_heif.register_heif_opener()


def read_picture(path: Path) -> Image:
    """Upright by its EXIF tag, 8 bits deep, and on white where it was transparent."""
    return read_reduced(path, MOST_PIXELS)[0]


def read_reduced(path: Path, longest_px: int) -> tuple[Image, float]:
    """No larger than `longest_px`, and how many of the file's pixels one of its own spans."""
    too_large = InputError(f"{path} has over {MOST_PIXELS // 10**6} megapixels; scale it down")
    try:
        with warnings.catch_warnings(action="ignore"), PIL.Image.open(path) as picture:
            if picture.width * picture.height > MOST_PIXELS:
                raise too_large
            whole_px = max(picture.size)
            # A JPEG decodes far faster at a fraction of its size.
            across_px, down_px = (max(side * longest_px // whole_px, 1) for side in picture.size)
            picture.draft(None, (across_px, down_px))
            PIL.ImageOps.exif_transpose(picture, in_place=True)
            factor = max(picture.size) // longest_px if picture.mode in ("L", "RGB", "RGBA") else 1
            bgr = shrunk(_as_bgr(picture.reduce(factor) if factor > 1 else picture), longest_px)
            return bgr, whole_px / max(bgr.shape[:2])
    except PIL.Image.DecompressionBombError:
        raise too_large from None
    except FileNotFoundError:
        raise InputError(f"there is no picture {path}; check the path") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(
            f"cannot read {path} as a picture ({error}); save it again as JPEG or PNG"
        ) from error
    except MemoryError:
        raise InputError(f"there is too little memory for {path}; scale it down") from None


def _as_bgr(picture: PIL.Image.Image) -> Image:
    if picture.mode.startswith("I"):  # 16-bit grey, which convert() would clip
        return cv2.cvtColor((np.asarray(picture) >> 8).astype(np.uint8), cv2.COLOR_GRAY2BGR)
    if picture.has_transparency_data:
        clear, picture = picture.convert("RGBA"), PIL.Image.new("RGB", picture.size, "white")
        picture.paste(clear, mask=clear)
    return cv2.cvtColor(
        np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB")), cv2.COLOR_RGB2BGR
    )


def jpeg(bgr: Image, quality: int = 88) -> bytes:
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def shrunk(bgr: Image, longest_px: int) -> Image:
    """No larger than `longest_px` on either side."""
    height, width = bgr.shape[:2]
    scale = longest_px / max(height, width)
    size = (max(round(width * scale), 1), max(round(height * scale), 1))
    return cv2.resize(bgr, size, interpolation=cv2.INTER_AREA) if scale < 1 else bgr


def reduced_grey(picture: Image, width_px: int) -> Array:
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) if picture.ndim == 3 else picture
    size = (width_px, round(width_px * len(grey) / grey.shape[1]))
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA)


def files_in(paths: Iterable[Path], suffixes: tuple[str, ...]) -> list[Path]:
    """Files as given; for folders, the visible files below them that have one of the suffixes."""
    files: list[Path] = []
    for path in paths:
        if not path.exists():
            raise InputError(f"there is no file or folder {path}; check the path")
        if not path.is_dir():
            files.append(path)
            continue
        found = [p for p in path.rglob("*") if p.suffix.lower() in suffixes and p.is_file()]
        found = [p for p in found if not any(part.startswith(".") for part in p.relative_to(path).parts)]
        if not found:
            raise InputError(f"{path} holds no {', '.join(suffixes)} files; name another folder")
        files += sorted(found)
    return files


def once_a_picture(work: Callable[..., T]) -> Callable[..., T]:
    """Remembers results for read-only pictures while they live, so that several targets share the work."""
    results: dict[tuple[object, ...], T] = {}

    def remembered(bgr: Image, *arguments: object) -> T:
        if bgr.flags.writeable:
            return work(bgr, *arguments)
        if (key := (id(bgr), *arguments)) not in results:
            results[key] = work(bgr, *arguments)
            weakref.finalize(bgr, results.pop, key, None)
        return results[key]

    return remembered
