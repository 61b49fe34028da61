"""The name of a test in a report, whose producers each fill the fields of a case in their own way.

The aim is the name that the runner's log gives the test, with as much of its place as the report knows.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from app.evidence import paths, volatile
from app.evidence.names import TestName, joined, parse
from app.evidence.notations import CLASS

_SCRIPT = re.compile(r"\S+\.[cm]?[jt]sx?")
_OF_TITLES = re.compile(r".+(?:\.(?:[cm]?[jt]sx?|coffee|lua|dart|bats|jl|feature)|_spec\.rb)")
"""The files whose tests have titles, and no classes."""
_GO_TEST = re.compile(r"(?:Test|Benchmark|Example|Fuzz)\w*+(?:/.*)?")
_HAS_PLACE = re.compile(r"[\w$@-]*+(?:[./\\#]|::)\S*+(?: --?\w.*| ?[\[(].*)?")
_IDENTIFIER = re.compile(r"\w++(?:\[.*\]|\(.*\))|[A-Za-z\d]++_\w++|test[A-Z]\w*+")
_GINKGO_NODE = re.compile(r"\[It\] |\[[\w (]+Suite\)?\]")
_BROWSER = re.compile(r"[^\s(]*\d[^\s(]*_\([^()]*\)\.")
_TARGET = re.compile(r"([\w+./-]+)/([\w+-]+)")
_OF_A_RUN = re.compile(
    r"(?i)(?:(?:all|root|default|main|my|unit|integration|e2e|functional|undefined|null|unnamed|cli|arguments"
    r"|pytest|nose|nosetests|unittest|jest|vitest|mocha|cypress|rspec|phpunit|junit|gradle|surefire|tap"
    r"|command|line|tests?|suites?|specs?|results?|reports?|run|executor|\d+)[ _.-]*+)*+"
)


def name_of(classname: str, name: str, file: str = "", suites: Sequence[str] = ()) -> TestName:
    """The name of a case within these `suites`. Without a `name`, that of the class, group or file."""
    classname, name = " ".join(classname.split()), " ".join(name.split())
    if node := _GINKGO_NODE.match(name):
        # Its log leaves out the suite, which must be one word to be read as a place.
        classname = "".join(word[:1].upper() + word[1:] for word in re.findall(r"\w+", classname))
        name = name[node.end() :] if node[0] == "[It] " else ""
    classname = classname[browser.end() :] if (browser := _BROWSER.match(classname)) else classname  # Karma
    if classname.startswith("Elixir."):  # ExUnit
        classname, name = classname.removeprefix("Elixir."), name.removeprefix("test ")
    suite = suites[-1] if suites else ""
    if classname == "test" != suite:  # Node's runner
        classname = ""
    if found := _of_runner(classname, name, suite):
        return parse(found)
    groups = [each for each in suites if is_telling(each) and not _is_file_of_titles(each)]
    if files := list(filter(_is_file_of_titles, (file, classname, *reversed(suites)))):
        place = max((each for each in files if each.endswith(files[0])), key=len)
        return parse(joined(paths.in_project(place), *_titles(classname, name, place, groups)))
    if not classname and not _HAS_PLACE.fullmatch(name):
        own = paths.in_project(file) if paths.CODE_FILE.fullmatch(file) else ""
        return _in_groups(own, _titles("", name, own, groups))
    if suite.endswith((f"/{classname}", f".{classname}")) and classname:
        classname = suite  # With its package.
    if re.fullmatch(r"[a-z][\w.-]*", classname) and re.fullmatch(r"[a-z\d]+(?:-[a-z\d_]+)+", name):
        return parse(f"{classname}/{name}")  # Here a hyphen starts no variant, as it does after a method.
    return by_class(classname, name, file) if name else parse(classname)


def by_class(classname: str, name: str, file: str = "") -> TestName:
    """The name as far as the class gives it. Older stores hold every test under this name."""
    classname, name = " ".join(classname.split()), " ".join(name.split())
    if not classname or not name or name.startswith((f"{classname}.", f"{classname}::")) or name == classname:
        return parse(name or classname or file or "unnamed test")
    if file.endswith(".py"):
        module = re.sub(r"[/\\]", ".", file.removesuffix(".py")).lstrip(".")
        if f"{classname}.".startswith(f"{module}."):
            return parse("::".join([file, *filter(None, classname[len(module) :].split(".")), name]))
    if name.endswith(f" {classname}") or name.startswith(f"{classname} ") or classname.endswith("_spec"):
        return parse(name)  # Mocha and RSpec put the whole description in `name`.
    if " " in classname:
        return parse(joined(classname, name))
    if "::" in name:
        return parse(f"{classname}::{name}")
    dotted = parse(f"{classname.replace(chr(92), '.')}.{name}")
    if " " not in dotted.label and not dotted.steps:
        return dotted
    if " {" in name and dotted.label != dotted.text:
        return dotted
    return parse(f"{classname} > {name}" if is_class(classname) else joined(classname, name))


def is_class(text: str) -> bool:
    return CLASS.fullmatch(text) is not None


def is_script(text: str) -> bool:
    """Whether this is the path of a file of JavaScript or TypeScript."""
    return _SCRIPT.fullmatch(text) is not None


@lru_cache(maxsize=1000)
def is_telling(suite: str) -> bool:
    """Whether a suite's name says which tests it holds, and not just which runner or run this is."""
    return not (_OF_A_RUN.fullmatch(suite) or re.search(r"\d{4}", suite) or volatile.masked(suite) != suite)


def _of_runner(classname: str, name: str, suite: str) -> str | None:
    """The id of a test that is a whole target or file, for the runners that write it in pieces."""
    if name == suite and classname in ("", name) and "/" in name and not paths.CODE_FILE.fullmatch(name):
        target = _TARGET.fullmatch(re.sub(r"_shard_\d+/\d+$", "", name))
        return target and f"//{target[1].lstrip('/')}:{target[2]}"  # Bazel
    if suite and classname.startswith(f"{suite}.") and re.fullmatch(r"[\w+.-]+\.[a-z]{1,5}", name):
        folder = classname[len(suite) + 1 :]  # lit repeats the suite where there is no folder.
        return name if folder == suite else f"{folder}/{name}"
    return None


@lru_cache(maxsize=1000)
def _is_file_of_titles(text: str) -> bool:
    """A group may be called `Node.js`, or `parser.js` after what it tests."""
    return bool(_OF_TITLES.fullmatch(text) and re.search(r"(?i)[/\\]|test|spec|\.cy\.|e2e|\.feature$", text))


def _titles(classname: str, name: str, file: str, groups: Sequence[str]) -> list[str]:
    """The groups and the title of a test in `file`."""

    def is_file(text: str) -> bool:
        own, whole = (re.sub(r"[/\\]", ".", each).strip(".") for each in (text, file))
        is_module = own.endswith("_spec") and f".{own}." in f".{whole}"  # RSpec
        return bool(own) and (is_module or f".{whole}".endswith(f".{own}") or f".{own}".endswith(f".{whole}"))

    if file and is_file(name):
        return []
    if not classname:
        return [name] if groups and name.startswith(groups[0] + " ") else [*groups, name]
    if name == classname or name.startswith(f"{classname} ") or is_file(classname):
        return [name]
    # Mocha's reporter gives the title alone in one field, and with its groups in the other.
    for whole, title in ((name, classname), (classname, name)):
        if whole.endswith(f" {title}"):
            return [whole.removesuffix(title), title]
    return [classname, name]


def _in_groups(file: str, titles: Sequence[str]) -> TestName:
    *groups, name = titles or [""]
    if len(groups) == 1 and name and not file:
        # A suite may be the class or package that the case leaves out.
        is_code = "." in groups[0] or "::" in groups[0] or "/" in groups[0] or _GO_TEST.fullmatch(name)
        if is_code or re.search(r"(?:Tests?|Suite|Spec|IT)$|^Test", groups[0]):
            return by_class(groups[0], name)
    if groups and _IDENTIFIER.fullmatch(name):
        if not file and all(map(str.isidentifier, groups)):
            return by_class(".".join(groups), name)
        own = parse(name)
        return replace(parse(joined(file, *groups, own.label)), parameters=own.parameters)
    return parse(joined(file, *titles) or "unnamed test")
