"""A pass in Markdown, for the page of a workflow's run."""

from collections.abc import Iterator

from app.bot.action_log import LogEntry
from app.bot.rules.markdown import code, escaped, table
from app.context import Context
from app.digest import building, rendering
from app.run.one_pass import Outcome
from app.run.report import Report
from app.run.visit import Remarks
from app.text import counted

MAX_ROWS = 200
"""GitHub drops a summary of over 1 MiB."""
_SHADOW = (
    "**Shadow mode: nothing is written to GitHub.** To switch it on, "
    "commit `.github/triagebox.yml` with the line `mode: live`."
)


def render(context: Context, outcome: Outcome) -> str:
    parts = [
        *_remarks(outcome.remarks),
        *(part for each in outcome.reports for part in _report(context, each)),
    ]
    return (
        "\n\n".join([*parts, f"<sub>Triagebox made {counted(outcome.requests, 'request')} to GitHub.</sub>"])
        + "\n"
    )


def _report(context: Context, report: Report) -> Iterator[str]:
    yield f"# Triagebox on {code(report.repository.name)}"
    yield from [] if report.is_live else [_SHADOW]
    yield from _remarks(report.remarks)
    if report.actions:
        yield table("Thread | What | Why", [_row(each) for each in report.actions[:MAX_ROWS]])
        yield from [f"And {len(report.actions) - MAX_ROWS:,} more."] * (len(report.actions) > MAX_ROWS)
    else:
        yield "This pass has no label or comment to report."
    if report.is_ready:
        yield rendering.markdown(building.preview(context, report.repository).digest).rstrip()


def _remarks(remarks: Remarks) -> Iterator[str]:
    """They may quote GitHub, a file or a log."""
    marked = [("**Problem:** ", remarks.problems), ("", remarks.notes)]
    if lines := [f"- {mark}{escaped(each)}" for mark, said in marked for each in dict.fromkeys(said)]:
        yield "\n".join(lines)


def _row(entry: LogEntry) -> list[str]:
    thread = f"[#{entry['number']}]({entry['url']}) {code(entry['title'] or '', 80)}" if entry["url"] else ""
    note = entry["note"] if entry["state"] != "shadow" else None
    return [thread, escaped(entry["what"]), escaped("; ".join(filter(None, [entry["reason"], note])))]
