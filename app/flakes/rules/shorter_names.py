"""Tests that 0.1.0 knew by a part of their name: a class, a title without its file, a function alone.

Such a name still finds its tests, and what was decided on it then holds for each of them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from app.evidence.names import TestName
from app.flakes.rules.mentions import TestMention, key_of, parsed

POINTER = "shorter-name"
"""The `place` of a row that says nothing, and only leads from a shorter name's key to its test's."""


def of_name(name: TestName) -> Iterator[str]:
    if name.file and name.steps:
        yield " › ".join(name.steps)
    elif name.steps and "{" in name.text:  # `RestIT.test {yaml=maps/zoom}`
        yield name.label.partition(" › ")[0] + ".test"


def of_mention(mention: TestMention) -> set[str]:
    return {
        *mention.shorter,
        *(short for name in (mention.name, *mention.spellings) for short in of_name(parsed(name))),
    }


def pointers(mentions: Iterable[TestMention]) -> list[TestMention]:
    """The rows by which these mentions are found under their shorter names too."""
    pairs = {
        (short, each.name): each.polled for each in mentions if each.matters for short in of_mention(each)
    }
    return [
        TestMention(short, (name,), POINTER, None, None, polled)
        for (short, name), polled in sorted(pairs.items())
        if key_of(short) != key_of(name)
    ]


class Heirs:
    """The tests that each shorter name stood for."""

    def __init__(self, mentions: Iterable[TestMention]) -> None:
        self.of_test: dict[TestName, set[TestName]] = defaultdict(set)
        self._by_key: dict[str, set[tuple[TestName, TestName]]] = defaultdict(set)
        for mention in mentions:
            for short in map(parsed, of_mention(mention) if mention.matters and not mention.polled else ()):
                self.of_test[parsed(mention.name)].add(short)
                self._by_key[short.key].add((short, parsed(mention.name)))

    def of(self, name: str) -> list[TestName]:
        wanted = parsed(name)
        alike = self._by_key.get(wanted.key, ())
        return sorted(
            {heir for short, heir in alike if short.abbreviates(wanted) or wanted.abbreviates(short)}
        )
