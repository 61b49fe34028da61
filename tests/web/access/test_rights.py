"""Send a valid request to every writing route in every role, and hold the answers against docs/access.md."""

import re
from typing import get_args

import pytest
from selectolax.lexbor import LexborHTMLParser

from app.web import access
from tests.bot.project import TEST
from tests.harness import ROOT, run
from tests.visitors import PRIVATE, PUBLIC, csrf
from tests.web.access import writing_routes
from tests.web.access.test_walk import addresses, is_refusal, routes
from tests.web.access.writing_routes import HOME, NEED_NO_ROLE, WRITES, as_operator, furnish

GITHUB_ROLES = ["read", "triage", "write", "maintain", "admin"]
ROWS = {
    "stranger": "Anyone",
    "anonymous reader": "Anyone",
    "admin of another repository": "Anyone",
    "upload token of another repository": "Anyone",
    "upload token": "An upload token",
    **{role: rf"GitHub's .*\b{role}\b" for role in GITHUB_ROLES},
    "operator": "The operator",
}
"""How each role's row begins."""


def table():
    """The documented rights of each row."""
    section = (ROOT / "docs/access.md").read_text().partition("## Who may do what")[2].partition("\n## ")[0]
    heads, _, *rows = [
        [cell.strip() for cell in line.split("|")[1:-1]] for line in re.findall(r"^\|.*", section, re.M)
    ]
    return {
        row[0]: {head for head, cell in zip(heads, row, strict=True) if cell in ("yes", "all")}
        for row in rows
    }


def rights(role):
    [granted] = [granted for who, granted in table().items() if re.match(ROWS[role], who)]
    return granted


def visitor(site, role):
    if role in GITHUB_ROLES:
        return site.person(public=role)
    if role == "anonymous reader":
        site.open_to_everyone()
    return {
        "admin of another repository": lambda: site.person(private="admin"),
        "upload token of another repository": lambda: site.stranger(site.upload_token(PRIVATE)),
        "upload token": lambda: site.stranger(site.upload_token(PUBLIC)),
        "operator": site.script,
    }.get(role, site.stranger)()


def attempt(site, client, write):
    """The answer to one request, and the tables that it changed."""
    request, token = write.prepare(site), csrf(client)
    path = write.pattern.replace("{owner}/{repo}", PUBLIC).format(**request.pop("ids", {}))
    # Checking a role with GitHub again is noted in the session.
    before, written = site.rows(but=["sessions"]), list(site.github.writes)
    answer = client.post(path, headers={"X-CSRF-Token": token}, **request)
    assert site.github.writes == written
    return answer, {name for name, rows in site.rows(but=["sessions"]).items() if rows != before[name]}


def test_every_writing_route_and_every_row_and_column_of_the_table_is_walked(quick_site):
    writing = {(method, route.path) for method, route in routes(quick_site) if method != "GET"}
    assert writing == {("POST", path) for path in NEED_NO_ROLE | {write.pattern for write in WRITES}}
    assert {write.right for write in WRITES} == rights("operator") - {"Read"}
    assert [who for who in table() if not any(re.match(row, who) for row in ROWS.values())] == []


@pytest.mark.slow
@pytest.mark.parametrize("role", ROWS)
def test_each_role_can_make_the_changes_that_the_docs_give_it_and_no_other(site, role):
    furnish(site)
    client, faults = visitor(site, role), []
    for write in WRITES:
        answer, changed = attempt(site, client, write)
        if write.right in rights(role):
            is_right = answer.status_code < 400 and not is_refusal(answer) and write.table in changed
        else:
            is_right = is_refusal(answer) and not changed
        if not is_right:
            faults.append(f"{write.prepare.__name__}: {answer.status_code}, changed {sorted(changed)}")
    assert faults == []


def test_no_role_stands_in_for_a_routes_own_proof(quick_site):
    quick_site.stranger().get("/unsubscribe/example")
    for role in ROWS:
        client = visitor(quick_site, role)
        token, before = csrf(client), quick_site.rows()
        for pattern in NEED_NO_ROLE - {"/sign-out"}:
            assert is_refusal(client.post(pattern.format(token="1-example"), data={"csrf": token})), pattern
        assert quick_site.rows() == before


def test_a_setting_refuses_a_triager_even_if_its_route_forgets_to(quick_site):
    site = quick_site
    furnish(site)
    forgetful = get_args(access.TriageRepo)[1].dependency
    site.app.dependency_overrides[get_args(access.AdminRepo)[1].dependency] = forgetful
    triager = site.person(public="triage")
    assert triager.get(f"{HOME}/access").status_code == 200, "the guard is still in the way"
    outcomes = {w.prepare.__name__: attempt(site, triager, w) for w in WRITES if w.right == "Configure"}
    assert [
        name for name, (answer, changed) in outcomes.items() if answer.status_code != 403 or changed
    ] == []


def offered(site, client):
    """The patterns of the routes to which the repository's pages have a button."""
    posted = [route for method, route in routes(site) if method == "POST"]
    pages = [route for method, route in routes(site) if method == "GET" and route.path.startswith("/repos/")]
    found = set()
    for path in (path for route in pages for path in addresses(route, PUBLIC)):
        for form in LexborHTMLParser(client.get(path, params={"name": TEST}).text).css("form[method=post]"):
            if form.css("button:not([disabled])"):
                target = form.attributes.get("action") or path
                found.add(next(route.path for route in posted if route.path_regex.match(target)))
    return found


@pytest.mark.slow
def test_pages_offer_only_the_buttons_that_a_role_may_press(quick_site):
    site = quick_site
    furnish(site)
    writing_routes.release_the_brake(site)
    writing_routes.end_suggest_only(site)
    for role in ("anonymous reader", "read", "triage", "maintain"):
        allowed = {write.pattern for write in WRITES if write.right in rights(role)}
        buttons = {
            pattern.removeprefix(writing_routes.REPO): pattern in allowed
            for pattern in offered(site, visitor(site, role)) - NEED_NO_ROLE
        }
        assert [path for path, may in buttons.items() if not may] == [], role
    assert {"/replay/cutoff", "/settings", "/settings/labels", "/actions/release"} <= set(buttons)


def test_no_button_changes_what_the_repositorys_file_sets(quick_site):
    furnish(quick_site)
    quick_site.github.push(quick_site.public, {".github/triagebox.yml": "mode: live"})
    quick_site.box.work()
    admin = quick_site.person(public="admin")
    assert not {f"{writing_routes.REPO}{path}" for path in ("/replay/cutoff", "/settings")} & offered(
        quick_site, admin
    )
    answers = LexborHTMLParser(admin.get(f"{HOME}/settings").text).css("[name=answer]")
    assert [field.attributes["value"] for field in answers] == ["no"]


def test_neither_an_upload_nor_a_command_carries_settings(quick_site, tmp_path):
    site, exported = quick_site, tmp_path / "store.gz"
    as_operator(site, "/settings", mode="live", **{"digest.lists": "dev@example.org"})
    assert run("export", exported, env={"TRIAGEBOX_DATABASE_URL": site.box.url}).exit_code == 0
    as_operator(site, "/settings", mode="shadow", **{"digest.lists": ""})
    triager, before = site.person(public="triage"), site.rows()["repository_settings"]
    for name, content in (("store.gz", exported.read_bytes()), (".github/triagebox.yml", b"mode: live")):
        sent = triager.post(
            f"{HOME}/import", params={"name": name}, content=content, headers={"X-CSRF-Token": csrf(triager)}
        )
        assert sent.status_code == 202
    site.github.comment(site.public.issues[1], "/triage mode live\n/triage release", "example-visitor")
    site.box.work()
    assert site.rows()["repository_settings"] == before
