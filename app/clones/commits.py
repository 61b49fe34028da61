"""Read a clone's recent commits."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

from app import times
from app.clones.git import Clone
from app.clones.rules import commits
from app.clones.rules.commits import Commit
from app.clones.rules.entries import path_of
from app.lifecycle.commits import merged_pull
from app.text import clean
from app.times import Time

MAX_COMMITS = 5000
_SWEEP = 50
"""Whoever changes more files at once, as a formatter does, knows none of them the better for it."""
_MAX_FILES = 200
SECONDS = 12
_HEADER = re.compile(rb"\x01([0-9a-f]{40,64})\x02([0-9a-f ]*)\x02(\d{0,11})\x02(.*?)\x02(.*?)\x02(.*)", re.S)


def recent(clone: Clone, tip: str, test_files: Mapping[str, str], now: Time) -> list[Commit]:
    """The newest commits behind `tip`, as many as can be read in a few seconds.

    `test_files` gives the present path for each that a test file has had.
    """
    output, is_whole = clone.run_for(
        SECONDS,
        [
            *("-c", f"mailmap.blob={tip}:.mailmap", "log", "-z", f"-n{MAX_COMMITS}", "--name-only"),
            *("--no-renames", "--no-ext-diff", "--diff-merges=first-parent"),
            *("--format=%x01%H%x02%P%x02%ct%x02%aN%x02%aE%x02%s", tip, "--"),
        ],
        b"",
    )
    read: list[tuple[re.Match[bytes], list[str]]] = []
    for field in filter(None, output.split(b"\0")):
        if header := _HEADER.fullmatch(field):
            read.append((header, []))
        elif read:
            read[-1][1].append(path_of(field.removeprefix(b"\n")))
    found = []
    for header, paths in read if is_whole else read[:-1]:
        commit, parents, stamp, name, address, subject = (
            clean(each.decode(errors="replace")) for each in header.groups()
        )
        # The oldest commit of a shallow clone seems to add every file.
        if not parents and clone.is_shallow:
            continue
        at = time_of(stamp)
        author = commits.author_of(name, address) if " " not in parents and len(paths) <= _SWEEP else None
        files = sorted({test_files[path] for path in paths if path in test_files})[:_MAX_FILES]
        found.append(
            Commit(
                commit, parents.partition(" ")[0] or None, min(at, now), author, merged_pull(subject), files
            )
        )
    return found


def time_of(stamp: str) -> Time:
    """Git's seconds, which may be missing or absurd."""
    seconds = int(stamp) if re.fullmatch(r"[0-9]{1,11}", stamp) else 0
    return times.from_datetime(datetime.fromtimestamp(seconds, UTC))
