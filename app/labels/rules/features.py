"""Turn a report into named features, and names into the hashed columns that a model stores.

Stored models outlive releases, so a name keeps its meaning for good: a changed feature gets a new name.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from app.labels.rules import findings
from app.labels.rules.cues import Cue, find_cues, sentences_of, stem, words_of
from app.labels.rules.forms import DENIAL
from app.labels.rules.reading import MAX_LINE, Opening
from app.labels.rules.signs import find_signs
from app.labels.rules.vocabulary import SAID_BY_NO, SETTINGS, STATEMENTS
from app.text import one_line

COLUMNS = 1 << 18
WORDS = ("title ", "prose ", "error ", "any ")
"""How the names of single words begin."""

_PAIR_REACH = 12
_STATEMENT_OF = {part: name for name, parts in STATEMENTS.items() for part in parts.split()}
_SHOWN_BY = {name: frozenset(features.split()) for name, features in SETTINGS.items()}

# What a feature is worth when present. Words are many, so each group of them is scaled to one length.
_GROUP_LENGTH = {"title": 0.8, "prose": 0.8, "error": 0.4, "any": 1.2, "pair": 1.0, "letters": 0.8}
_CONCEPT_VALUE = {"title": 0.4, "prose": 0.2, "error": 0.12, "any": 0.15, "heading": 0.2}
_PAIR_VALUE = {"title": 0.2, "prose": 0.15, "error": 0.05, "any": 0.1, "heading": 0.15}
_STATEMENT_VALUE = {
    "title": 0.8,
    "prose": 0.5,
    "error": 0.4,
    "any": 0.4,
    "lead": 0.3,
    "brief": 0.6,
    "heading": 0.5,
}
_BARE_VALUE = 0.5
_SIGN_VALUE = 0.5
_TOGETHER_VALUE = 0.2
_FORM_VALUE = 0.35
_FORM_LETTERS = 40
_SIGN_WORDS = 8
_LEAD_SENTENCES = 2
_BRIEF_LETTERS = 150
_LINK_SIGN = "ci-run"
"""An address explains nothing, so this sign is never quoted."""


@dataclass(frozen=True, slots=True)
class Features:
    """Every feature of one text by name, and where those that can be quoted were said."""

    values: dict[str, float]
    cues: dict[str, Cue]

    def add(self, name: str, value: float, cue: Cue | None) -> None:
        """The first of a name stands."""
        if name not in self.values:
            self.values[name] = value
            if cue:
                self.cues[name] = cue


def describe(title: str, opening: Opening, tests: Sequence[str] | None = None) -> Features:
    """The features of a report, whose title names `tests` if they are given."""
    features, tests = Features({}, {}), findings.tests_in(title) if tests is None else tests
    stems: dict[str, list[str]] = {"pair": []}
    is_brief = _is_brief(opening)
    for field, sentences in _fields(title, opening).items():
        stems[field] = []
        for number, sentence in enumerate(sentences):
            words = words_of(sentence)
            stems[field] += (own := list(map(stem, words)))
            if field != "error":
                stems["pair"] += map(" ".join, pairwise(own))
            if field == "title":
                stems["letters"] = [w[at : at + 4] for w in words if len(w) > 4 for at in range(len(w) - 3)]
                cues = find_cues(sentence, words, len(words), *tests[:1])
            else:
                cues = find_cues(sentence, words, _PAIR_REACH)
            _add_cues(features, _groups(field, number, is_brief), cues)
    _add_form(features, opening, names_test=bool(tests))
    _add_signs(features, title, opening, tests)
    _add_combinations(features, is_bare=not opening.prose)
    stems["any"] = stems["title"] + stems["prose"]
    stems["title"] += map(" ".join, pairwise(tuple(stems["title"])))
    for group, terms in stems.items():
        names = dict.fromkeys(map(f"{group} ".__add__, terms))
        # Count at least 10 words, so that those of a very short text don't weigh too much.
        features.values.update(dict.fromkeys(names, _GROUP_LENGTH[group] / max(len(names), 10) ** 0.5))
    return features


def describe_remark(opening: Opening, report: Features) -> Features:
    """The vocabulary's features in a comment's own sentences, as if they had opened the `report`."""
    features, is_brief = Features({}, {}), _is_brief(opening)
    for number, sentence in enumerate(sentences_of(opening.prose)):
        _add_cues(features, _groups("prose", number, is_brief), _cues_of(sentence))
    _add_settings(features, [name for name in SETTINGS if f"in {name}" in report.values])
    return features


def find_words(names: Iterable[str], title: str, opening: Opening) -> Iterator[tuple[str, Cue]]:
    """Where each of the features `names` was first said, for those that are words."""
    wanted = {name.partition(" ")[2].split(" ")[0]: name for name in names}
    for sentence in chain.from_iterable(_fields(title, opening).values()):
        for at, word in enumerate(map(stem, words_of(sentence))):
            if word in wanted:
                yield wanted.pop(word), Cue(sentence, at, at + 1)
        if not wanted:
            return


def columns(names: Iterable[str]) -> NDArray[np.int64]:
    """The column of each feature name."""
    return np.fromiter(map(crc32, map(str.encode, names)), np.int64) % COLUMNS


def _fields(title: str, opening: Opening) -> dict[str, Sequence[str]]:
    return {
        "title": [one_line(title[:MAX_LINE])],
        "prose": sentences_of(opening.prose),
        "error": opening.errors,
    }


def _is_brief(opening: Opening) -> bool:
    return sum(map(len, opening.prose)) <= _BRIEF_LETTERS


def _groups(field: str, number: int, is_brief: bool) -> tuple[str, ...]:
    """The groups of features that a field's sentence counts in. In a brief text, nothing is an aside."""
    if field != "prose":
        return (field, "any") if field == "title" else (field,)
    return (field, "any") + ("lead",) * (number < _LEAD_SENTENCES) + ("brief",) * is_brief


def _cues_of(sentence: str) -> Iterator[tuple[str, Cue]]:
    return find_cues(sentence, words_of(sentence), _PAIR_REACH)


def _add_cues(features: Features, groups: Sequence[str], cues: Iterable[tuple[str, Cue | None]]) -> None:
    for said, cue in cues:
        worth, statement = _PAIR_VALUE if "+" in said else _CONCEPT_VALUE, _STATEMENT_OF.get(said)
        for group in groups:
            if group in worth:
                features.add(f"{group}:{said}", worth[group], cue)
            if statement:
                features.add(f"{group}!{statement}", _STATEMENT_VALUE[group], cue)


def _add_form(features: Features, opening: Opening, *, names_test: bool) -> None:
    """An answer counts as the sentence that it stands for. A template's lines tell its forms apart."""
    for meaning, written in opening.answers:
        quoted = _whole(written, MAX_LINE)
        # Under a test's name, "Does it pass on retry?" asks about that test.
        said = [name for name, _ in _cues_of(meaning + " test" * names_test)]
        if meaning.startswith(DENIAL):
            said = [
                name for name in said if SAID_BY_NO.issuperset(name.split("+")) or name.startswith("not-")
            ]
        _add_cues(features, ("prose", "any", "lead", "brief"), ((name, quoted) for name in said))
    for heading in opening.headings:
        _add_cues(features, ("heading",), _cues_of(heading))
    for line in opening.form:
        features.add(f"form={line[:_FORM_LETTERS].lower()}", _FORM_VALUE, None)


def _add_signs(features: Features, title: str, opening: Opening, tests: Sequence[str]) -> None:
    named = (("title-test", test) for test in tests)
    for kind, passage in (
        *opening.signs,
        *find_signs(title[:MAX_LINE]),
        *named,
        *findings.in_body(opening),
    ):
        features.add(
            f"shows:{kind}", _SIGN_VALUE, None if kind == _LINK_SIGN else _whole(passage, _SIGN_WORDS)
        )


def _add_combinations(features: Features, *, is_bare: bool) -> None:
    """What a linear model cannot see by itself: "intermittent" means one thing beside a failed test."""
    _add_settings(
        features, [name for name, shown in _SHOWN_BY.items() if not shown.isdisjoint(features.values)]
    )
    facts = sorted(name for name in features.values if name.startswith(("shows:", "any!")))
    for one, other in combinations(facts, 2):
        features.add(f"{one}&{other}", _TOGETHER_VALUE, features.cues.get(one))
    if is_bare:
        # A title that stands alone has no sentences to back it, so what it says gets a second weight.
        for name in [name for name in features.cues if name.startswith("title!")]:
            features.add(f"bare {name}", _BARE_VALUE, features.cues[name])


def _add_settings(features: Features, settings: Iterable[str]) -> None:
    said = [name for name in features.cues if name.startswith(("title", "any")) and "+" not in name]
    for setting in settings:
        features.add(f"in {setting}", _SIGN_VALUE, None)
        for name in said:
            features.add(f"in {setting} {name}", features.values[name], features.cues[name])


def _whole(passage: str, limit: int) -> Cue | None:
    count = min(len(words_of(passage)), limit)
    return Cue(passage, 0, count) if count else None
