"""A thread's title, body and labels, each from the copy with the highest precedence."""

from collections.abc import Iterable, Sequence

from app.events import Commented, Event, Labeled, LabelsShown, Opened, Retitled, Snapshot, ThreadEvent, Trust
from app.lifecycle.copies import MAIL_DELAY, ZONES_APART, fidelity, near
from app.lifecycle.people import account
from app.times import Time


def _seen_at(event: ThreadEvent) -> Time:
    return (event.edited_at if isinstance(event, Commented) else None) or event.at or ""


def _age(event: ThreadEvent) -> tuple[object, ...]:
    """Sorts events from the oldest to the newest, as far as anything shows."""
    return (
        _seen_at(event),
        isinstance(event, Retitled) or (isinstance(event, Snapshot) and event.edited),
        event.position or 0,
        not isinstance(event, Opened),
        (event.comment_id or 0) if isinstance(event, Commented) else 0,
    )


def _uncut(chosen: ThreadEvent, titled: Sequence[ThreadEvent]) -> str:
    title = chosen.title or ""
    if chosen.title_cut:
        start = title.rstrip(".…")
        whole = [e for e in titled if not e.title_cut and (e.title or "").startswith(start)]
        return max(whole, key=_age, default=chosen).title or title
    return title


def titles(events: Sequence[Event]) -> tuple[str, str]:
    """The title now, and the first one known."""
    titled = [event for event in events if isinstance(event, ThreadEvent) and event.title]
    if not titled:
        return "", ""
    # A page's heading is later than every retitle on that page.
    headed = any(isinstance(event, Snapshot) and event.source == "page" for event in titled)
    current = [e for e in titled if not (headed and e.source == "page" and not isinstance(e, Snapshot))]
    newest = max(current, key=lambda event: (event.trust, _age(event)))
    retitles = [event for event in titled if isinstance(event, Retitled) and event.old_title]
    if retitles:
        return _uncut(newest, titled), min(retitles, key=_age).old_title or ""
    dated = [event for event in titled if _seen_at(event)]
    return _uncut(newest, titled), _uncut(min(dated or titled, key=_age), titled)


def description(events: Sequence[Event]) -> Opened | Snapshot | None:
    """The copy whose body stands."""
    described = [event for event in events if isinstance(event, Opened | Snapshot) and event.body is not None]
    best = max(described, key=_body_precedence, default=None)
    if not (isinstance(best, Snapshot) and best.source == "mail" and best.body):
        return best
    # Each of Jira's mails quotes the description, without its empty lines.
    alike = [e for e in described if e.trust == best.trust and (e.body or "").split() == best.body.split()]
    return max(alike, key=lambda event: ((event.body or "").count("\n"), _body_precedence(event)))


def _body_precedence(event: Opened | Snapshot) -> tuple[object, ...]:
    return event.trust, fidelity(event), not (isinstance(event, Opened) and event.truncated), _age(event)


def earlier_descriptions(events: Sequence[Event], standing: Opened | Snapshot) -> list[Opened | Snapshot]:
    """The copies with another body than `standing`, which is known to have replaced them."""
    others = [e for e in events if isinstance(e, Opened | Snapshot) and e.body and e.body != standing.body]
    earlier = [other for other in others if standing.at and _age(other) < _age(standing)]
    return [other for other in earlier if not _is_misfiled(standing, other)]


def _is_misfiled(copy: Opened | Snapshot, other: Opened | Snapshot) -> bool:
    """Whether `copy` shows another issue of the same number, as a file in the wrong repository does."""
    if copy.trust == Trust.GITHUB or not isinstance(copy, Snapshot):
        return False
    if isinstance(other, Snapshot) and copy.created_at and other.created_at:
        return not near(copy.created_at, other.created_at, ZONES_APART if copy.tracker else MAIL_DELAY)
    authors = {account(copy.actor), account(other.actor)}
    return len(authors - {"", "ghost"}) == 2


def tracker_labels(events: Sequence[Event]) -> tuple[tuple[str, ...], str | None]:
    """The labels of the latest list with the changes since; and, lacking any list, a page's run of labels."""
    lists = [event for event in events if isinstance(event, Snapshot) and event.labels is not None]
    latest = max(lists, key=lambda event: (event.trust, fidelity(event), _age(event)), default=None)
    labels = set(latest.labels or ()) if latest else set()
    for change in sorted((event for event in events if isinstance(event, Labeled)), key=_age):
        if latest is None or follows(change, latest):
            (labels.discard if change.removed or change.label_deleted else labels.add)(change.label)
    runs = [event.run for event in events if isinstance(event, LabelsShown)]
    return tuple(sorted(labels)), runs[0] if runs and latest is None else None


def follows(change: Event, listing: Event) -> bool:
    """Whether `change` is to be made to what `listing` shows."""
    if change.trust != listing.trust:
        return change.trust > listing.trust
    if change.at is None or listing.at is None:
        return False
    return change.at > listing.at or (change.source == listing.source and near(change.at, listing.at, 0))


def split_label_run(run: str, known: Iterable[str]) -> tuple[str, ...]:
    """The known label names in a run of names and descriptions.

    Nothing stands between a description and the next name, so a name counts only at the start of the
    run or joined straight to the word before it. That keeps words inside a description from counting.
    """
    names = sorted({name for name in known if name}, key=len, reverse=True)
    found: list[str] = []
    position = 0
    while position < len(run):
        is_seam = position == 0 or run[position - 1] != " "
        name = next((name for name in names if _is_name_at(run, position, name)), None) if is_seam else None
        found += [name] if name else []
        position += len(name or " ")
    return tuple(sorted(set(found)))


def _is_name_at(run: str, position: int, name: str) -> bool:
    # "bug" must not be found in "debug", so a plain word counts only where the run begins.
    if not run.startswith(name, position):
        return False
    return position == 0 or not name.isalpha() or run[position + len(name) :][:1].isupper()
