"""What a crop might be instead of the target."""

import hashlib
import re
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import logsumexp

from activevision.archives import read_archive, write_archive
from activevision.arrays import Array
from activevision.errors import InputError
from activevision.recognition.neural.encoders import Encoder
from activevision.recognition.neural.words import FAMILIES
from activevision.storage import home

COLOURS = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white", "grey")
SYNONYM = 0.62  # the cosine between two phrases, once what all phrases share is taken out
_LINES = [
    (family, line.split(", "), size_m) for family, lines in FAMILIES.items() for line, size_m in lines.items()
]


@dataclass(frozen=True, eq=False)
class Contest:
    friends: Array  # unit vectors of the target, its synonyms and, for a family's name, its members
    rivals: Array
    size_m: float
    known_size: bool

    def margin(self, crop: Array, sharpness: float) -> float:
        """The log-odds of the target against its rivals."""
        return float(sharpness * (self.friends @ crop).max() - logsumexp(sharpness * self.rivals @ crop))


@cache
def _vocabulary(encoder: Encoder) -> Array:
    """Reading a hundred phrases takes seconds, so the result is kept on disk."""
    phrases = [names[0] for _, names, _ in _LINES]
    path = (
        home()
        / "cache"
        / f"words-{hashlib.sha256(repr((encoder.name, phrases)).encode()).hexdigest()[:16]}.npz"
    )
    try:
        with read_archive(path, 1, "cache", "") as arrays:
            return arrays["vectors"]
    except InputError:
        write_archive(path, 1, {"vectors": (vectors := encoder.phrases(phrases))})
        return vectors


def _names(phrase: str, word: str) -> bool:
    """Whether the phrase ends in that noun: a "red tape measure" is a "tape measure", and no "tape"."""
    return bool(re.search(rf"\b{re.escape(word.removesuffix('s'))}(e?s)?$", phrase))


def contest(encoder: Encoder, phrase: str) -> Contest:
    words, vocabulary = phrase.replace("gray", "grey").split(), _vocabulary(encoder)
    # "Red mug" must beat "blue mug" as well. The last word is the noun, even if it is "orange".
    colour = next((word for word in words[:-1] if word in COLOURS), None)
    recoloured = [
        " ".join(other if word == colour else word for word in words)
        for other in COLOURS
        if colour and other != colour
    ]
    aliases = next((names for _, names, _ in _LINES if phrase in names), [])
    vectors = encoder.phrases([phrase, *recoloured, *(name for name in aliases if name != phrase)])
    target, others, alike = vectors[0], vectors[1 : 1 + len(recoloured)], vectors[1 + len(recoloured) :]
    centred, own = vocabulary - vocabulary.mean(0), target - vocabulary.mean(0)
    likeness = centred @ own / np.linalg.norm(centred, axis=1) / np.linalg.norm(own)
    named = np.array([any(_names(phrase, name) for name in names) for _, names, _ in _LINES])
    members = np.array([_names(phrase, family) for family, _, _ in _LINES]) & ~named.any()
    sizes_m = np.array([size_m for _, _, size_m in _LINES])
    like = named if named.any() else members if members.any() else likeness >= np.sort(likeness)[-3]
    synonyms = named | members | ((likeness > SYNONYM) & ~named.any())
    return Contest(
        np.vstack([target, *alike, *vocabulary[members & (len(words) == 1)]]),
        np.vstack([vocabulary[~synonyms], *others]),
        float(np.median(sizes_m[like])),
        bool(named.any()),
    )
