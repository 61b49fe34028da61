"""One CI run: where it ran, and what its reports say of each test."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from app import times
from app.events import MAX_NUMBER
from app.evidence import names, reported_names, signatures, stack_traces, volatile
from app.evidence.names import TestName
from app.flakes.rules.counts import Tally, tally
from app.redaction import redact_name, redact_url
from app.sources.reports import Case, Report
from app.sources.reports.cases import Attempt
from app.times import Time

MAX_ATTEMPT = 1_000_000_000
"""A build's number may stand for its attempt."""
MAX_SIGNATURES = 5
"""For one test in one run."""
UNKNOWN_COMMIT = "unknown:"
"""Starts the stand-in for a commit that was not given. Such a run is compared with no other."""

LISTED = "failure-list"
"""The `trigger` of a run that is known only from a list of failures."""

UNNAMED_RUN = UNKNOWN_COMMIT + "row:"
"""Starts the stand-in for the commit of such a run, if the list does not say which run it was."""

UNREAD = "unread"
"""Stands for the digest of an attempt's reports that could not be read."""

_TESTS_OTHER_CODE = re.compile("pull_request|merge_request|comment|workflow_run")
_JENKINS_BUILD = re.compile(r"(.+/)(\d{1,9})/?")
_SHA = re.compile(r"[0-9a-fA-F]{7,64}")
_CONTROL = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_LENGTHS = {"commit": 100, "branch": 255, "job": 255, "url": 2000, "trigger": 100, "run": 100}

Parameters: TypeAlias = Mapping[str, list[int]] | None
"""Checksums of a test's parameters under `passed` and `failed`; None if it has none.

Where they hold addresses and the like, `alike` has those that ran with these masked, and `to_rerun` those
that failed.
"""


class BadRun(ValueError):
    """A run's description that cannot be accepted. The message names the field."""


@dataclass(frozen=True, slots=True)
class Run:
    """One attempt at one job."""

    commit: str | None = None
    branch: str | None = None
    job: str = ""
    attempt: int = 1
    pull: int | None = None
    url: str | None = None
    at: Time | None = None
    trigger: str = ""
    """What started it, such as GitHub's `push`. Two triggers may test different code under one commit."""
    run: str = ""
    """The CI's id of the run whose attempts `attempt` counts. A fresh run starts at 1 again."""
    partial: bool = False
    """It was cut short, so its passes make up for no failure."""

    @property
    def tests_its_commit(self) -> bool:
        """False if it may have tested something else, as a run that a comment started does."""
        is_known = self.commit is not None and not self.commit.startswith(UNKNOWN_COMMIT)
        return is_known and not _TESTS_OTHER_CODE.search(self.trigger)

    def checked(self) -> "Run":
        """The run with its fields in their usual form, and without credentials. Raises `BadRun`."""
        text = {name: (getattr(self, name) or "").strip() for name in _LENGTHS}
        for name, value in text.items():
            if len(value) > _LENGTHS[name] or _CONTROL.search(value):
                raise BadRun(f"{name} must be one line of at most {_LENGTHS[name]} characters")
        if text["url"] and not re.fullmatch(r"https?://\S+", text["url"]):
            raise BadRun("url must start with http:// or https:// and have no spaces")
        if not 1 <= self.attempt <= MAX_ATTEMPT:
            raise BadRun(f"attempt must be from 1 to {MAX_ATTEMPT}")
        if self.pull is not None and not 1 <= self.pull <= MAX_NUMBER:
            raise BadRun("pull must be a pull request's number")
        try:
            at = times.parse(self.at) if self.at else None
        except ValueError:
            raise BadRun("at must be an ISO 8601 time, such as 2024-03-01T12:00:00Z") from None
        for name, limit in _LENGTHS.items():
            text[name] = (redact_url if name == "url" else redact_name)(text[name])[:limit]
        return replace(
            self,
            commit=commit_name(text["commit"]) or None,
            # A detached checkout calls its branch HEAD.
            branch=re.sub(r"^(?:refs/heads/|(?:refs/remotes/)?origin/|HEAD$)", "", text["branch"]) or None,
            job=text["job"],
            url=text["url"] or None,
            trigger=text["trigger"],
            run=text["run"],
            at=at,
        )


@dataclass(frozen=True, slots=True)
class Result:
    """One test in one report."""

    tally: Tally
    parameters: Parameters = None
    signatures: tuple[str, ...] = ()
    passed_in: int = 0
    """The sum of a checksum of the suite of each case that passed, which tells tests of one name apart."""
    case: Case | None = field(default=None, compare=False)
    """The first of its cases, until it is stored."""
    failure: Attempt | None = field(default=None, compare=False)
    """Likewise, the first failure among them."""

    @property
    def has_failure(self) -> bool:
        return bool(self.tally.failed or self.tally.retried)

    def is_rerun_by(self, other: "Result") -> bool:
        """Whether `other` ran every parameter with which this failed. Shards divide a test's parameters."""
        ran = {each for checksums in (other.parameters or {}).values() for each in checksums}
        own = self.parameters
        return not own or any(ran.issuperset(_of(own, kind)) for kind in ("failed", "to_rerun"))

    def __add__(self, other: "Result") -> "Result":
        one, two = self.parameters, other.parameters
        both = (
            {kind: sorted({*_of(one, kind), *_of(two, kind)}) for kind in {*one, *two}}
            if one and two
            else None
        )
        return Result(self.tally + other.tally, both or one or two, (), self.passed_in + other.passed_in)


Results: TypeAlias = dict[str, Result]


def _of(parameters: Mapping[str, list[int]], kind: str) -> list[int]:
    return parameters.get(kind, parameters["failed"] if kind == "to_rerun" else [])


def commit_name(commit: str) -> str:
    """A commit as it is stored: a hash in lower case, or any other revision as given."""
    return commit.lower() if _SHA.fullmatch(commit) else commit


def is_abbreviation(short: str, long: str) -> bool:
    """Whether both are hashes, of one commit. A revision's number, as in Subversion, is no hash."""
    are_hashes = _SHA.fullmatch(short) and _SHA.fullmatch(long) and (len(long) >= 40 or not long.isdecimal())
    return bool(are_hashes) and long.startswith(short)


def either_abbreviates(one: str, other: str) -> bool:
    return is_abbreviation(one, other) or is_abbreviation(other, one)


def attempt_after(run: Run, pages: Iterable[str]) -> int:
    """The attempt that `run` is, given the `pages` of its job's builds of the commit so far.

    Jenkins counts no attempts: a rebuild is the next build. Only a job's name rules out another platform.
    """
    own = _JENKINS_BUILD.fullmatch(run.url or "")
    if not (own and "/job/" in own[1] and run.job) or run.run or run.attempt > 1:
        return run.attempt
    others = filter(None, map(_JENKINS_BUILD.fullmatch, pages))
    return int(own[2]) if any(each[1] == own[1] and int(each[2]) < int(own[2]) for each in others) else 1


def stored_name(name: TestName) -> str:
    """`name` without its parameters, unless it would then be read as another test."""
    if name.label == name.text or names.parse(name.label).parts == name.parts:
        return name.label
    return name.text


def name_of(case: Case) -> TestName:
    """The name of the test that `case` is, or of the class, file or group whose set-up it is."""
    return reported_names.name_of(case.classname, case.name, case.file or "", case.suites)


def name_of_suite(file: str, suites: Sequence[str]) -> str:
    """The name under which a failure of the innermost of these suites itself is stored."""
    return stored_name(reported_names.name_of("", "", file, suites))


def at_fault(case: Case) -> TestName:
    """What `case` counts for. A test that never began, since its class's set-up failed, is not to blame."""
    return name_of(replace(case, name="") if case.role == "blocked" else case)


def earlier_names(reports: Iterable[Results]) -> dict[str, str]:
    """Each name by which older stores know one of these tests, and no other, with the test's name now."""
    later: dict[str, set[str]] = defaultdict(set)
    for name, result in (item for results in reports for item in results.items()):
        if (case := result.case) and case.role != "blocked":
            fields = case.written or (case.classname, case.name)
            is_plain = name == ".".join(fields)
            later[name if is_plain else stored_name(reported_names.by_class(*fields, case.file or ""))].add(
                name
            )
    return {old: min(new) for old, new in later.items() if len(new) == 1 and old not in new}


def results(report: Report) -> Results:
    """What `report` says of each test that ran, and of each set-up that failed, by its `stored_name`."""
    by_name: dict[str, list[tuple[Case, TestName]]] = defaultdict(list)
    for case in report.cases:
        if case.role == "test" or (case.role != "run" and case.failure):
            name = at_fault(case)
            by_name[stored_name(name)].append((case, name))
    found = {name: _result(cases) for name, cases in by_name.items()}
    return {name: result for name, result in found.items() if result.tally != Tally()}


def _result(cases: list[tuple[Case, TestName]]) -> Result:
    own = [case for case, _ in cases]
    passed_in = sum(
        zlib.crc32(f"{each.suite}:{each.file}".encode()) for each in own if each.outcome == "passed"
    )
    ran = [(name, bool(case.failure)) for case, name in cases if case.outcome != "skipped"]
    parameters = _parameters(ran) if any(name.parameters for _, name in cases) else None
    failure = next(filter(None, (case.failure for case in own)), None)
    return Result(tally(own), parameters, signatures_of(own), passed_in, own[0], failure)


def _parameters(names: list[tuple[TestName, bool]]) -> Parameters:
    """The checksums of one test's parameters, from its `names` and whether it failed under each."""
    rows = [(name.parameters, failed) for name, failed in names]

    def checksums(texts: Iterable[str]) -> list[int]:
        return sorted({zlib.crc32(text.encode()) for text in texts})

    found = {
        "passed": checksums(given for given, failed in rows if not failed),
        "failed": checksums(given for given, failed in rows if failed),
    }
    # What varies in a title shows only among its words.
    forms = {n.parameters: volatile.masked(n.text if "…" in n.label else n.parameters) for n, _ in names}
    alike = Counter(form for given, form in forms.items() if form != given)
    if alike:
        # Rows that differ only in what is masked cannot be told apart, so all of them must run again.
        found["alike"] = checksums(f"{form}\0{n + 1}" for form, count in alike.items() for n in range(count))
        failed = [(given, forms[given]) for given, has_failed in rows if has_failed]
        found["to_rerun"] = checksums(f"{f}\0{alike[f]}" if f != given else given for given, f in failed)
    return found


def trace_of(failure: Attempt) -> str | None:
    """What is kept of a failure's text."""
    return stack_traces.kept(_text(failure, failure.message))


def text_of(failure: Attempt) -> str:
    """All that a report says of a failure, the type of its exception included."""
    kind = failure.exception.rpartition(".")[2]
    is_named = not re.fullmatch(r"[\w$]*[A-Z][\w$]*", kind) or kind in failure.message or kind in failure.text
    return _text(failure, failure.message if is_named else f"{failure.exception}: {failure.message}")


def _text(failure: Attempt, message: str) -> str:
    """Most producers repeat the message in the text."""
    is_repeated = message.strip().partition("\n")[0][:100] in failure.text
    return failure.text if is_repeated else f"{message}\n{failure.text}"


def signatures_of(cases: Iterable[Case]) -> tuple[str, ...]:
    """The first few different signatures of these cases' failures."""
    found: set[str] = set()
    for case in cases:
        if len(found) < MAX_SIGNATURES and (failure := case.failure):
            found.add(signatures.of_failure(failure.message, failure.exception, failure.text) or "")
    return tuple(sorted(found - {""}))
