"""Classes, methods and functions that are named as tests are."""

import re
from collections.abc import Iterator

from app.evidence import names
from app.evidence.catalogue import Basis, Spot
from app.evidence.conventions import can_be_case, is_base, is_case, is_harness, is_suite

_HINT = re.compile(r"Test|test[\w]|_test|IT(?:Case|\b)|Suite|should[A-Z]|[a-z]_[A-Z]")
_TOKEN = re.compile(r"(?<![\w$])[\w$]++(?:(?:::|[./#>\\-]|(?<=\.py):)[\w$]++)*+")
_TEST_FILE = re.compile(r"(?:^|[/\\])(?:test_\w+|\w+_tests?)\.py$")
_METHOD_AFTER = re.compile(
    r"(?: *(?:\. | \.|#|>|::) *| +|:? +(?:- +)?(?=test)|: (?=\w+ failed$))([a-z]\w*[A-Z_]\w*|test\w+)"
)
_ARGUMENTS = r"(?:\(\))?(?:\[[^\]\n]{0,200}\])?"
_OWNER_AFTER = re.compile(
    _ARGUMENTS + r" *(?:\(|(?:test )?(?:fail\w* )?(?:in|of|from) +(?:the +)?|[-–] +)((?:\w+\.){0,20}\w+)"
)
_METHOD_FIRST = re.compile(
    r"(?<![\w.#])([a-z]++[A-Z]\w*+)(?:\(\))? [-–] ((?:[a-z]\w*+\.)++[A-Z]\w*+)(?![.#])"
)
_INSTANCE = re.compile(r"(?:[A-Z]\w*+/)?[A-Z]\w*Test\.[A-Z]\w*+/\w++")
"""One parameter of a GoogleTest test."""
_LISTED = re.compile(_ARGUMENTS + r" *(?:,|and|&|/|, and) *[.#]?")
# "shop/cart: TestTotal failed". Before a person's words, a single word is as often an area as a package.
_PACKAGE_FIRST = re.compile(
    r"^(?P<package>(?!(?:flak\w+|tests?|ci|qa|e2e|bug|fix):)[a-z][\w./-]*+): +(?P<own>Test[A-Z_]\w*|test\w+)"
    r"(?:/\S+)?(?P<verdict> fail(?:ed|ures)$)?"
)


def spots(text: str) -> Iterator[Spot]:
    """Those of a text without links, stack frames and emphasis."""
    for match in _METHOD_FIRST.finditer(text):
        if is_suite(match[2].rpartition(".")[2]) and can_be_case(match[1]):
            yield Spot(names.parse(f"{match[2]}.{match[1]}"), *match.span())
    yield from _identifiers(text)


def with_package(text: str) -> Iterator[Spot]:
    """A title's "package: name". Where that may be an area, it takes the catalogue to tell."""
    if (first := _PACKAGE_FIRST.match(text)) and not first["package"].endswith(".py"):
        name = names.parse(f"{first['package']}.{first['own']}")
        yield Spot(name, 0, first.end("own"), Basis.CONVENTION if _is_package(first) else Basis.SHAPE)


def _is_package(first: re.Match[str]) -> bool:
    package = first["package"]
    if first["own"].startswith("Test"):
        return "/" in package or (bool(first["verdict"]) and "test" not in package)
    return bool(re.search(r"(?:^|\.)(?:test_\w+|\w+_tests?)$", package))


def _identifiers(text: str) -> Iterator[Spot]:
    position, owner = 0, ""
    for token in _TOKEN.finditer(text):
        if token.start() < position or len(token[0]) > 400 or not _HINT.search(token[0]):
            continue
        in_class = token[0].startswith("test_") and text.startswith(" (__main__.", token.end())
        if not (written := token[0] if in_class else _test_in(token[0])) or text.startswith(
            ":: ", token.end()
        ):
            continue
        name, end, suite = names.parse(written), token.end(), []
        if name.is_suite:
            method = _METHOD_AFTER.match(text, end)
            if (
                method
                and can_be_case(method[1])
                and (is_case(method[1]) or text[end : method.start(1)].strip())
            ):
                name, end = (
                    names.parse(f"{written}{'::' if written.endswith('.py') else '.'}{method[1]}"),
                    method.end(),
                )
                suite = [Spot(names.parse(written), *token.span())] if ":" in method[0] else []
            elif is_base(name.key):
                continue
        elif len(name.parts) == 1:
            if (after := _OWNER_AFTER.match(text, end)) and _is_owner(after[1], written):
                name, end = names.parse(f"{written} ({after[1]})"), after.end()
            elif owner and _LISTED.fullmatch(text, position, token.start()):
                name = names.parse(f"{owner}.{written}")
        position, owner = (
            end,
            "" if name.is_suite else name.label.rpartition(".")[0] * ("::" not in name.label),
        )
        yield Spot(name, token.start(), end)
        yield from suite


def _is_owner(dotted: str, case: str) -> bool:
    last = dotted.removesuffix(f".{case}").rpartition(".")[2]
    return is_suite(last) or dotted.startswith("__main__.")


def _test_in(token: str) -> str | None:
    """The part of a run of identifiers that names a test: `FooTest.testBar` of `FooTest.testBar-cdc`."""
    if re.search(r"\.py::?[A-Za-z]", token) or _TEST_FILE.search(token):
        is_test = re.search(r"(?i)test[^:]*\.py|:test", token.rpartition("/")[2]) and (
            "::" in token or not is_harness(token.partition(":")[0])
        )
        return token if is_test else None
    if _INSTANCE.fullmatch(token):
        return token
    token = re.sub(r">\w+(?=[.#])", "", token)  # Surefire's Child>Parent.method
    token = token if token.startswith("Test") and "." not in token else re.split(r"[/\\]", token)[-1]
    words = re.split(r"::|[.#>/-]", token)
    is_in_namespace = len(words) > 2 and ".".join(words) == token and token[0].isupper()  # As in .NET
    if is_in_namespace and is_suite(words[-2]) and can_be_case(words[-1]):
        return token
    for index, word in enumerate(words):
        suite = word.partition("$")[0]
        if is_suite(suite) or is_base(suite):
            packages = [package for package in words[:index] if package.islower() or package == "__main__"]
            owner = ".".join([*packages[-index:] * ("-" not in token.partition(word)[0]), suite])
            method = (
                words[index + 1]
                if index + 1 < len(words) and f"{word}." in re.sub("#|::|>", ".", token)
                else ""
            )
            if not can_be_case(method) or "$" in word:
                return owner
            # Helpers are named `TestSomething` too, and their methods are called like any other.
            is_helper = (suite.startswith("Test") or is_base(suite)) and method[0].islower()
            return None if is_helper and not (is_case(method) or method == "test") else f"{owner}.{method}"
    if "-" in token or not is_case(words[-1]):
        return None
    in_module = len(words) > 1 and ("::" in token or any("test" in word.lower() for word in words[:-1]))
    if len(words) > 1 and not in_module and not words[-2][0].isupper():
        return None
    return token
