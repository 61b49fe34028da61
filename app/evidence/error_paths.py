"""The paths in an error. One that says where it arose is masked; one that it is about keeps its name."""

import re

FILE_WORDS = frozenset(
    re.findall(
        r"\w+",
        """access can cannot could create denied directory does doesn download eacces enoent errno
        exist fetch file filenotfounderror filenotfoundexception find found include ioexception load missing
        mkdir no nosuchfileexception open oserror permission permissionerror read source specified such
        system unable write""",
    )
)
"""What is said of any file or address that cannot be had."""

_PATH = re.compile(r"(?<![\w.~/\\<-])(?:[A-Za-z]:|@?[\w.~-]*+)(?:[/\\]++[\w.@+~$%-]++)++/?")
_ROOTED = re.compile(r"[/\\~]|[A-Za-z]:")
_SCRATCH = re.compile(
    r"(?:^|[/\\])(?:(?:\.?te?mp(?:dir|\d*)|(?:\.tmp|tmp\.)\w{6,10}|tmp\w{8})(?:[/\\]|$)"
    r"|var/folders|pytest-|junit\d)",
    re.I,
)
# Names that any package may have, so that only the folder above tells whose they are.
_STOCK = re.compile(
    r"(?:index|main|mod|lib|__init__|config|package|setup|build|cargo|cmakelists|makefile|pom|go"
    r"|src|dist|include|bin|debug|release)(?:\.[\w.]+)?",
    re.I,
)
_PACKAGES = ("node_modules", "site-packages", "dist-packages")
_WORD = re.compile(r"(?:[A-Za-z]:(?=[/\\]))?(?:<\w+>|[\w.@+~$%/\\-])++")
_BEFORE_PLACE = re.compile(r"(?:[(\[]|\b(?:in|at|from|by|under|compiling source file):? ['\"`]?)$")
# A line's number or a message follows, or the rest of a path with a space in it.
_AFTER_PLACE = re.compile(
    r"""[:(]\d|['"]?[,:] line \d| ?: (?:fatal|error|undefined ref)|(?: [A-Z(][\w()]{0,30}){1,3}[/\\]"""
)
_PROGRAM = re.compile(r"[/-](?:ld(?:\.\w+)?|(?:ba)?sh|env|python[\d.]*)$")
_LACK = re.compile(
    r"no ?such ?file|(?:not ?|ClassDef)found|does(?: not|n't) exist|missing|already added|no required module|"
    r"(?:can(?:not|'t)|could(?: not|n't)|unable to|failed to) (?:find|open|resolve|locate|load)|"
    r"loading shared",
    re.I,
)


def masked(text: str, *, is_diagnostic: bool) -> str:
    """`text` without what differs between two machines that meet the same error.

    A build tool's diagnostic is about the files that it names. Any other error mostly names the data that
    was in hand, unless it says that a file is missing.
    """
    return _PATH.sub(_name if is_diagnostic or _LACK.search(text) else "<path>", text)


def _name(found: re.Match[str]) -> str:
    path, before = found[0], found.string[max(found.start() - 16, 0) : found.start()]
    is_place = _BEFORE_PLACE.search(before) or _AFTER_PLACE.match(found.string, found.end())
    if is_place or _SCRATCH.search(path) or _PROGRAM.search(path):
        return "<path>"
    parts = re.split(r"[/\\]+", path.rstrip("/"))
    # `zlib/config.h` is not `curl/config.h`, but the folders above a rooted path are one machine's.
    is_rooted = _ROOTED.match(path) or before.endswith((")", "}"))
    start = len(parts) - 1 if is_rooted else 0 if len(parts) <= 3 else len(parts) - 2
    while start and _STOCK.fullmatch(parts[start]):
        start -= 1
    start = max((at + 1 for at, part in enumerate(parts[:-1]) if part in _PACKAGES), default=start)
    if is_rooted and parts[max(start - 1, 0)] in ("home", "Users"):
        start += 1
    kept = [part for part in parts[start:] if part.strip(".~")]
    return "/".join(kept if kept == parts else ["<path>", *kept])


def without_paths(signature: str) -> str:
    """A signature with every path masked, by which to compare the failures of tests.

    A test may make up a file's name on each run, and the signatures of stored CI results are never remade.
    """
    return _WORD.sub(lambda word: "<path>" if re.search(r"[/\\]|<path>", word[0]) else word[0], signature)
