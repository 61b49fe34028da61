"""Which files of a folder or archive are worth reading, and in what order."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from app.sources import migration_archive
from app.sources.outcomes import Failed
from app.sources.streams import shown

_MAIL_FOLDERS = ("cur", "new")
_HOUSEKEEPING = re.compile(
    r"dovecot[-.].*|courier(?:imap|pop3).*|maildirfolder|maildirsize|subscriptions"
    r"|.*\.msf|Thumbs\.db|desktop\.ini"
)
_NOISE = re.compile(r"\.(?:git|hg|svn|DS_Store|AppleDouble|_.*)|__MACOSX", re.DOTALL)
_BACKED_UP_THREAD = re.compile(r"(?:.*/)?(?:issues|pulls)/\d+\.json")
_REPOSITORY_EXTRAS = (
    *("issues/attachments/", "pulls/attachments/", "repository/", "wiki/", "discussions/", "hooks/"),
    *("labels/", "milestones/", "releases/", "security-advisories/", "last_update"),
    *("issues/last_update", "pulls/last_update", "pulls/reviews_last_update"),
)
_IN_ACCOUNT = re.compile(r"((?:.*?/)??)repositories/[^/]+/")
_ACCOUNT_EXTRAS = ("account/", "gists/", "starred/", "last_update")
_SAVED_PAGE = re.compile(r"(.*)\.html?")


def walk(folder: Path) -> Iterator[Path | Failed]:
    """The files to read under `folder`, after a failure for each subfolder that cannot be listed."""
    errors: list[OSError] = []
    names: list[str] = []
    visited = {os.path.realpath(folder)}
    for parent, subfolders, files in os.walk(folder, onerror=errors.append, followlinks=True):
        here = Path(parent)
        subfolders[:] = [name for name in sorted(subfolders) if _enter(here / name, visited)]
        prefix = "".join(f"{part}/" for part in here.relative_to(folder).parts)
        names += (prefix + name for name in files if not name.startswith(".") and _may_open(here / name))
    yield from (Failed(shown(str(error.filename)), f"cannot list it: {error.strerror}") for error in errors)
    yield from (folder / name for name in select(names))


def select(names: Iterable[str]) -> list[str]:
    """Sort relative paths, leaving out what git, mail programs, browsers and the like keep for themselves.

    Other hidden names stay: whoever packed an archive may have named them.
    """
    wanted = sorted((name for name in names if not _is_noise(name)), key=lambda name: name.split("/"))
    ignored = _ignored_prefixes(wanted)
    return [name for name in wanted if ignored.isdisjoint(_prefixes(name))]


def is_hidden(name: str) -> bool:
    """Whether a member of an archive is hidden, or lies in a hidden folder."""
    return any(part.startswith(".") and part not in (".", "..") for part in _parts(name))


def _may_open(file: Path) -> bool:
    """Pipes and devices would block. A dangling link is opened, so that it fails by name."""
    return os.path.isfile(file) or not os.path.exists(file)  # noqa: PTH110, PTH113


def _enter(folder: Path, visited: set[str]) -> bool:
    # Maildir++ names its subfolders `.Lists.dev`.
    if folder.name.startswith(".") and not os.path.isdir(folder / "cur"):  # noqa: PTH112
        return False
    real = os.path.realpath(folder)
    if real in visited:
        return False
    visited.add(real)
    return True


def _parts(name: str) -> list[str]:
    # Older versions of PowerShell write backslashes into a zip.
    return name.replace("\\", "/").split("/")


def _is_noise(name: str) -> bool:
    parts = _parts(name)
    return not parts[-1] or bool(_HOUSEKEEPING.fullmatch(parts[-1])) or any(map(_NOISE.fullmatch, parts))


def _ignored_prefixes(names: list[str]) -> set[str]:
    ignored = migration_archive.extras(names)
    backups: set[str] = set()
    for name in names:
        *folders, _ = name.split("/")
        if folders and folders[-1] in _MAIL_FOLDERS:
            ignored.add("/".join([*folders[:-1], "tmp/"]))
        elif page := _SAVED_PAGE.fullmatch(name):
            ignored.add(f"{page[1]}_files/")
        elif _BACKED_UP_THREAD.fullmatch(name):
            backups.add("".join(f"{part}/" for part in folders[:-1]))
    # In a backup of a whole account, some repositories have a clone and no threads.
    accounts = {found[1] for folder in backups if (found := _IN_ACCOUNT.fullmatch(folder))}
    backups.update(found[0] for name in names if (found := _IN_ACCOUNT.match(name)) and found[1] in accounts)
    ignored.update(folder + extra for folder in backups for extra in _REPOSITORY_EXTRAS)
    ignored.update(folder + extra for folder in accounts for extra in _ACCOUNT_EXTRAS)
    return ignored


def _prefixes(name: str) -> Iterator[str]:
    yield name
    yield from (name[: slash.end()] for slash in re.finditer("/", name))
