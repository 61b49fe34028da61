"""Paths of files, as places of tests."""

import re

_CODE = (
    r"py|rb|[cm]?[jt]sx?|go|rs|cc|cpp|cxx|sh|bash|bats|php|phpt|lua|exs|jl|dart|swift|java|kt|scala|groovy|cs|fs"
    r"|pl|tcl|sql|ll|mlir|vim|ps1|zig|nim|hs|ml|clj|erl|sol|feature|robot|coffee"
)
CODE_FILE = re.compile(rf"[^\s:]+\.(?:{_CODE})")
FILE = (
    rf"(?:[A-Za-z]:(?=[\\/]))?(?:[^\s:\[(]+\.(?:{_CODE})|[^\s:\[(/]*+/[^\s:\[(]*\.(?:R|[a-z][a-z\d]{{0,5}}))"
)
"""A file of code, or any file in a folder."""
TEST_FOLDER = re.compile(
    r"(?i:(?:[\w.-]*[_.-])?(?:tests?|specs?|e2e)|__tests__|testing|testsuite|(?:unit|js)tests?|qa|cypress|t)"
)
_WORKSPACE = re.compile(r"^.*?/(?:_?_?w|_?work|a)/([^/]+)/\1/")


def in_project(path: str) -> str:
    """`path` without what depends on the machine. Of an absolute one, that may be all above the tests."""
    path = re.sub(r"^(?:\.\.?/)+", "", path.replace("\\", "/"))
    if not re.match(r"~?/|[A-Za-z]:/", path):
        return path
    if workspace := _WORKSPACE.match(path):
        return path[workspace.end() :]
    *folders, file = path.split("/")
    roots = [
        index for index, folder in enumerate(folders) if re.fullmatch(r"tests?|specs?|__tests__|e2e", folder)
    ]
    return "/".join([*(folders[roots[-1] :] if roots else ()), file])


def stem(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def extension(path: str) -> str:
    return path.rpartition(".")[2]
