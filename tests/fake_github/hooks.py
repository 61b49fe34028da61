"""The App's webhook: signed deliveries, and the log of their attempts."""

import hashlib
import hmac
import json
import uuid
from dataclasses import dataclass, replace

import httpx


@dataclass
class Attempt:
    id: int
    guid: str
    name: str
    payload: dict
    at: str
    status: int = 0
    """0 if there was no answer."""
    redelivery: bool = False
    answer: str | None = None


class Hooks:
    """Sends to `target`: a URL, or a function of the event's name, the payload and the GUID."""

    def __init__(self, github):
        self._github = github
        self.target = None
        self.down = False
        """While set, every delivery fails as if it had timed out."""
        self.secret = "example-webhook-secret"
        self.url = "https://triagebox.example.org/webhooks/github"
        """What the App's settings show."""
        self.attempts = []
        self._waiting = []
        self._http = None

    def queue(self, name, payload):
        self._waiting.append(Attempt(0, str(uuid.uuid4()), name, payload, ""))

    def queue_again(self, attempt):
        self._waiting.append(replace(attempt, redelivery=True, status=0, answer=None))

    def replay(self):
        """Send every delivery so far once more, under its own GUID."""
        for attempt in [attempt for attempt in self.attempts if not attempt.redelivery]:
            self.queue_again(attempt)
        self.flush()

    def flush(self):
        """Send what waits. The fake is not locked meanwhile, so the receiver may call it."""
        with self._github.lock:
            waiting, self._waiting = self._waiting, []
        for attempt in waiting:
            attempt.status = 0 if self.down or self.target is None else self._send(attempt)
            with self._github.lock:
                attempt.id, attempt.at = 2**61 + self._github.new_id(), self._github.now()
                self.attempts.append(attempt)

    def close(self):
        if self._http:
            self._http.close()

    def _send(self, attempt):
        if callable(self.target):
            self.target(attempt.name, attempt.payload, attempt.guid)
            return 202
        body = json.dumps(attempt.payload).encode()
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/example",
            "X-GitHub-Event": attempt.name,
            "X-GitHub-Delivery": attempt.guid,
            "X-Hub-Signature-256": "sha256="
            + hmac.new(self.secret.encode(), body, hashlib.sha256).hexdigest(),
        }
        self._http = self._http or httpx.Client(timeout=10, trust_env=False)
        try:
            answer = self._http.post(self.target, content=body, headers=headers)
        except httpx.HTTPError:
            return 0
        attempt.answer = answer.text
        return answer.status_code
