"""Bring a folder up to date with a site, and touch nothing else in it.

A file is ours if the manifest has its name and a hash of its content. Before anything changes, the manifest
gets the new hashes beside the old, so a run that is stopped at any point leaves only files that it knows.
"""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

MANIFEST = "triagebox-site.json"
_UNFINISHED = "triagebox-site.part"
"""Each file is written under this name first, so that none is ever there in part."""

_PART = r"[a-z0-9][a-z0-9._-]{0,200}"
_Name = Annotated[str, Field(pattern=rf"^{_PART}(/{_PART})*$")]
_Hash = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
_HASHES = TypeAdapter(dict[_Name, set[_Hash]])
_NO_FILE = "no plain file"


class Refused(Exception):
    """Nothing was changed. The message says why."""


def update(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    """Write `files`, and remove earlier ones. Returns those that stay because someone has changed them."""
    known = read_manifest(folder)
    wanted = {name: {_hash(content)} for name, content in files.items()}
    found = {name: _found(folder, name) for name in {*known, *wanted}}
    foreign = {name for name, there in found.items() if there and there not in known.get(name, ())}
    if in_the_way := sorted(foreign & wanted.keys()):
        more = f" and {len(in_the_way) - 1:,} more" * (len(in_the_way) > 1)
        raise Refused(
            f"{folder / in_the_way[0]}{more} would be overwritten, but Triagebox did not write what is "
            "there, or a link or file stands for a folder. Move that away, or choose another folder"
        )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _UNFINISHED).unlink(missing_ok=True)
    _note(folder, {name: known.get(name, set()) | wanted.get(name, set()) for name in found})
    for name in known.keys() - wanted.keys() - foreign:
        (folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            for parent in PurePosixPath(name).parents[:-1]:
                with suppress(FileNotFoundError):
                    (folder / parent).rmdir()
    for name, content in files.items():
        if found[name] not in wanted[name]:
            _write(folder, name, content)
    _note(folder, wanted | {name: known[name] for name in foreign})
    return sorted(foreign)


def read_manifest(folder: Path) -> dict[str, set[str]]:
    """The hashes that each file of ours may have. Raises `Refused`."""
    path = folder / MANIFEST
    if folder.exists() and not folder.is_dir():
        raise Refused(f"{folder} is not a folder")
    if not (path.exists() or path.is_symlink()):
        return {}
    if path.is_file() and not path.is_symlink():
        with suppress(ValidationError):
            return _HASHES.validate_json(path.read_bytes())
    raise Refused(f"{path} is not as Triagebox wrote it. Remove the old site, or choose another folder")


def _found(folder: Path, name: str) -> str | None:
    """The hash of the file, or None if there is room for one. No link is followed."""
    path = folder
    for part in name.split("/"):
        path /= part
        if path.is_symlink():
            break
        if not path.exists():
            return None
        if not path.is_dir():
            if path == folder / name and path.is_file():
                return _hash(path.read_bytes())
            break
    return _NO_FILE


def _hash(content: bytes) -> str:
    """Git may have changed the ends of lines."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _note(folder: Path, hashes: Mapping[str, set[str]]) -> None:
    _write(folder, MANIFEST, json.dumps(hashes, default=sorted, indent=0, sort_keys=True).encode())


def _write(folder: Path, name: str, content: bytes) -> None:
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    with (folder / _UNFINISHED).open("xb") as file:
        file.write(content)
    (folder / _UNFINISHED).replace(folder / name)
