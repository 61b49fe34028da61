"""Symptoms against a blind model-labelled draw, and the largest groups, on real lists of failures."""

import hashlib
from collections import Counter
from pathlib import Path

from app.evaluation import stores
from app.evaluation.report import Table, share
from app.evidence import symptoms
from app.flakes import queries as flakes
from app.sources import files
from app.sources.outcomes import ListedFailure
from app.views import leads

PROJECTS = ("pulsar", "node")
_LABELS = Path(__file__).with_name("symptoms-model-labelled.tsv")
"""A digest of each log, and its label. The logs are not ours to copy."""
_GROUPS = 10


def judged(path: Path) -> list[tuple[str | None, str]]:
    """Our symptom and the label, for each labelled log of the list."""
    labels = dict(line.split("\t") for line in _LABELS.read_text().splitlines())
    logs = {each.log for each in files.read(path) if isinstance(each, ListedFailure)}
    by_digest = {hashlib.sha256(log.encode()).hexdigest()[:12]: log for log in logs}
    return [
        (symptoms.of_failure(by_digest[digest]), label)
        for digest, label in labels.items()
        if digest in by_digest
    ]


def evaluate(data: Path) -> list[Table]:
    paths = {name: (data / "failures" / f"{name}.jsonl.gz").resolve(strict=True) for name in PROJECTS}
    pairs = {name: judged(path) for name, path in paths.items()}
    pairs["both"] = [pair for own in pairs.values() for pair in own]
    rows = []
    for name, own in pairs.items():
        given, silent = [pair for pair in own if pair[0]], [label for ours, label in own if not ours]
        commonest = Counter(label for _, label in given).most_common(1)[0][1]
        right = share(sum(ours == label for ours, label in given), len(given))
        rows.append(
            (name, len(given), right, commonest / len(given), len(silent), len(silent) - silent.count("none"))
        )
    columns = ("project", "given", "right", "always the commonest", "not given", "of those, had one")
    return [Table("Symptoms", columns, rows), *(_groups(name, path) for name, path in paths.items())]


def _groups(name: str, path: Path) -> Table:
    with stores.imported(path, f"example-org/{name}") as context, context.store.read() as connection:
        [repository], now = context.repositories(), context.now()
        entries = flakes.matching(connection, repository, now, flakes.EVERY)
        groups = flakes.groups(connection, repository, now)
    likely = sum(entry.standing.likely_flaky is not None for entry in entries)
    return Table(
        f"The largest groups of {name}: {len(entries)} tests, {likely} likely flaky, {len(groups)} groups",
        ("tests", "shared"),
        [(each["size"], leads.shared(each)) for each in groups[:_GROUPS]],
    )
