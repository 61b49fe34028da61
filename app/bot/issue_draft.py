"""A ready-made issue for a test that none tracks, for a maintainer to file. It mentions no one."""

from dataclasses import dataclass
from urllib.parse import quote, urlencode

from app.bot.rules.markdown import code, test_name
from app.flakes.shapes import TestHistory
from app.text import counted
from app.views import leads, standing
from app.views.statements import Part, Statement

_SHOWN = 5
_MAX_URL = 7000
"""GitHub refuses a longer address."""


@dataclass(frozen=True, slots=True)
class Draft:
    title: str
    body: str
    url: str
    """GitHub's form for a new issue, filled in as far as an address has room."""


def of(host: str, test: TestHistory) -> Draft:
    """It has no stack trace, since those may hold what was not meant to be published."""
    name, failures = test_name(test["test"]), test["sightings"] + test["ci_flakes"] + test["ci_failures"]
    days = sorted({at[:10] for at in (test["first_seen"], test["last_seen"]) if at})
    when = f", from {days[0]} to {days[1]}" if days[1:] else f", on {days[0]}" if days else ""
    facts = [*standing.breakages(test), *(each for each in standing.figures(test) if each.key == "rate")]
    runs = sorted([*test["flake_details"], *test["failure_details"]], key=lambda run: run["at"], reverse=True)
    seen = [(run["at"], run["url"]) for run in runs] + [(e["at"], e["url"]) for e in test["sighting_details"]]
    links = sorted({(at or "", url) for at, url in seen if url}, reverse=True)
    sections = {
        "Evidence": list(map(_marked, [*facts, *leads.since(test), *leads.why(test)])),
        "Merged as it began": [
            f"#{each['number']}" + ", which changed its file" * each["touched_file"]
            for each in test["onset_pulls"][:_SHOWN]
        ],
        "Errors": [f"{code(each['signature'], 300)} ({each['count']:,})" for each in test["signatures"][:3]],
        "Latest failures": [f"[{at[:10] or 'undated'}]({_address(url)})" for at, url in links[:_SHOWN]],
        "Who may know": [
            f"{code(each['name'].removeprefix('@'))}: {each['reason']}" for each in test["owners"][:3]
        ],
    }
    parts = [f"{name} has been seen failing {counted(failures, 'time')}{when}."]
    if pulls := test["pulls_hit"][-10:]:
        parts.append(f"It hit {', '.join(f'#{number}' for number in pulls)}.")
    parts += [
        f"**{title}**\n\n" + "\n".join(f"- {row}" for row in rows) for title, rows in sections.items() if rows
    ]
    is_flaky = (test["flaky"] or test["likely_flaky"]) and test["status"] != "broken"
    title = f"{'Flaky' if is_flaky else 'Failing'} test: {name}"
    queries = (urlencode({"title": title, "body": "\n\n".join(parts[:n])}) for n in range(len(parts), -1, -1))
    query = next(each for each in queries if len(each) < _MAX_URL)
    return Draft(title, "\n\n".join(parts), f"https://{host}/{test['repo']}/issues/new?{query}")


def _address(url: str) -> str:
    return quote(url, safe=":/?#&=%@+,")


def _marked(statement: Statement) -> str:
    def words(part: Part) -> str:
        if part.kind == "link":
            return f"[{part.text}]({_address(part.value)})"
        is_hash = part.kind == "commit" and part.text.isalnum()
        is_ours = part.kind in ("text", "time", "count", "cause", "pointer")
        return part.text if is_ours or is_hash else code(part.text, 300)

    return "".join(map(words, statement.parts))
