"""A repository's configuration: the shape of `.github/triagebox.yml`, and of the dashboard's settings."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    StringConstraints,
    field_validator,
    model_serializer,
    model_validator,
)

from app.config import globs, parts, time_zones

BUILT_IN = ("flaky-test", "performance", "build-failure")
"""The labels that every repository has. Any other under `labels` is one of the tracker's own.

Stored label models have their columns in this order.
"""
Switch: TypeAlias = Literal[
    "issue_labels",
    "pull_labels",
    "duplicate_comments",
    "history_comments",
    "ci_comments",
    "new_issues_per_day",
]
Weekday: TypeAlias = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]

MAX_GLOBS = 100
MAX_OWN_LABELS = 100
MAX_PROJECTS = 20
DEFAULT_PRECISION = 0.9

Name = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00-\x1f]{1,100}$")]
ADDRESS = r"^[A-Za-z0-9._%+'=-]{1,64}@[A-Za-z0-9.-]{1,200}$"
Address = Annotated[str, StringConstraints(strip_whitespace=True, pattern=ADDRESS)]
Glob = Annotated[
    str,
    StringConstraints(strip_whitespace=True, pattern=r"^[^\x00-\x1f]{1,200}$"),
    AfterValidator(globs.checked),
]
ProjectKey = Annotated[
    str, StringConstraints(strip_whitespace=True, to_upper=True, pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")
]
Score = Annotated[float, Field(ge=0, le=1)]


def built_in_like(name: str) -> str | None:
    """The built-in label that `name` may be a slip for."""
    lowered = name.lower()
    begun = [label for label in BUILT_IN if lowered in ("flaky", "perf") and label.startswith(lowered)]
    return next(iter(begun or get_close_matches(lowered, BUILT_IN, 1, 0.8)), None)


def _address_and_part(given: str) -> str:
    address, _, part = " ".join(given.split()).partition(" ")
    if not re.fullmatch(ADDRESS, address):
        raise ValueError("give a mail address and then a part, as in `net@example.org path:tests/net/`")
    return f"{address} {parts.parse(part)}"


class _Section(BaseModel):
    # A misspelt key is an error: silently ignoring it could leave a switch on.
    model_config = ConfigDict(frozen=True, extra="forbid")


class LabelConfig(_Section):
    """A built-in label in this repository, or one of its own."""

    name: Name | None = None
    """The name that the bot writes. By default the repository's own label of that meaning, or else `LABEL`.
    One name cannot stand for two labels."""
    also: tuple[Name, ...] = ()
    """Other labels of the repository that mean the same."""
    apply: Score | None = None
    """The score, from 0 to 1, from which it is applied. By default the model's."""
    suggest: Score | None = None
    """The score from which it is suggested, not above `apply`. By default the model's."""
    precision: Score | None = None
    """What an own label must reach on later threads before it is applied. By default 0.9."""
    learn: bool | None = None
    """False drops an own label, as a file must say of one that was saved in the settings."""

    @model_serializer(mode="wrap")
    def _without_unset(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """A built-in label shows no setting that it cannot have."""
        return {k: v for k, v in dump(self).items() if v is not None or k not in ("precision", "learn")}

    @model_validator(mode="after")
    def _ordered(self) -> "LabelConfig":
        if self.apply is not None and self.suggest is not None and self.suggest > self.apply:
            raise ValueError("`suggest` must not be above `apply`")
        return self


class Writes(_Section):
    """What the bot may do in live mode."""

    issue_labels: bool = True
    """Label issues."""
    pull_labels: bool = False
    """Label pull requests."""
    duplicate_comments: bool = True
    """Name the earlier issue that a new one probably repeats."""
    history_comments: bool = True
    """Give a flaky test's history, and a slowdown's timings."""
    ci_comments: bool = True
    """Sort a pull request's failing tests into known flakes and new failures."""
    new_issues_per_day: Annotated[int, Field(ge=0, le=20)] = 0
    """How many issues it may open in 24 hours for untracked flaky tests; at most 20."""
    mention_owners: bool = False
    """Such an issue mentions up to three of the test's owners."""


class Limits(_Section):
    """How much the bot may write."""

    writes_per_hour: Annotated[int, Field(ge=1, le=400)] = 120
    """The repository's budget, from 1 to 400. Labelling the backlog stops at half of it."""
    storm: Annotated[int, Field(ge=1, le=400)] = 40
    """More actions of its own than this in ten minutes, and it stops until a maintainer releases it."""


class Ignore(_Section):
    """Threads that the bot leaves alone."""

    authors: tuple[Name, ...] = ()
    """The bot leaves these people's threads alone. Case and `[bot]` do not count."""
    labels: tuple[Name, ...] = ()
    """It leaves threads with these labels alone. They are still listed, and commands still work."""

    def covers(self, author: str | None, labels: Iterable[str]) -> bool:
        """Whether a thread with this author and these labels is ignored. Case and `[bot]` play no part."""
        authors = {name.lower().removeprefix("@").removesuffix("[bot]") for name in self.authors}
        if (author or "").lower().removesuffix("[bot]") in authors:
            return True
        return not {name.lower() for name in self.labels}.isdisjoint(name.lower() for name in labels)


class Tests(_Section):
    """The paths and names that are tests, and those that are not, whatever conventions say."""

    patterns: Annotated[tuple[Glob, ...], Field(max_length=MAX_GLOBS)] = ()
    """Up to 100 globs of paths or names that are tests, whatever conventions say. They are written as in
    `.gitignore`, and tried on a whole name and on its parts: `tests/legacy/`, `*TestKit`,
    `org.example.slow.*`."""
    ignore: Annotated[tuple[Glob, ...], Field(max_length=MAX_GLOBS)] = ()
    """Globs of those that are not. It wins over `patterns`."""

    def says(self, name_or_path: str) -> bool | None:
        """True for a test, False for none, None if neither list has it. `ignore` wins."""
        if globs.matches(self.ignore, name_or_path):
            return False
        return globs.matches(self.patterns, name_or_path) or None


class Jira(_Section):
    """The projects whose tickets belong to this repository. Which Jira has them is the operator's to say."""

    projects: Annotated[tuple[ProjectKey, ...], Field(max_length=MAX_PROJECTS)] = ()
    """The keys of up to 20 Jira projects whose tickets belong here, such as `[KAFKA]`."""


class Digest(_Section):
    """Who gets the weekly mail, and when."""

    people: tuple[Address, ...] = ()
    """Addresses that get the weekly digest, with a link to unsubscribe."""
    lists: tuple[Address, ...] = ()
    """Mailing lists that get it, without such a link."""
    parts: tuple[Annotated[str, AfterValidator(_address_and_part)], ...] = ()
    """Each is an address, and a part that it gets in place of the whole: `owner:NAME`, `path:GLOB` or
    `component:NAME`."""
    day: Weekday = "monday"
    """The day of sending. A digest covers the seven days before it."""
    hour: Annotated[int, Field(ge=0, le=23)] = 9
    """The hour of sending, from 0 to 23."""
    timezone: Annotated[str, AfterValidator(time_zones.checked)] = "UTC"
    """That of the day and the hour, such as `Europe/Berlin`."""
    quiet_weeks: bool = False
    """Send it also when there is no news."""
    issue: bool = False
    """In live mode, keep it in one pinned issue."""

    @property
    def addresses(self) -> set[str]:
        """All that it names, in lower case."""
        return {each.partition(" ")[0].lower() for each in (*self.people, *self.lists, *self.parts)}


class Slack(_Section):
    """What is posted to Slack, if the operator has set a webhook."""

    digest: bool = True
    """Post the weekly digest, if the operator has set a webhook."""
    daily: bool = False
    """Post the day's top flakes, at the digest's hour."""
    notices: bool = True
    """Post when a test breaks on the mainline, or a fixed one returns."""


class RepoConfig(_Section):
    """All of it. The defaults write nothing and mail no one."""

    mode: Literal["shadow", "live"] = "shadow"
    """`shadow` decides and logs. `live` also writes what `writes` allows, each kind from when it was last
    switched on."""
    writes: Writes = Writes()
    limits: Limits = Limits()
    labels: dict[Name, LabelConfig] = Field(default_factory=dict)
    ignore: Ignore = Ignore()
    tests: Tests = Tests()
    jira: Jira = Jira()
    digest: Digest = Digest()
    slack: Slack = Slack()

    @field_validator("labels")
    @classmethod
    def _told_apart(cls, labels: dict[str, LabelConfig]) -> dict[str, LabelConfig]:
        own: dict[str, str] = {}
        for label, settings in labels.items():
            if label in BUILT_IN:
                if settings.precision is not None or settings.learn is not None:
                    raise ValueError(f"{label} is built in, so it takes neither `precision` nor `learn`")
                continue
            is_tuned = settings != LabelConfig(precision=settings.precision, learn=settings.learn)
            # By itself such a name may be the tracker's. With settings, a slip would leave those unused.
            if is_tuned and settings.precision is None and (meant := built_in_like(label)):
                raise ValueError(
                    f"is `{label}` meant to be `{meant}`? If it is the tracker's own, give it a `precision`"
                )
            if own.setdefault(label.lower(), label) != label:
                raise ValueError(f"`{own[label.lower()]}` and `{label}` are one label: case does not count")
        if len(own) > MAX_OWN_LABELS:
            raise ValueError(f"at most {MAX_OWN_LABELS} of the tracker's own labels can be learned")
        return labels

    @property
    def own_labels(self) -> dict[str, LabelConfig]:
        """The tracker's own labels that are to be learned, by name."""
        in_order = sorted(self.labels.items(), key=lambda pair: pair[0].lower())
        return {label: own for label, own in in_order if label not in BUILT_IN and own.learn is not False}

    @property
    def all_labels(self) -> tuple[str, ...]:
        return (*BUILT_IN, *self.own_labels)

    def label_named(self, name: str) -> str | None:
        """The one of `all_labels` that is called so, in whatever case."""
        alike = [label for label in self.all_labels if label.lower() == name.strip().lower()]
        return name if name in alike else next(reversed(alike), None)

    def allows(self, switch: Switch) -> bool:
        """Whether this kind of write may be sent."""
        return self.mode == "live" and bool(getattr(self.writes, switch))
