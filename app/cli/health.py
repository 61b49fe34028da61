"""`triagebox health`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from app import times
from app.cli import session
from app.cli.output import JsonFlag, fail, failing_on, print_json, printable, warn

if TYPE_CHECKING:
    from app.health.shapes import Health, Kind

NOT_FIT = 3
"""Exit status: a limit is exceeded, or there is too little data to show that it is not."""
_ROWS = 15


def health(
    repo: Annotated[str, typer.Option("--repo", metavar="OWNER/NAME", help="The repository.")],
    branch: Annotated[str, typer.Option(metavar="NAME", help="A branch other than the default one.")] = "",
    milestone: Annotated[
        str, typer.Option(metavar="TITLE", help="Only the issues of this milestone, or Jira's fix version.")
    ] = "",
    as_of: Annotated[str | None, typer.Option(metavar="DAY", help="As things stood on this day.")] = None,
    limits: Annotated[
        list[str] | None,
        typer.Option(
            "--max", metavar="KIND=N", help="Exit with 3 above this count, as in broken=0. May be repeated."
        ),
    ] = None,
    despite_gaps: Annotated[
        bool, typer.Option("--despite-gaps", help="Let --max pass where there is too little data.")
    ] = False,
    json: JsonFlag = False,
) -> None:
    """Say what stands between a branch or milestone and a release.

    The kinds of `--max` are broken, failing-jobs, flaky, worse, slowdowns,
    build-failures and missing-fixes. It also exits with 3 if there is too
    little data for that kind. Without it, no verdict changes the exit status.

    Dismissed and snoozed tests are left out. A past day is judged with today's
    labels and milestones. `--json` has the API's shape Health, with whole lists.
    """
    from app.health import report, wording
    from app.text import counted, one_line

    with failing_on(ValueError, "--as-of must be a day such as 2024-03-01: "):
        moment = times.parse(as_of) if as_of else None
    most = dict(map(_limit, limits or ()))
    with session.caught_up() as context:
        repository = session.find_repository(context, repo)
        with context.store.read() as connection:
            asked = moment or context.now(), one_line(branch), one_line(milestone)
            found = report.of(connection, repository, *asked, limit=None if json else _ROWS, fold=not json)
        if json:
            print_json(found)
        else:
            print(printable("\n".join(_lines(found))))
    faults = []
    for kind, limit in most.items():
        name, count = kind.replace("_", "-"), found["counts"][kind]
        if count > limit:
            faults.append(f"{name}: {counted(count, 'is', 'are')} more than {limit}")
        elif wording.is_unknown(found, kind) and not despite_gaps:
            faults.append(f"{name}: there is too little data to tell. --despite-gaps lets that pass")
    for fault in faults:
        warn(f"--max {fault}.")
    if faults:
        raise typer.Exit(NOT_FIT)


def _limit(given: str) -> tuple["Kind", int]:
    from app.health.shapes import Kind

    kinds: dict[str, Kind] = {kind.replace("_", "-"): kind for kind in get_args(Kind)}
    name, _, count = given.replace("_", "-").partition("=")
    if name not in kinds or not (count.isascii() and count.isdigit() and len(count) < 10):
        fail(f"--max: write KIND=N, such as broken=0. The kinds are {', '.join(kinds)}")
    return kinds[name], int(count)


def _lines(found: "Health") -> list[str]:
    from app.health import wording
    from app.views import leads
    from app.views.wording import short_name, target

    brief = partial(leads.brief, on_mainline=found["is_mainline"])
    sections: dict[tuple[str, Kind], list[str]] = {
        ("Broken", "broken"): [f"{test['test']}  {brief(test)}".rstrip() for test in found["broken"]],
        ("Failing jobs", "failing_jobs"): [
            f"{job['job'] or 'The build'}, {job['at'][:10]}  {wording.failing(job)}".rstrip()
            for job in found["failing_jobs"]
        ],
        ("Flaky", "flaky"): [
            f"{test['test']}  {wording.trend(test['trend'])}; {brief(test)}".removesuffix("; ")
            for test in found["flaky"]
        ],
        ("Open slowdowns", "slowdowns"): [f"{short_name(e)} {e['title']}" for e in found["slowdowns"]],
        ("Open build failures", "build_failures"): [
            f"{short_name(e)} {e['title']}" for e in found["build_failures"]
        ],
        ("Fixes with no known backport", "missing_fixes"): [
            "  ".join(filter(None, (target(fix, found["repo"]), fix["title"], wording.missing(fix))))
            for fix in found["missing_fixes"]
        ],
    }
    scope = ", ".join(filter(None, (found["repo"], found["branch"], found["milestone"])))
    lines = [f"{scope}, as of {found['as_of'][:10]}", wording.verdict(found)]
    parts = {"Not known": [gap["reason"] for gap in found["gaps"]]}
    for (title, kind), rows in sections.items():
        more = found["counts"][kind] - len(rows)
        parts[title] = [*rows, *[f"and {more:,} more"] * (more > 0)]
    parts[f"Since {found['totals']['since']}"] = [" ".join(each) for each in wording.totals(found["totals"])]
    for title, rows in parts.items():
        lines += ["", title, *(f"  {row}" for row in rows)] if rows else []
    return lines
