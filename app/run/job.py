"""What GitHub Actions tells a process about the run that it is part of."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from app.sources import webhooks

KEEPING = ("schedule", "workflow_dispatch")
"""The events whose runs save the store. Those that a stranger can cause may not."""


@dataclass(frozen=True, slots=True)
class Job:
    repo: str
    event: str
    payload: dict[str, Any] = field(repr=False)
    run_id: int | None
    attempt: int
    workflow: str | None
    """The name of its file."""

    @property
    def keeps(self) -> bool:
        """Whether its store is saved. Only such a run sends what GitHub will not show: mail and posts."""
        return self.event in KEEPING and self.attempt == 1

    @property
    def finished_run(self) -> int | None:
        """The run of CI whose end has started this one."""
        run = self.payload.get("workflow_run") if self.event == "workflow_run" else None
        return run["id"] if isinstance(run, dict) and isinstance(run.get("id"), int) else None


def of(environment: Mapping[str, str]) -> Job | None:
    """None outside a workflow. Raises ValueError if the event cannot be read."""
    if environment.get("GITHUB_ACTIONS") != "true" or not (repo := environment.get("GITHUB_REPOSITORY")):
        return None
    path = environment.get("GITHUB_EVENT_PATH")
    try:
        payload = webhooks.decode(Path(path).read_bytes()) if path else {}
    except (OSError, ValueError) as error:
        raise ValueError(f"GITHUB_EVENT_PATH: {getattr(error, 'strerror', error)}") from None
    run_id, attempt = (environment.get(name, "") for name in ("GITHUB_RUN_ID", "GITHUB_RUN_ATTEMPT"))
    file = re.search(r"/\.github/workflows/([^/]+?\.ya?ml)@", environment.get("GITHUB_WORKFLOW_REF", ""))
    return Job(
        repo,
        environment.get("GITHUB_EVENT_NAME", ""),
        payload,
        int(run_id) if run_id.isdecimal() else None,
        int(attempt) if attempt.isdecimal() else 1,
        file[1] if file else None,
    )
