"""What the names of a file's tests start with: a Go package, a Rust module or a Bazel package."""

import re
from collections.abc import Callable, Collection

from app.clones.rules.outline import Suite

_MODULE = re.compile(r'^module[ \t]++"?([\w./~-]++)', re.M)
_CRATE = re.compile(r"""^\[package\]\s*?\n(?:(?!\[)[^\n]*+\n){0,99}?name *+= *+["']([\w-]++)""", re.M)


class Places:
    """Reads each `go.mod` and `Cargo.toml` once."""

    def __init__(self, paths: Collection[str], read: Callable[[str], str | None]) -> None:
        self._paths, self._read = paths, read
        self._names: dict[str, str] = {}

    def of(self, file: str, suite: Suite) -> str:
        match suite.framework.place:
            case "file":
                return file
            case "package":
                return suite.package
            case "bazel":
                return "//" + file.rpartition("/")[0]
            case "go":
                module, inner = self._within(file, "go.mod", _MODULE)
                return "/".join(filter(None, (module, *inner[:-1])))
            case "crate":
                crate, inner = self._within(file.removesuffix(".rs"), "Cargo.toml", _CRATE)
                modules = inner[1:] if inner[0] in ("src", "tests", "benches") else inner
                if modules[-1:] in (["mod"], ["lib"], ["main"]):
                    modules.pop()
                return "::".join(filter(None, (crate, *modules)))
        return ""

    def _within(self, file: str, manifest: str, pattern: re.Pattern[str]) -> tuple[str, list[str]]:
        """The name in the nearest manifest, and the file's path from there."""
        parts = file.split("/")
        for depth in reversed(range(len(parts))):
            if (path := "/".join([*parts[:depth], manifest])) in self._paths:
                if path not in self._names:
                    found = pattern.search(self._read(path) or "")
                    self._names[path] = found[1] if found else "".join(parts[:depth][-1:])
                return self._names[path], parts[depth:]
        return "", parts
