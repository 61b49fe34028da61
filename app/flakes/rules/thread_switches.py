"""The disablings and re-enablings that a thread tells of, by words, by a label or by its state."""

from collections.abc import Iterator
from dataclasses import replace

from app.events import Ref, Trust
from app.evidence.catalogue import Catalogue
from app.evidence.changes import Action
from app.flakes.rules import switches
from app.flakes.rules.mentions import BODY, UNDONE, TestMention, is_ours, origin_of
from app.lifecycle.history import History
from app.lifecycle.remarks import Localise

_BY_STATE = {"closed": Action.ENABLE, "reopened": Action.DISABLE}


def stated(
    text: str,
    origin: TestMention,
    topics: list[TestMention],
    localise: Localise,
    known: Catalogue,
    *,
    on_pull: bool = False,
) -> Iterator[TestMention]:
    """What a text says has been done to tests. On a pull request, that is often only done in it."""
    for said in switches.statements(text, known):
        ref = localise(said.ref) if said.ref else Ref()
        number, commit = (None, None) if ref.repo else (ref.number, ref.commit)
        if on_pull and not (said.on_mainline or number):
            continue
        meant = [each.name for each in topics] if len(topics) == 1 or said.plural else []
        for name in [test.text for test in said.tests] or meant:
            action = str(said.action or UNDONE)
            yield replace(origin, name=name, said=action, cites=number, commit=commit, branch=said.branch)


def of_issue(
    history: History, found: list[TestMention], localise: Localise, known: Catalogue
) -> list[TestMention]:
    """What an issue's description, labels and state say has been done to the tests `found` in it."""
    origin = TestMention("", (), BODY, history.author, history.opened_at, history.trust <= Trust.POLLED)
    tracked = [mention for mention in found if mention.tracks]
    if switches.holds_off(history.title):
        steps = [(origin_of(e), _BY_STATE[e.kind]) for e in history.timeline if e.kind in _BY_STATE]
        return [
            replace(source, name=each.name, said=str(action), automatic=True)
            for source, action in [(origin, Action.DISABLE), *steps]
            for each in tracked
            if history.state != "unknown"
        ]
    topics = tracked or [mention for mention in found if mention.about]
    texts = () if is_ours(history.body, history.author) else (history.title, history.body)
    told = [mention for text in texts for mention in stated(text, origin, topics, localise, known)]
    # Labels and tags are seldom taken off a closed issue, so there they say nothing.
    if history.state == "open" and len(topics) == 1:
        sources = [_labelling(history, name) for name in history.tracker_labels if switches.is_label(name)]
        sources += [origin] if switches.is_tagged(history.title) and not told else []
        told += [replace(source, name=topics[0].name, said=str(Action.DISABLE)) for source in sources[:1]]
    return told


def _labelling(history: History, label: str) -> TestMention:
    entries = [e for e in history.timeline if e.kind == "labeled" and e.details.get("label") == label]
    unsigned = TestMention("", (), "labeled-undated", None, None, history.trust <= Trust.POLLED)
    return origin_of(entries[-1]) if entries else unsigned
