"""Every route that writes, with the right that it takes and a request that would succeed."""

import json
import uuid
from collections.abc import Callable
from dataclasses import dataclass

from pydantic import SecretStr
from sqlalchemy import update

from app.bot import brakes
from app.labels import demotion
from app.slack import consent
from app.store.tables.access import upload_tokens
from app.store.tables.actions import actions
from app.store.tables.operations import uploads
from tests import examples
from tests.bot.project import TEST, flaky
from tests.visitors import PUBLIC, REPORT, submit

REPO, HOME = "/repos/{owner}/{repo}", f"/repos/{PUBLIC}"

NEED_NO_ROLE = {
    "/sign-in",
    "/sign-out",
    "/webhooks/github",
    "/subscribe/{token}",
    "/unsubscribe/{token}",
    "/unsubscribe/{token}/undo",
}
"""These take a proof of their own, or end the sender's own session."""


@dataclass(frozen=True)
class Write:
    right: str
    """A column of the table in docs/access.md."""
    pattern: str
    table: str
    """Where success shows."""
    prepare: Callable
    """Brings a site to where the request can succeed. Gives its path's `ids`, and its `data` or `content`."""


WRITES = []


def write(right, pattern, table="repository_settings"):
    def note(prepare):
        WRITES.append(Write(right, pattern, table, prepare))
        return prepare

    return note


def furnish(site):
    """A live repository with issues from before and after it went live, and a replay."""
    for number in range(3):
        site.github.open_issue(site.public, *flaky(f"{TEST}_{number}"), labels=["test-stability"])
    site.box.work()
    site.github.clock.advance(minutes=1)
    as_operator(site, "/settings", mode="live", **{"writes.issue_labels": "true"})
    as_operator(site, "/replay")
    site.github.open_issue(site.public, *flaky())
    site.box.work()


def as_operator(site, path, **fields):
    answer = submit(site.script(), HOME + path, **fields)
    assert answer.status_code in (201, 303), answer.text


def _last(site, table):
    with site.box.store.read() as connection:
        return connection.execute(table.select().order_by(table.c.id.desc())).first()


def _queue_backlog(site, number):
    as_operator(site, "/actions/backlog", chosen=f"{number} flaky-test")
    return _last(site, actions)


@write("Decide", f"{REPO}/threads/{{name}}/decide", "corrections")
def decide_on_a_thread(site):
    return {"ids": {"name": 1}, "data": {"kind": "label", "subject": "performance"}}


@write("Decide", f"{REPO}/test/decide", "corrections")
def decide_on_a_test(site):
    return {"data": {"name": TEST, "answer": "snooze"}}


@write("Decide", f"{REPO}/actions/backlog", "actions")
def label_the_backlog(site):
    return {"data": {"chosen": "2 flaky-test"}}


@write("Decide", f"{REPO}/actions/backlog/undo", "actions")
def undo_a_batch(site):
    return {"data": {"batch": _queue_backlog(site, 3).batch}}


@write("Decide", f"{REPO}/actions/{{action_id}}/retry", "actions")
def retry_an_action(site):
    action = _queue_backlog(site, 4)
    with site.box.store.write() as connection:
        connection.execute(update(actions).where(actions.c.id == action.id).values(status="failed"))
    return {"ids": {"action_id": action.id}}


@write("Decide", f"{REPO}/actions/{{action_id}}/undo", "actions")
def undo_an_action(site):
    return {"ids": {"action_id": _last(site, actions).id}}


@write("Decide", f"{REPO}/replay", "tasks")
def start_a_replay(site):
    return {}


@write("Decide", f"{REPO}/import", "uploads")
def import_an_archive(site):
    return {"content": json.dumps({"number": 90, "title": f"An old issue {uuid.uuid4()}"})}


def _asking_upload(site, home):
    assert site.script().post(f"{home}/import", **import_an_archive(site)).status_code == 202
    site.box.work()
    return {"ids": {"upload_id": _last(site, uploads).id}}


@write("Decide", f"{REPO}/import/{{upload_id}}/repository", "uploads")
def confirm_an_uploads_repository(site):
    return _asking_upload(site, HOME) | {"data": {"belongs": "true"}}


@write("Configure", f"{REPO}/import/{{upload_id}}/take-back", "uploads")
def take_back_anothers_upload(site):
    return _asking_upload(site, HOME)


@write("Configure", f"{REPO}/settings")
def save_settings(site):
    return {"data": {"mode": "live", "digest.hour": "7"}}


@write("Configure", f"{REPO}/settings/labels")
def accept_a_name(site):
    return {"data": {"answer": "yes", "label": "performance", "name": "gribble"}}


@write("Configure", f"{REPO}/settings/labels")
def decline_a_name(site):
    return {"data": {"answer": "no", "label": "flaky-test", "name": "wobbly"}}


@write("Configure", f"{REPO}/settings/labels")
def end_suggest_only(site):
    repository, dropped = site.repository(PUBLIC), demotion.Demotion(site.box.context.now(), 5, 6)
    with site.box.store.write() as connection:
        demotion.demote(connection, repository.id, "performance", dropped)
    return {"data": {"answer": "restore", "label": "performance"}}


@write("Configure", f"{REPO}/settings/model")
def choose_a_model(site):
    return {}


@write("Configure", f"{REPO}/settings/train", "tasks")
def ask_for_training(site):
    return {}


@write("Configure", f"{REPO}/replay/cutoff")
def use_a_cut_off(site):
    return {"data": {"label": "flaky-test", "cutoff": "0.25"}}


@write("Configure", f"{REPO}/actions/release")
def release_the_brake(site):
    repository = site.repository(PUBLIC)
    with site.box.store.write() as connection:
        brakes.pull(connection, repository.id, "pulled by the operator", site.box.context.now())
    return {"data": {"send_held": "true"}}


@write("Configure", f"{REPO}/access/anonymous")
def open_or_close(site):
    is_open = site.stranger().get(HOME).status_code == 200
    return {"data": {"allow": str(not is_open)}}


@write("Configure", f"{REPO}/access/tokens", "upload_tokens")
def make_a_token(site):
    return {"data": {"name": "nightly"}}


@write("Configure", f"{REPO}/access/tokens/{{token_id}}/revoke", "upload_tokens")
def revoke_a_token(site):
    site.upload_token(PUBLIC)
    return {"ids": {"token_id": _last(site, upload_tokens).id}}


@write("Upload test results", f"/api/v1{REPO}/test-runs", "ci_builds")
def upload_test_results(site):
    return {"params": {"commit": "c0ffee0"}, "content": REPORT}


@write("Operate", "/import", "uploads")
def import_into_any_repository(site):
    return import_an_archive(site)


@write("Operate", "/import/{upload_id}/repository", "uploads")
def name_an_uploads_repository(site):
    return _asking_upload(site, "") | {"data": {"belongs": "true", "name": PUBLIC}}


@write("Operate", "/import/{upload_id}/take-back", "uploads")
def take_back_the_operators_upload(site):
    return _asking_upload(site, "")


@write("Operate", "/deliveries", "deliveries")
@write("Operate", f"{REPO}/deliveries", "deliveries")
def retry_deliveries(site):
    site.box.deliver("issues", examples.payload("opened", issue={"title": "No number"}))
    return {}


@write("Subscribe", f"{REPO}/digest/subscribe", "digest_subscriptions")
def subscribe(site):
    settings = site.box.context.settings
    settings.smtp_url, settings.mail_from = SecretStr("smtp://127.0.0.1:1"), "triage@example.org"
    settings.base_url = settings.base_url or "http://testserver"
    return {"data": {"address": "ann@example.org", "kind": "path", "value": "tests/net/"}}


@write("Configure", f"{REPO}/digest/confirm")
def confirm_recipients(site):
    """It ends anonymous reading, so it comes after the other routes of the repository."""
    as_operator(site, "/settings", **{"mode": "live", "digest.lists": "dev@example.org"})
    site.github.make_private(site.public)
    site.box.work()
    return {"data": {"address": "dev@example.org"}}


@write("Configure", f"{REPO}/settings/slack")
def allow_slack(site):
    """The repository is private by now."""
    site.box.context.settings.slack_webhook_url = SecretStr("http://127.0.0.1:1/example")
    return {"data": {"webhook": consent.mark(site.box.context)}}


@write("Operate", "/setup", "store_settings")
def create_an_app(site):
    # An App that the settings name is in the way, and PostgreSQL needs a key for the new one's secrets.
    changes = {"github_app_id": None, "secret_key": SecretStr("example-key-" * 4)}
    site.box.context.settings = site.box.context.settings.model_copy(update=changes)
    return {"data": {"name": "Triagebox", "public_url": "https://triage.example.org"}}
