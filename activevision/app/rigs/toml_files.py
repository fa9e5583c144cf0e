"""Reads users' TOML files into checked models."""

import difflib
import tomllib
from pathlib import Path
from typing import TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from activevision.errors import InputError

LARGEST_BYTES = 1_000_000


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


T = TypeVar("T", bound=Table)


def read_toml(path: Path, model: type[T]) -> T:
    """Messages name keys and never quote values, which may be passwords."""
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise InputError(
                f"{path} is over {LARGEST_BYTES // 10**6} MB, too large for a settings file; check the path"
            )
        return model.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}); check the path") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML ({error}); correct that line") from None
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the better clue.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        where = " ".join(str(part + 1) if isinstance(part, int) else part for part in problem["loc"])
        if problem["type"] == "extra_forbidden":
            known = _keys_at(model, problem["loc"][:-1])
            near = difflib.get_close_matches(str(problem["loc"][-1]).lower(), known, 1)
            remedy = f"did you mean {near[0]!r}?" if near else f"known keys: {', '.join(known)}"
            raise InputError(f"{path}: unknown key {where!r}; {remedy}") from None
        message = (
            "add this key" if problem["type"] == "missing" else problem["msg"].removeprefix("Value error, ")
        )
        raise InputError(": ".join(filter(None, (str(path), where, message)))) from None


def _keys_at(model: type[BaseModel], location: tuple[str | int, ...]) -> list[str]:
    for key in location:
        if isinstance(key, str):
            kind = model.model_fields[key].annotation
            model = next(
                k for k in (*get_args(kind), kind) if isinstance(k, type) and issubclass(k, BaseModel)
            )
    return list(model.model_fields)
