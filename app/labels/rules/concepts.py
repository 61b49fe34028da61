"""Find the vocabulary's concepts in a sentence."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

from app.labels.rules.vocabulary import CONCEPTS

_LONGEST_PHRASE = 4
_FLAKY_THINGS = frozenset({"wifi", "wi", "internet", "connection", "connections", "network", "networks"})
# "Fix build badge" mends no build.
_BESIDE_A_BUILD = frozenset(
    {
        "instructions",
        "doc",
        "docs",
        "documentation",
        "guide",
        "badge",
        "status",
        "warning",
        "warnings",
        "time",
    }
)
_DENIALS = frozenset({"not", "no", "isn't", "aren't", "wasn't", "never", "without", "nor", "nothing"})
# Only these may follow a denial: "not really flaky" denies, "not only slow" does not.
_FILLERS = frozenset(
    {"a", "an", "the", "really", "at", "all", "about", "any", "be", "longer", "actually", "memory"}
)
_DENIABLE = frozenset({"flaky", "sometimes", "slow", "leak", "fail", "performance", "unbuildable", "always"})
# `PerformanceCounter` complains of nothing. `CMakeLists` still names a tool, and `QueueTest` a test.
_TELLING_IN_NAMES = frozenset({"test", "fail", "hang", "crash"})
_MEANT_IN_NAMES = frozenset({"runtime", "tool", "ci", "exhausted", "source", "compiler-error"})


def _forms(word: str) -> Iterator[str]:
    """The spellings that one word of the vocabulary stands for."""
    for choice in word.split("|"):
        root = choice.removesuffix("~")
        yield root
        if root != choice:
            stems = (root.removesuffix("e"), root + root[-1])
            yield from (root + "s", root + "es", *(stem + end for stem in stems for end in ("ed", "ing")))


def _phrase_table() -> dict[tuple[str, ...], str]:
    """The concept of every phrase. One that is spelt out wins over one that is only inflected."""
    entries = [(phrase, concept) for concept, phrases in CONCEPTS.items() for phrase in phrases.split(",")]
    entries.sort(key=lambda entry: "~" not in entry[0])
    return {words: concept for phrase, concept in entries for words in product(*map(_forms, phrase.split()))}


_CONCEPT_OF = _phrase_table()
_BEGINNINGS = frozenset(phrase[:length] for phrase in _CONCEPT_OF for length in range(1, len(phrase) + 1))
_FIRST_WORDS = frozenset(phrase[0] for phrase in _CONCEPT_OF)


def find_concepts(words: Sequence[str], in_name: Callable[[int], bool]) -> dict[str, tuple[int, int]]:
    """The concepts in a sentence of lower-case `words`, each with the slice where it first stands.

    `in_name` tells whether the word at a position is only a piece of an identifier.
    """
    found: dict[str, tuple[int, int]] = {}
    for start, word in enumerate(words):
        if word not in _FIRST_WORDS or (word.startswith("flak") and _is_other_flake(words, start)):
            continue
        for end in range(start + 1, min(start + _LONGEST_PHRASE, len(words)) + 1):
            phrase = tuple(words[start:end])
            if phrase not in _BEGINNINGS:
                break
            concept = _CONCEPT_OF.get(phrase)
            if concept is None or (word == "fix" and not _BESIDE_A_BUILD.isdisjoint(words[end : end + 1])):
                continue
            if concept not in _MEANT_IN_NAMES and word != "0" and in_name(start):
                if concept in _TELLING_IN_NAMES:
                    found.setdefault(f"{concept}-name", (start, end))
            elif concept in _DENIABLE and (denial := _denial(words, start)) is not None:
                found.setdefault(f"not-{concept}", (denial, end))
            else:
                found.setdefault(concept, (start, end))
    return found


def _is_other_flake(words: Sequence[str], at: int) -> bool:
    """Whether the word at `at` is that of flake8, a Nix flake or a flaky network, and so of no test."""
    following = words[at + 1 : at + 2]
    if words[at] in ("flake", "flakes"):
        return "nix" in words or (words[at] == "flake" and following in (["0"], ["lock"]))
    return not _FLAKY_THINGS.isdisjoint(following)


def _denial(words: Sequence[str], start: int) -> int | None:
    """Where the word stands that denies the phrase at `start`, if one does."""
    for at in range(start - 1, max(start - 4, -1), -1):
        if words[at] in _DENIALS:
            return at
        if words[at] not in _FILLERS:
            break
    return None
