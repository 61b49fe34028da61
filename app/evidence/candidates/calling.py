"""Whether the words beside a name plainly call it a failing test, or something else."""

import re
from dataclasses import dataclass

_REACH = 120
_LEAD = 60
_STEMS = (
    "fail", "flak", "nstab", "intermit", "sporad", "spurio", "tim", "hang", "crash", "brok", "issue", "error",
    "race", "disabled",
)  # fmt: skip
_SPACES = re.compile(r"\s{2,}|[^\S ]")
_MARKS = str.maketrans(dict.fromkeys("`*\"'‘’“”{}", ""))
_TEST = r"(?:test ?case|test|spec|scenario)"
_FLAKY = r"(?:flak(?:e?y|e[sd]?|ing|iness)|de-?flak\w+|[ui]nstable|intermittent\w*|sporadic\w*|spurious\w*)"
_FAILS = r"(?:fail(?:s|ed|ing|ures?)?|tim(?:es|ed|ing) ?out|hang(?:s|ing)|crash(?:es|ed|ing)|broken?)"
_ADVERBS = (
    r"(?:(?:is|are|was|has|have|been|keeps|became|looks|seems|to be|still|also|now|just|sometimes|often"
    r"|very|quite"
    r"|a bit|[a-z]+ly|[\d.]+%)[ _]){0,4}"
)
_VARIANT = r"(?: --?[\w=-]+){0,4}(?: ?\([^()]{0,60}\))?"
_GAP = r"[\])\s:–—-]*+"

_FAILING_TEST = (
    rf"\b(?:{_FLAKY}|failing|failed|broken|hanging)[ :_-]{{1,2}}(?:[\w-]+ ){{0,2}}{_TEST}s?(?: fail\w+)?"
    rf"|\b{_TEST}s?[ -](?:{_FLAKY}|fail(?:ures?|ing|ed|s)?|timeouts?)|\b{_TEST} (?:is|was) (?:{_FLAKY}"
    r"|failing):"
)
_INTRODUCED = re.compile(rf"(?ia)(?:{_FAILING_TEST}){_GAP}$")
_FAILS_WITHIN = re.compile(rf"(?ia)(?:{_FAILING_TEST}) (?:in|for|of){_GAP}$")
_OTHER_NAME = r"(?=[\w./:#-]{0,80}?[_./A-Z])[\w./:#-]++(?:\(\))?"
_AND = r"(?:,? and|,| &) "
_NAMES_BEFORE = re.compile(rf"(?<![\w./:#-])(?:{_OTHER_NAME}{_AND})+$")
_NAMES_AFTER = re.compile(rf"^(?:{_AND}{_OTHER_NAME})+")
# "[flaky] X", "deflake X", "DISABLED X"
_TAGGED = re.compile(
    r"(?a)(?:(?i:(?<!job )(?<!infra )(?<!build )\b(?:flak(?:e?y|(?:e|iness)(?: in| of)?)|de-?flake))"
    rf"|^DISABLED){_GAP}$"
)
_NOUN_BEFORE = re.compile(rf"(?ia)(?<![\w-])(?<!\bto )(?:unit)?{_TEST} (?:(?:named|called|script|file) )?$")
_HARNESS_BEFORE = re.compile(rf"(?ia)(?:^|[\s\[])[\w/-]*(?:tests?|qa|e2e)\]?:{_GAP}$")
_NOUN_AFTER = re.compile(rf"(?ia){_VARIANT} (?:(?:unit|e2e|integration|functional|system|ui) )?{_TEST}\b")
_IS_FLAKY = re.compile(rf"(?ia){_VARIANT}:? (?:{_TEST} )?{_ADVERBS}flak(?:e?y|e[sd]|ing)\b(?! tests?\b)")
_FAILS_AFTER = re.compile(
    rf"(?ia){_VARIANT}:? (?:\w+ )??(?:{_TEST} )?{_ADVERBS}(?:{_FAILS}|{_FLAKY})\b(?! to (?!pass|finish"
    r"|complete))"
)
_FAILURE_IN = re.compile(
    rf"(?ia)\b(?:{_FAILS}|{_FLAKY}|issues?|errors?|timeouts?|hangs?|race|crash)\W{{0,3}}"
    r"(?:(?:in|on|of|at|for|is|are|was|because of|due to|(?:when|while) running) )?(?:the )?$"
)
_COMES_AND_GOES = re.compile(rf"(?ia)\b(?:{_FLAKY}|randomly|occasionally)\b")
_THING = (
    r"(?:arg(?:ument)?|variable|var|param(?:eter)?|helper|fixture|option|flag|attribute|property|field|directory|dir"
    r"|folder|package|library|crate|job|workflow|step|stage|pipeline|task|check|action|binary|executable|table|database"
    r"|dataset|column|branch|account|user|macro|feature|plugin|image|container|runner|harness|framework|setting|api"
    r"|endpoint|command|decorator|annotation|component|widget|tool|app|service|model|metric|error|message|label)s?"
)
_THING_AFTER = re.compile(
    rf"(?ia) (?:(?:ci|helper|test|base|mock) )?(?:{_THING}\b(?!:)|(?<=helper )\w)|\s?=[^=>]"
)
_THING_BEFORE = re.compile(
    r"(?ia)(?:\b(?:argument|variable|parameter|helper(?: function| method| class)?|base class|fixture"
    r"|option|flag"
    r"|attribute|field|directory|folder|job|workflow|table|column|branch|macro|make):? |self\.|--|[$@%]"
    r"|[<=+] )$"
)
_SURELY_OTHER = re.compile(
    r"(?a)(?:\(\))? (?:argument|variable|parameter|option|flag|setting|fixture|helper|job|workflow|returns)\b"
)
_AN_EXAMPLE = re.compile(r"(?i)\b(?:an?|any|each|every) \0 (?:that|which)\b")
_NOT_RUN = re.compile(
    r"(?ia)\b(?:compil\w+|link(?:er|ing)|warnings?|lint\w*|typos?|(?:to|not) build"
    r"|build(?:ing)? (?:fail|err|of)\w*)"
)


@dataclass(frozen=True, slots=True)
class Around:
    """The rest of a name's line, without quotation marks and emphasis."""

    before: str
    after: str
    has_verdict: bool
    """Whether it has any word for failing. Most lines have none, and need no closer look."""

    @classmethod
    def of(cls, text: str, start: int, end: int) -> "Around":
        before = text[max(start - _REACH, 0) : start].rpartition("\n")[2]
        after = text[end : end + _REACH].partition("\n")[0]
        before, after = (_SPACES.sub(" ", side.translate(_MARKS)) for side in (before, after))
        line = f"{before} {after}".lower()
        if not any(stem in line for stem in _STEMS):
            return cls(before, after, False)
        # In "a_b.py and c_d.py are flaky", what is said of one is said of the other.
        return cls(_NAMES_BEFORE.sub("", before), _NAMES_AFTER.sub("", after), True)

    @property
    def _lead(self) -> str:
        return self.before[-_LEAD:]

    @property
    def is_introduced(self) -> bool:
        """Whatever follows is the name of a failing test: "Flaky test: X"."""
        return self.has_verdict and bool(_TAGGED.search(self._lead) or _INTRODUCED.search(self._lead))

    @property
    def holds_failing_test(self) -> bool:
        """ "Test failure in X", where X may as well be a module."""
        return self.has_verdict and bool(_FAILS_WITHIN.search(self._lead))

    @property
    def calls_it_test(self) -> bool:
        """As `is_introduced`, and "X is flaky", "the X test fails", "e2e: X failed"."""
        if not self.has_verdict:
            return False
        if self.is_introduced or _IS_FLAKY.match(self.after):
            return True
        has_noun = _NOUN_BEFORE.search(self._lead) or _NOUN_AFTER.match(self.after)
        return bool(has_noun and self.says_it_fails) or bool(
            _HARNESS_BEFORE.search(self.before) and _FAILS_AFTER.match(self.after)
        )

    @property
    def says_it_fails(self) -> bool:
        """It is the very thing that fails, and does not just stand in a sentence about a failure."""
        if not self.has_verdict:
            return False
        before = _NOUN_BEFORE.sub("", self._lead)
        return bool(_FAILS_AFTER.match(self.after) or _FAILURE_IN.search(before) or self.holds_failing_test)

    @property
    def only_qualifies(self) -> bool:
        """ "The Cart test fails" may give the test's subject, and not its name."""
        return bool(_NOUN_AFTER.match(self.after)) and not self.is_introduced

    @property
    def comes_and_goes(self) -> bool:
        return bool(_COMES_AND_GOES.search(f"{self.before} {self.after}"))

    @property
    def calls_it_other(self) -> bool:
        """ "The X argument", "job X", "X = 1"."""
        is_example = _AN_EXAMPLE.search(f"{self.before[-8:]}\0{self.after[:8]}")
        return bool(_THING_AFTER.match(self.after) or _THING_BEFORE.search(self.before[-20:]) or is_example)

    @property
    def defines_it_as_other(self) -> bool:
        """So plainly that it holds for the rest of the text."""
        return bool(_SURELY_OTHER.match(self.after))

    @property
    def is_about_building(self) -> bool:
        """A test file that does not compile has not failed as a test."""
        return bool(_NOT_RUN.search(f"{self.before[-50:]} {self.after[:50]}"))
