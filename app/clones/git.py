"""Read a clone's committed objects with the `git` program, so that nothing of the clone's is ever run.

A clone's own configuration can name programs: hooks, filters, a file monitor, a way to fetch what is missing.
So git sees that configuration only to find the clone and list its branches. All else is asked of an empty
repository of our own, which borrows the clone's objects and has no remote, attributes or replacements.
"""

import os
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from subprocess import PIPE
from typing import IO

from app import times
from app.clones.rules.entries import path_of
from app.text import shorten

_SECONDS = 600
_SAFE = {
    "LC_ALL": "C",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
}


class NotAClone(Exception):
    """The folder cannot be scanned. The message says why."""


class GitFailed(Exception):
    """Git could not read the clone."""


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    at: times.Time | None
    parents: tuple[str, ...]


def _start(
    arguments: Sequence[str], variables: Mapping[str, str], errors: int = PIPE, given: IO[bytes] | int = PIPE
) -> subprocess.Popen[bytes]:
    # Without HOME, git finds no configuration of the user's either.
    inherited = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    if (program := shutil.which("git")) is None:
        raise NotAClone("the program `git` is not on the PATH: install it")
    # Git distrusts a clone of another user's for its configuration, which is not followed here.
    command = [program, "-c", "safe.directory=*", "-c", "core.fsmonitor=", *arguments]
    environment = inherited | _SAFE | dict(variables)
    return subprocess.Popen(command, env=environment, stdin=given, stdout=PIPE, stderr=errors)


def _run(arguments: Sequence[str], variables: Mapping[str, str], given: bytes = b"") -> bytes:
    with _start(arguments, variables) as process:
        try:
            output, said = process.communicate(given, _SECONDS)
        except subprocess.TimeoutExpired:
            raise GitFailed(f"git did not answer within {_SECONDS} seconds") from None
        finally:
            process.kill()
    if process.returncode:
        raise GitFailed(shorten(said.decode(errors="replace").replace("fatal: ", ""), 300))
    return output


@contextmanager
def opened(folder: Path) -> Iterator["Clone"]:
    """The clone that holds `folder`. Raises `NotAClone` or `GitFailed`."""
    with ExitStack() as stack:
        try:
            if not folder.is_dir():
                raise NotAClone(f"{folder} is not a folder. Make a clone with `git clone`, and name that")
            own = stack.enter_context(tempfile.TemporaryDirectory(prefix="triagebox-"))
            clone = Clone(folder, Path(own), stack)
        except OSError as error:
            raise GitFailed(str(error)) from None
        yield clone


class Clone:
    """Use `opened`."""

    def __init__(self, folder: Path, own: Path, stack: ExitStack) -> None:
        self.folder = folder
        try:
            common = folder.absolute() / os.fsdecode(self._ask("rev-parse", "--git-common-dir"))
        except GitFailed as error:
            cause = "" if "not a git repository (or any" in str(error) else f": {error}"
            raise NotAClone(f"{folder} is not a git clone{cause}") from None
        self.subfolder = path_of(prefix := self._ask("rev-parse", "--show-prefix"))
        self.is_bare = self._ask("rev-parse", "--is-bare-repository") == b"true"
        self.is_shallow = (common / "shallow").is_file()
        self.is_partial = any((common / "objects/pack").glob("*.promisor"))
        is_sha256 = self._ask("rev-parse", "--show-object-format") == b"sha256"
        _run(["init", "--bare", "--template=", *["--object-format=sha256"] * is_sha256, str(own)], {})
        if self.is_shallow:
            shutil.copyfile(common / "shallow", own / "shallow")
        self._variables = {"GIT_DIR": str(own), "GIT_OBJECT_DIRECTORY": str(common / "objects")}
        # Any folder below a home that is kept in git would otherwise pass for a clone.
        if self.subfolder and not self._is_committed(os.fsdecode(prefix)):
            raise NotAClone(f"{folder} is not a git clone, nor a committed folder of the clone around it")
        self._sizes, self._contents = (self._batch(stack, mode) for mode in ("--batch-check", "--batch"))

    def _ask(self, *arguments: str) -> bytes:
        return _run(["-C", str(self.folder), *arguments], {}).removesuffix(b"\n")

    def _is_committed(self, folder: str) -> bool:
        head = self.head()[1]
        return bool(head and self.run("--literal-pathspecs", "ls-tree", head, "--", folder))

    def _batch(self, stack: ExitStack, mode: str) -> tuple[IO[bytes], IO[bytes]]:
        process = _start(["cat-file", mode], self._variables, subprocess.DEVNULL)
        stack.callback(_end, process)
        assert process.stdin and process.stdout
        return process.stdin, process.stdout

    def run(self, *arguments: str) -> bytes:
        return _run(arguments, self._variables)

    def run_for(self, seconds: float, arguments: Sequence[str], given: bytes) -> tuple[bytes, bool]:
        """What a command prints until it ends, fails or is out of time, and whether it ended well."""
        with _start(arguments, self._variables) as process:
            timer = threading.Timer(seconds, process.kill)
            timer.start()
            try:
                return process.communicate(given)[0], process.returncode == 0
            finally:
                timer.cancel()
                process.kill()

    def branches(self) -> dict[str, tuple[str, str]]:
        """Each branch, remote ones too, with its commit and the branch that it stands for, if any."""
        listed = self._ask(
            "for-each-ref", "--format=%(refname) %(objectname) %(symref)", "refs/heads", "refs/remotes"
        )
        rows = (path_of(line).split(" ") for line in listed.splitlines())
        return {name: (commit, target) for name, commit, target in rows}

    def head(self) -> tuple[str | None, str | None]:
        """The branch that is checked out, if any, and the commit, if there is one."""
        found: list[str | None] = [None, None]
        for place, question in enumerate((["symbolic-ref", "-q"], ["rev-parse", "-q", "--verify"])):
            with suppress(GitFailed):
                found[place] = path_of(self._ask(*question, "HEAD"))
        return found[0], found[1]

    def commit(self, name: str) -> Commit | None:
        """None if the clone does not have it."""
        if (content := self.content(name, 2**24, b"commit")) is None:
            return None
        head = content.partition(b"\n\n")[0].decode(errors="replace")
        stamp = re.search(r"^committer .* (\d{1,11}) [+-]\d+$", head, re.M)
        at = times.from_datetime(datetime.fromtimestamp(int(stamp[1]), UTC)) if stamp else None
        return Commit(name, at, tuple(re.findall(r"^parent ([0-9a-f]+)$", head, re.M)))

    def is_ancestor(self, earlier: str, later: str) -> bool:
        """False also where the clone cannot tell."""
        with suppress(GitFailed):
            self.run("merge-base", "--is-ancestor", earlier, later)
            return True
        return False

    def files(self, commit: str) -> dict[str, str]:
        """Each regular file's path and the id of its content. Links and submodules are left out."""
        rows = (row.partition(b"\t") for row in self.run("ls-tree", "-r", "-z", commit).split(b"\0"))
        return {path_of(path): about[12:].decode() for about, _, path in rows if about.startswith(b"100")}

    def contents(self, names: Sequence[str], limit: int) -> Iterator[bytes | None]:
        """`content` for many files, without waiting for git in between."""
        asked = "".join(f"{name}\n" for name in names).encode()
        listed = _run(["cat-file", "--batch-check", "--buffer"], self._variables, asked).splitlines()
        sizes = [_size(about.split(), b"blob", limit) for about in listed]
        with tempfile.TemporaryFile() as wanted:
            wanted.writelines(
                f"{n}\n".encode() for n, size in zip(names, sizes, strict=True) if size is not None
            )
            wanted.seek(0)
            process = _start(["cat-file", "--batch", "--buffer"], self._variables, subprocess.DEVNULL, wanted)
        try:
            assert process.stdout
            for name, size in zip(names, sizes, strict=True):
                yield None if size is None else _body(process.stdout, process.stdout.readline().split(), name)
        finally:
            _end(process)

    def content(self, name: str, limit: int, kind: bytes = b"blob") -> bytes | None:
        """An object, unless it is missing or larger than `limit`."""
        if _size(_request(self._sizes, name), kind, limit) is None:
            return None
        return _body(self._contents[1], _request(self._contents, name), name)


def _size(about: list[bytes], kind: bytes, limit: int) -> int | None:
    return int(about[2]) if len(about) == 3 and about[1] == kind and int(about[2]) <= limit else None


def _body(stream: IO[bytes], about: list[bytes], name: str) -> bytes:
    if len(about) != 3 or len(content := stream.read(int(about[2]) + 1)) <= int(about[2]):
        raise GitFailed(f"the object {name} is damaged")
    return content[:-1]


def _request(pipes: tuple[IO[bytes], IO[bytes]], name: str) -> list[bytes]:
    with suppress(BrokenPipeError):
        pipes[0].write(f"{name}\n".encode())
        pipes[0].flush()
    if not (answer := pipes[1].readline()):
        raise GitFailed(f"the object {name} is damaged")
    return answer.split()


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), process:
        process.kill()
