"""Threads as a person reads them in a terminal. Users' text is never taken for markup."""

from collections.abc import Iterable

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from app.cli.output import printable
from app.text import shorten
from app.threads.shapes import Label, Thread, ThreadSummary, Timing
from app.views import wording

_STATE_STYLES = {"open": "green", "closed": "magenta", "merged": "magenta", "unknown": "dim"}
_PREVIEW_CHARACTERS = 300
_MAX_TIMINGS = 5


def _text(words: object, style: str = "") -> Text:
    return Text(printable(str(words)), style)


def print_list(threads: Iterable[ThreadSummary]) -> int:
    """Print one thread a line, and return how many."""
    console, count = Console(highlight=False), 0
    for thread in threads:
        count += 1
        state = wording.state(thread) + (", ready to close" if thread["ready_to_close"] else "")
        labels = "".join(f"[{label['name']}] " for label in thread["labels"])
        line = Text.assemble(
            _text(f"{wording.thread_name(thread):<{len(thread['repo']) + 7}} ", "bold"),
            f"{thread['kind']:<6}",
            _text(f"{state:<18} ", _STATE_STYLES[thread["state"]]),
            _text(labels, "yellow"),
            _text(thread["title"]),
        )
        console.print(line, soft_wrap=True)
    return count


def print_thread(thread: Thread, *, full: bool) -> None:
    """Print a thread's conclusions, then its timeline."""
    console = Console(highlight=False)
    console.print(_text(f"{wording.thread_name(thread)}  {thread['title']}", "bold"))
    if thread["url"]:
        console.print(_text(thread["url"], "dim"), soft_wrap=True)
    facts = Table.grid(padding=(0, 2))
    facts.add_column(style="dim", no_wrap=True)
    facts.add_column(overflow="fold")
    for name, lines in _facts(thread, full).items():
        if lines:
            facts.add_row(name, _text("\n".join(lines)))
    console.print(Padding(facts, (1, 0)))
    for entry, text in wording.with_texts(thread):
        console.print(
            Text.assemble(
                _text(f"{wording.when(entry['at']):<18}", "dim"),
                _text(f"{entry['actor'] or 'someone'} ", "bold"),
                _text(wording.happening(entry, thread), _STATE_STYLES.get(entry["kind"], "")),
                _text(f" on {text['path']}" if text and text["path"] else ""),
                _text(f"  ({', '.join(entry['sources'])})", "dim"),
            )
        )
        if text and text["body"]:
            body = text["body"] if full else shorten(text["body"], _PREVIEW_CHARACTERS)
            console.print(
                Padding(
                    _text(body + (" [cut short]" if text["truncated"] else "")), (0, 0, 0, 20), expand=False
                )
            )


def _facts(thread: Thread, full: bool) -> dict[str, list[str]]:
    via, ready, repo = thread["closed_via"], thread["ready_because"], thread["repo"]
    unseen = thread["unseen_since"]
    links = [link for link in thread["links"] if link["type"] != "mention"]
    mentioned = [wording.target(link, repo) for link in thread["links"] if link["type"] == "mention"]
    timings = [timing for timing in thread["timings"] if timing["ratio"] or full]
    return {
        "State": [f"{wording.state(thread)} ({via['certainty']})", via["reason"]]
        if via
        else [thread["state"]],
        "On GitHub": [f"not shown since {wording.when(unseen)}"] if unseen else [],
        **{name: [words] for name, words in wording.of_ticket(thread).items()},
        "Outcome": [thread["outcome"]] if thread["outcome"] else [],
        "Ready to close": [ready["reason"]] if ready else [],
        "Labels": [_label(label) for label in thread["labels"]],
        "Suggested": [_label(label) for label in thread["suggested_labels"]],
        "Tracker's labels": [", ".join(thread["tracker_labels"])] if thread["tracker_labels"] else [],
        "Milestone": [thread["milestone"]] if thread["milestone"] else [],
        "Assignees": [", ".join(thread["assignees"])] if thread["assignees"] else [],
        "Tests": thread["tests"],
        "Timings": [_timing(timing) for timing in (timings if full else timings[:_MAX_TIMINGS])],
        "Links": [
            f"{wording.link(link)} {wording.target(link, repo)} {link['title'] or ''}" for link in links
        ],
        "Mentions": [", ".join(mentioned)] if mentioned else [],
    }


def _label(label: Label) -> str:
    source = f"model, {label['score']:.2f}" if label["source"] == "model" else label["source"]
    return f"{label['name']} ({source}): {'; '.join(label['reasons'])}".removesuffix(": ")


def _timing(timing: Timing) -> str:
    after = f"{timing['after']:g} {timing['unit']}"
    change = f"{timing['before']:g} to {after} ({timing['ratio']:.3g} times)" if timing["ratio"] else after
    return f"{timing['name']}: {change}"
