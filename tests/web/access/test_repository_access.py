"""Anonymous reading and upload tokens, on the page and from the command line."""

import json
import re

from selectolax.lexbor import LexborHTMLParser

from app.events import Repo, Trust
from tests import examples
from tests.harness import json_lines, run
from tests.visitors import PRIVATE, PUBLIC, REPORT, issue, submit

ARCHIVED = "example-org/archived"


def upload(site, token, name=PRIVATE):
    return site.stranger(token).post(f"/api/v1/repos/{name}/test-runs", content=REPORT).status_code


def test_a_maintainer_opens_and_closes_a_public_repository(site):
    maintainer, stranger, form = site.person(public="maintain"), site.stranger(), f"/repos/{PUBLIC}/access"
    assert submit(maintainer, f"{form}/anonymous", allow=True).status_code == 303
    assert "Anyone can read" in maintainer.get(form).text
    assert [stranger.get(issue(name)).status_code for name in (PUBLIC, PRIVATE)] == [200, 401]
    assert stranger.post(f"{form}/anonymous", data={"allow": False}).status_code == 401
    submit(maintainer, f"{form}/anonymous", allow=False)
    assert stranger.get(issue(PUBLIC)).status_code == 401


def test_not_even_the_operator_opens_a_private_repository(quick_site):
    answer = submit(quick_site.operator(), f"/repos/{PRIVATE}/access/anonymous", allow=True, is_public=True)
    assert answer.status_code == 409 and "is private on GitHub" in answer.text
    assert quick_site.stranger().get(issue(PRIVATE)).status_code == 401


def test_anonymous_reading_ends_when_the_repository_turns_private(site):
    site.open_to_everyone()
    site.github.open_issue(site.public)
    site.box.work()
    assert site.stranger().get(issue(PUBLIC)).status_code == 200
    changed = site.github.shapes.repository(site.public) | {"private": True, "updated_at": site.github.now()}
    site.box.deliver("repository", examples.payload("privatized", repository=changed))
    assert site.stranger().get(issue(PUBLIC)).status_code == 401


def test_unknown_visibility_takes_the_operators_word_and_githubs_overrides_it(site):
    site.box.take(examples.opened(1, repo=Repo(ARCHIVED)))
    operator, form = site.operator(), f"/repos/{ARCHIVED}/access/anonymous"
    assert submit(operator, form, allow=True).status_code == 409
    assert site.stranger().get(issue(ARCHIVED)).status_code == 401
    submit(operator, form, allow=True, is_public=True)
    assert site.stranger().get(issue(ARCHIVED)).status_code == 200
    site.box.take(examples.opened(2, repo=Repo(ARCHIVED, github_id=5, private=True), trust=Trust.GITHUB))
    assert site.stranger().get(issue(ARCHIVED)).status_code == 401


def test_a_maintainers_word_is_not_enough_for_unknown_visibility(quick_site):
    repo = quick_site.github.add_repository(ARCHIVED, roles={"example-visitor": "admin"})
    quick_site.github.install(repo)
    quick_site.box.take(examples.opened(1, repo=Repo(ARCHIVED, quick_site.repository(PUBLIC).host, repo.id)))
    answer = submit(quick_site.person(), f"/repos/{ARCHIVED}/access/anonymous", allow=True, is_public=True)
    assert answer.status_code == 409


def test_an_upload_token_is_shown_once_works_for_its_repository_and_can_be_revoked(site):
    maintainer, page = site.person(private="admin", public="admin"), f"/repos/{PRIVATE}/access"
    made = submit(maintainer, f"{page}/tokens", name="<script>alert(1)</script>\nnightly")
    token = re.search(r"tbu_\w+", made.text)[0]
    assert "&lt;script&gt;alert(1)&lt;/script&gt; nightly" in made.text and "<td>never" in made.text
    assert [upload(site, token, name) for name in (PRIVATE.upper(), PUBLIC, "example-org/new")] == [
        201,
        401,
        401,
    ]
    assert site.repository("example-org/new") is None
    listed = maintainer.get(page).text
    assert token not in listed and "<td>never" not in listed
    revoke = re.search(r"/access/tokens/\d+/revoke", listed)[0]
    assert submit(maintainer, f"/repos/{PUBLIC}{revoke}").status_code == 404
    assert submit(maintainer, f"/repos/{PRIVATE}{revoke}").status_code == 303
    assert upload(site, token) == 401


def test_an_upload_token_outlasts_a_rename_and_does_not_pass_to_the_names_next_owner(quick_site):
    token, github = quick_site.upload_token(PRIVATE), quick_site.github
    github.rename(quick_site.private, "example-org/renamed")
    github.install(successor := github.add_repository(PRIVATE))
    github.open_issue(successor)
    quick_site.box.work()
    assert [upload(quick_site, token, name) for name in ("example-org/renamed", PRIVATE)] == [201, 401]


def test_making_or_revoking_a_token_twice_does_it_once(site):
    maintainer, page = site.person(public="admin"), f"/repos/{PUBLIC}/access"

    def form():
        fields = LexborHTMLParser(maintainer.get(page).text).css("form[action$='/tokens'] input")
        return {field.attributes["name"]: field.attributes["value"] for field in fields} | {"name": "nightly"}

    refused = maintainer.post(f"{page}/tokens", data=form() | {"name": " "})
    assert refused.status_code == 422 and 'id="problem-name"' in refused.text
    first = form()
    made, again = (maintainer.post(f"{page}/tokens", data=first) for _ in range(2))
    assert (made.status_code, again.status_code, "tbu_" in again.text) == (201, 200, False)
    revoke = LexborHTMLParser(again.text).css_first("#repeated form").attributes["action"]
    assert [submit(maintainer, revoke).status_code for _ in range(2)] == [303, 303]
    assert "revoked since" in maintainer.post(f"{page}/tokens", data=first).text
    assert len(site.rows()["upload_tokens"]) == 1
    assert maintainer.post(f"{page}/tokens", data=form()).status_code == 201


def test_a_token_needs_a_name(quick_site):
    for name in ("", " \n", "x" * 101):
        assert submit(quick_site.operator(), f"/repos/{PUBLIC}/access/tokens", name=name).status_code == 422
    assert not quick_site.rows()["upload_tokens"]


def test_the_access_command(quick_site, monkeypatch):
    monkeypatch.setenv("TRIAGEBOX_DATABASE_URL", quick_site.box.url)
    quick_site.box.take(examples.opened(1, repo=Repo(ARCHIVED)))
    assert "takes a sign-in" in run("access", ARCHIVED).stdout
    refused = run("access", ARCHIVED, "--anonymous")
    assert refused.exit_code == 2 and "--is-public" in refused.stderr
    assert run("access", PRIVATE, "--anonymous", "--is-public").exit_code == 2
    assert run("access", ARCHIVED, "--is-public").exit_code == 2
    opened = run("access", ARCHIVED, "--anonymous", "--is-public", "--json")
    assert json.loads(opened.stdout) == {"repo": ARCHIVED, "visibility": "unknown", "anonymous": True}
    assert quick_site.stranger().get(issue(ARCHIVED)).status_code == 200
    run("access", ARCHIVED, "--no-anonymous")
    assert quick_site.stranger().get(issue(ARCHIVED)).status_code == 401


def test_the_upload_token_command(quick_site, monkeypatch):
    monkeypatch.setenv("TRIAGEBOX_DATABASE_URL", quick_site.box.url)
    token = run("upload-token", PRIVATE, "--create", "nightly").stdout.strip()
    assert "nightly" in (listed := run("upload-token", PRIVATE).stdout) and "never used" in listed
    assert upload(quick_site, token) == 201
    [shown] = json_lines(run("upload-token", PRIVATE, "--json"))
    assert shown["used_at"] and token not in str(shown)
    assert run("upload-token", PUBLIC, "--revoke", shown["id"]).exit_code == 2
    assert run("upload-token", PRIVATE, "--revoke", shown["id"], "--create", "").exit_code == 2
    assert upload(quick_site, token) == 200
    [new] = json_lines(run("upload-token", PRIVATE, "--revoke", shown["id"], "--create", "next", "--json"))
    assert [upload(quick_site, secret) for secret in (token, new["token"])] == [401, 200]
