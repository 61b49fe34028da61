"""The ways in which runners and people write a test's name."""

import re
from typing import NamedTuple

from app.evidence import paths, volatile

CLASS = re.compile(r"(?:[\w$]++\.)*+[A-Z][\w$]*+")

_FILE = re.compile(rf"({paths.FILE})(?:::?([^\[(]*+)|(?=\[| --?\w|(?<=\.rs)#)|$)(.*)", re.S)
_MODE = re.compile(r"^(?:([\w+. -]{1,60}) :: |\[[\w-]+\] )")
"""lit puts its suite before a file, and compiletest its mode."""
_HOOK = re.compile(r'"(?:before|after) (?:each|all)" hook(?:: [^"]*)? for "(.*)"$')
"""Mocha names the test that a hook failed for."""
_PHP_CLASS = re.compile(r"(?:\w++\\)++\w++(?=::|$)")
_LINE = re.compile(r"L?\d+(?::\d+)?")
_TARGET = re.compile(r"(?:@{1,2}[\w.~+-]*)?//([\w./+-]*+)(?::([\w./+-]++))?( \(.*\))?")
_PATH = re.compile(r"([\w.+-]++(?:/[\w.+-]++(?!=))*+)((?:/\S*+)?(?: --?\w.*|\[.*\]|<.*>)?)")
_SUITE = re.compile(
    r"(?:[\w$]++(?:\.|::|\\))*+(?:\w*(?:Tests?|TestCase|Suite|Spec|IT|_tests?|_spec)|Test[A-Z]\w*)"
)
_NAMED_BY_PARAMETER = re.compile(
    r"([\w.$]+?)(?:[.# ]| > )test ?(?:\{|\[(?=[^\]]*/))(?:\w+=)?(?=[^=]*[/.]\w*[A-Za-z])([^{}\[\]]+)[}\]]"
)
_IN_CLASS = re.compile(r"([\w$][^\s\[({]*+)(.*?) ?\(((?:[\w$]++\.)*+[\w$]++)\)( [\[(].*)?", re.S)
_GTEST_MACRO = re.compile(r"(?:TYPED_)?TEST(?:_[FP])?\( ?(\w+), ?(\w+) ?\)")
_GTEST_INSTANCE = re.compile(r"(?:\w+/(?=[A-Z]))?([A-Z]\w*+)(/\w+)?\.([A-Za-z]\w*+)(/\w+)?")
_GO = re.compile(r"(?:([a-z][\w.~/-]*?)\.)?((?:Test|Benchmark|Example|Fuzz)\w*+)(/\S*)?")
_GO_SUBTEST = re.compile(r"(?:^|\.)Test[A-Z_]\w*+/")
_CHAIN = re.compile(r"[\w$]++(?:(?:\.|::|#|(?<=[a-z])-(?=[\w-]++[.:]))[\w$]++(?!=))*+")
_DOTNET_CLASS = re.compile(r"[A-Z][\w.]*+(?:\+[A-Z]\w*+|`\d++)++\.")
"""A nested or generic one."""
_PARAMETERS = re.compile(r"$|[\[({]|\.\w+=| [\[{]|-[\w.-]+$|:\d+$| --\w| with data set ")
_SEPARATOR = re.compile(r"::|[.#$/\\]")
_STEP = re.compile(" [›>] ")
_SCRIPT = re.compile(r"(?i)[^›]+? (?:end[- ]to[- ]end|e2e) test\b|[^›]+ test$")
_SCRIPT_FILLER = re.compile(r"(?i)^run(?:ning)? |\b(?:nightly|end[- ]to[- ]end|e2e)\b")
_BRACKETED = re.compile(r" ?\([^()]*\)")
_NO_MODULE = frozenset({"", "__main__", "__init__"})
# What runners report in place of a method when a whole class or module could not run.
_NO_METHOD = frozenset(
    {"classMethod", "initializationError", "executionError", "setUpClass", "tearDownClass", "setUpModule"}
)


class Read(NamedTuple):
    """The fields of `names.TestName`."""

    parts: tuple[str, ...]
    label: str
    parameters: str = ""
    file: str = ""
    steps: tuple[str, ...] = ()


def read(text: str) -> Read:
    """`text` in the first notation that fits. What fits none is a title alone, as Mocha and RSpec give."""
    notations = (
        _placed,
        _target,
        _in_file,
        _named_by_parameter,
        _gtest,
        _go,
        _path,
        _chain,
        _gradle,
        _in_class,
    )
    for notation in notations:
        if (found := notation(text)) and found.parts:
            return found
    if script := _script(text):
        return Read((_retyped(script),), script, text, steps=(script,))
    return _titled(Read((), ""), text)


def _split(text: str) -> tuple[str, ...]:
    return tuple(part for part in _SEPARATOR.split(text) if part not in _NO_MODULE)


def _titled(place: Read, title: str, separator: str = " › ") -> Read:
    """A title with its groups is one part, since many runners put only a space between them."""
    own, mark, data = _HOOK.sub(r"\1", title).partition(" with data set ")
    parameters = " ".join([*volatile.parts(own), *[data] * bool(mark)])
    own = volatile.masked(own)
    steps = tuple(_STEP.split(own.removesuffix("()") or own))  # Kotlin's reports add the brackets.
    label = separator.join(filter(None, (place.label, own if " › " in own else _STEP.sub(" › ", own))))
    return Read((*place.parts, " ".join(steps)), label, parameters, place.file, steps)


def _placed(text: str) -> Read | None:
    """`login.spec.ts > form > keeps the draft`, and what `names.joined` writes."""
    if not (step := _STEP.search(text)) or " " in (place := text[: step.start()]):
        return None
    title = text[step.end() :]
    if found := _target(place) or _in_file(place):
        if found.file.endswith(".py") and " " not in (inner := _STEP.sub("::", title)):
            return _in_file(f"{place}::{inner}")
        return _titled(found, title)
    if step[0] == " > ":
        return None
    if _SUITE.fullmatch(place):
        return _titled(Read(_split(place), place), title)
    return _titled(found, title) if "/" in place and (found := _path(place)) else None


def _target(text: str) -> Read | None:
    """Bazel's `//src/net:socket_test`."""
    if not (match := _TARGET.fullmatch(text)):
        return None
    own = match[2] or match[1].rpartition("/")[2]
    if not own:
        return None
    return Read((*_split(match[1]), own), f"//{match[1]}:{own}", (match[3] or "").strip())


def _in_file(text: str) -> Read | None:
    """`tests/test_a.py::TestB::test_c[1]`, nose's `tests/test_a.py:TestB.test_c` and `backup.py --legacy`."""
    if (mode := _MODE.match(text)) and (found := _in_file(text[mode.end() :])) and found.parts:
        suite = mode[1] and mode[1].lower()
        return found._replace(parts=(suite, *found.parts), label=mode[0] + found.label) if suite else found
    text = text.replace("::()::", "::")
    if not (match := _FILE.fullmatch(text)) or _GO_SUBTEST.search(match[1]):
        return None
    if not (own := paths.stem(file := paths.in_project(match[1]))):
        return None
    place = *_split(file.rpartition("/")[0]), *(_split(own) if file.endswith(".py") else [own])
    inner = (match[2] or "").strip()
    if " " in inner:
        return _titled(Read(place, file, file=file), inner + match[3])
    within = () if _LINE.fullmatch(inner) else _split(inner)
    return Read(place + within, "::".join([file, *within]), match[3].strip(), file)


def _named_by_parameter(text: str) -> Read | None:
    """`RestIT.test {yaml=search/10_basic/Empty}`: one method runs every test, each from a file."""
    if not (match := _NAMED_BY_PARAMETER.fullmatch(text)) or not CLASS.fullmatch(match[1]):
        return None
    return _titled(Read(_split(match[1]), match[1]), match[2])


def _path(text: str) -> Read | None:
    """`parallel/test-close`, `net_tests/parses`, `restore/small/nodes=4` and `test-close`."""
    text = re.sub(r"^\[[\w-]+\] (?=\S+/)", "", text)
    text = re.sub(r"^([a-z][\w-]*+)\.(?=test-)", r"\1/", text)  # As Node's Jenkins writes it.
    if not (match := _PATH.fullmatch(text)) or _GO.fullmatch(text):
        return None
    folder, _, own = match[1].rpartition("/")
    if not folder and not match[2].startswith("/") and not re.fullmatch(r"[a-z\d_]+(?:-[\w+]+)+", own):
        return None
    inner = _split(own) if re.search(r"\.[A-Za-z]", own) else (own,)
    return Read((*_split(folder), *inner), match[1], match[2].strip())


def _dotted(text: str, parameters: str) -> Read:
    text = text.removeprefix("__main__.").replace("#", ".")
    owner, _, own = text.rpartition(".")
    if owner and own in _NO_METHOD:
        text = owner
    if "::" in text and text[0].isupper():
        text = text.replace("::", ".")
    return Read(_split(text), text, parameters.strip())


def _gtest(text: str) -> Read | None:
    """`TEST(Suite, Name)` and `Instance/Suite.Name/0`."""
    if match := _GTEST_MACRO.fullmatch(text):
        return Read((match[1], match[2]), f"{match[1]}.{match[2]}")
    text = re.split(r", where (?:GetParam|TypeParam)", text)[0]
    if (match := _GTEST_INSTANCE.fullmatch(text)) and (match[2] or match[4]):
        instance = text[: match.start(1)] + (match[2] or "") + (match[4] or "")
        return Read((match[1], match[3]), f"{match[1]}.{match[3]}", instance)
    return None


def _go(text: str) -> Read | None:
    """`example.org/pkg.TestName/subtest`. Subtests are parameters: most are rows of a table."""
    if "/" not in text or not (match := _GO.fullmatch(text)):
        return None
    label = text[: match.end(2)]
    return Read(_split(label), label, match[3] or "")


def _chain(text: str) -> Read | None:
    """`pkg.Class.method[1]`, `Class#method(String)`, `module::test` and `Class.test.quorum=zk`."""
    if php := _PHP_CLASS.match(text):
        text = php[0].replace("\\", ".") + text[php.end() :]
    if dotnet := _DOTNET_CLASS.match(text):
        text = re.sub(r"`\d+", "", dotnet[0]).replace("+", ".") + text[dotnet.end() :]
    if not (match := _CHAIN.match(text)) or not _PARAMETERS.match(rest := text[match.end() :]):
        return None
    if rest and match[0].isidentifier() and _in_class(text):
        return None
    if rest.startswith("(") and not re.search(r"[)\]]$|\)\.\w+=", rest):
        return None
    # "Volumes [Serial] should mount" is a sentence.
    if rest.startswith((" [", " {")) and match[0].isalpha() and not rest.endswith(("]", "}")):
        return None
    return _dotted(match[0], rest)


def _gradle(text: str) -> Read | None:
    """`pkg.Class > Nested > method(int) > [1] 5`, where the method may also be a description."""
    steps = text.split(" > ")
    if len(steps) == 1 or " › " in text:
        return None
    for index, step in enumerate(steps):
        if "." in step and (whole := _chain(step)) and not CLASS.fullmatch(whole.label):
            return whole._replace(parameters=whole.parameters + " > ".join(steps[index + 1 :]))
    if described := re.fullmatch(r"((?:[a-z]\w*\.)+[A-Z][\w$]*)\.(.+)", steps[-1]):  # TestNG's suites lead
        steps = list(described.groups())
    start = next((i for i, step in enumerate(steps[:-1]) if CLASS.fullmatch(step)), None)
    if start is None:
        return None
    end = next(
        i for i in range(start + 1, len(steps)) if i == len(steps) - 1 or not CLASS.fullmatch(steps[i])
    )
    owner = "$".join(steps[start:end])
    if method := _chain(steps[end]):
        return _dotted(f"{owner}.{method.label}", " ".join([method.parameters, *steps[end + 1 :]]))
    description, bracket, variant = " ".join(steps[end:]).partition(" [")
    found = _titled(Read(_split(owner), owner), description, " > ")
    return found._replace(parameters=found.parameters + bracket.strip() + variant)


def _in_class(text: str) -> Read | None:
    """JUnit 4's `method[1](pkg.Class)` and unittest's `test_a (module.Class)`."""
    if not (match := _IN_CLASS.fullmatch(text)) or match[2][:1] not in ("", "[", "(", "{"):
        return None
    method, owner = match[1], match[3]
    if "unittest.loader." in owner:
        return _dotted(method, "")
    if "." not in owner and not re.search(r"Test|IT(?:Case)?$|Suite$|Spec$|^test_", owner):
        return None
    if owner.startswith("java."):
        return None
    return _dotted(f"{owner.removesuffix(f'.{method}')}.{method}", match[2] + (match[4] or ""))


def _script(text: str) -> str | None:
    """The name of an end-to-end script without its variant, which stands in brackets or after "test"."""
    if " test" not in text or not text[0].isupper():
        return None
    match = _SCRIPT.match(_BRACKETED.sub("", text))
    return match[0] if match else None


def _retyped(script: str) -> str:
    """People retype these names freely."""
    return " ".join(re.findall(r"\w+", _SCRIPT_FILLER.sub(" ", script).casefold()))
