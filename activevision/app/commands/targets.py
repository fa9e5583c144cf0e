"""`activevision targets`."""

import json
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path
from urllib.parse import unquote

from activevision.app.output.own_files import refuse_existing
from activevision.app.targets import (
    FOLDERS,
    SHIPPED,
    Kind,
    canonical,
    changing_targets,
    file_stem,
    known_targets,
    stored_path,
)
from activevision.archives import LARGEST_BYTES
from activevision.errors import InputError
from activevision.storage import replacing


def show(json_output: bool) -> None:
    rows = [
        {
            "name": name,
            "kind": "shipped" if path.parent == SHIPPED else kind,
            "bytes": path.stat().st_size,
            "path": str(path),
        }
        for kind in FOLDERS
        for name, path in known_targets(kind).items()
    ]
    print(
        json.dumps(rows)
        if json_output
        else "\n".join("{kind:<9}{bytes:>11,} bytes  {name}".format_map(row) for row in rows)
    )


def _own(name: str) -> dict[Kind, Path]:
    paths = {kind: path for kind in FOLDERS if (path := stored_path(name, kind)).exists()}
    if not paths:
        raise InputError(
            f"you have not taught or trained {name!r}; `activevision targets` lists what there is"
        )
    return paths


def remove(names: list[str]) -> None:
    with changing_targets():
        for name, paths in {canonical(name): _own(name) for name in names}.items():
            for path in paths.values():
                path.unlink()
            print(f"Removed {name!r}.")


def export(name: str, file: Path, replace: bool) -> None:
    """A zip of the stored files, in their folders."""
    paths = _own(name)
    refuse_existing(file, replace)
    with replacing(file) as output, zipfile.ZipFile(output, "w") as archive:
        for kind, path in paths.items():
            archive.write(path, f"{FOLDERS[kind]}/{file_stem(name)}.npz")
    print(f"Wrote {file}.")


def import_(file: Path, new_name: str | None, replace: bool) -> None:
    """Nothing is stored until all of the file has proved readable."""
    from activevision.recognition.boosted.model import BoostedModel
    from activevision.recognition.exemplar.model import Exemplar

    kinds = {folder: kind for kind, folder in FOLDERS.items()}
    drafts: dict[Path, tuple[str, Path]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        try:
            with zipfile.ZipFile(file) as archive:
                members = [
                    member for member in archive.infolist() if member.filename.partition("/")[0] in kinds
                ]
                if not members or sum(member.file_size for member in members) > LARGEST_BYTES:
                    raise zipfile.BadZipFile("no target in it")
                for member in members:
                    folder, _, stem = member.filename.removesuffix(".npz").partition("/")
                    name, draft = (
                        canonical(new_name or unquote(stem)),
                        Path(scratch) / f"{len(drafts)}-{file.name}",
                    )
                    draft.write_bytes(archive.read(member))
                    (Exemplar if kinds[folder] == "taught" else BoostedModel).load(draft)
                    drafts[stored_path(name, kinds[folder])] = name, draft
        except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise InputError(
                f"{file} is not a file from `activevision targets export` ({error}); export it again"
            ) from error
        with changing_targets():
            if not replace and (taken := [name for path, (name, _) in drafts.items() if path.exists()]):
                raise InputError(f"there is already a target {taken[0]!r}; pass --replace, or another --name")
            for path, (name, draft) in drafts.items():
                with replacing(path) as output, draft.open("rb") as source:
                    shutil.copyfileobj(source, output)
                print(f"Imported {name!r}.")
