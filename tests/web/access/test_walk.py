"""Walk every route that the application has, as people who must learn nothing private and change nothing.

A new route is walked by itself, and must refuse strangers unless it is added to `OPEN_TO_ALL`.
"""

import itertools
import re
from enum import Enum
from typing import get_args

import pytest
from fastapi.routing import iter_route_contexts
from sqlalchemy import select

from app import times
from app.events import Repo
from app.store.tables import metadata
from app.web.dashboard.templating import QUEUES
from tests import examples
from tests.visitors import PRIVATE, PUBLIC, csrf, issue

OPEN_TO_ALL = {
    "/healthz",
    "/readyz",
    "/docs",
    "/openapi.json",
    "/static",
    "/sign-in",
    "/sign-in/github",
    "/sign-in/github/callback",
    "/sign-out",
    # These have a proof of their own: a signature.
    "/webhooks/github",
    "/digests/{token}",
    "/subscribe/{token}",
    "/unsubscribe/{token}",
    "/unsubscribe/{token}/undo",
}
UPLOAD = "/api/v1/repos/{owner}/{repo}/test-runs"
MISSING, ARCHIVED, NAMED = "example-org/unheard-of", "example-org/cellar", "example-org/attic"
"""The first does not exist. The second's visibility is unknown. The third is private, but people name it."""
MARK, COMMIT, MERGE = "hushhush", "5ec2e75ec2e75ec2e7", "facade0facade0"
TEST = f"tests/test_vault.py::test_{MARK}"
QUERY = {"q": "flaky", "test": "test_scale", "name": "test_scale", "format": "pytest", "repo": PRIVATE}
_PARTS = {"commits": [COMMIT], "queues": list(QUEUES)}
"""Values for the part of a path that follows each of these."""
SECRETS = [MARK, COMMIT[:7], "vault"]
POINTERS = [MERGE[:7], "cellar"]
"""What only the other repositories know of the pull requests that fix the public one's issues."""


@pytest.fixture
def site(quick_site):
    """Private threads, tests and tokens, and public issues that private pull requests bear on."""
    site, github = quick_site, quick_site.github
    text = f"FAILED {TEST} - AssertionError: {MARK}"
    for title in (f"Flaky test_{MARK}", f"test_{MARK} is flaky", f"Build fails: {MARK}"):
        secret = github.open_issue(site.private, title, text, by=f"example-{MARK}", labels=[MARK])
        github.comment(secret, f"{MARK}, as in {PUBLIC}#1. Duplicate of {PUBLIC}#2")
    for title in ("Flaky test_resize", "Flaky test_crop", "Flaky test_blur", "Flaky test_scale"):
        github.open_issue(site.public, title)
    github.merge(github.open_pull(site.private, f"Mend {MARK}", f"Fixes {PUBLIC}#1"))
    github.comment(site.public.issues[3], f"Fixed by {NAMED}#7")
    github.close(site.public.issues[3])
    github.comment(site.public.issues[4], f"{NAMED}#7 should fix this")
    site.box.work()
    host, minute = site.repository(PUBLIC).host, times.seconds_between(examples.at(0), github.now()) / 60
    for repo in (Repo(ARCHIVED, host), Repo(NAMED, host, 9, private=True)):
        fixes = f"Fixes {PUBLIC}#2. Fixes {PUBLIC}#5" if repo.name == ARCHIVED else ""
        site.box.take(
            examples.pull(7, minute, f"Mend {MARK}", fixes, repo=repo, actor=f"example-{MARK}"),
            examples.merged(7, minute, repo=repo, commit=MERGE),
        )
    report = (
        f'<testsuite><testcase name="test_{MARK}"><flakyFailure message="{MARK}"/></testcase></testsuite>'
    )
    uploaded = site.script().post(f"/api/v1/repos/{PRIVATE}/test-runs?commit={COMMIT}", content=report)
    assert uploaded.status_code == 201
    github.close(site.public.issues[5])
    site.box.work()
    # The first look at such a link makes the key that signs them.
    site.stranger().get("/unsubscribe/example")
    return site


def routes(site):
    """Each route with each of its methods."""
    for route in iter_route_contexts(site.app.routes):
        for method in sorted(set(getattr(route, "methods", None) or ["GET"]) - {"HEAD"}):
            yield method, route


def _values(route, name):
    """What to put for a part of the path: every choice if it has a few, else the first few ids."""
    fields = route.dependant.path_params if getattr(route, "dependant", None) else []
    kind = next((field.field_info.annotation for field in fields if field.name == name), None)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return [member.value for member in kind]
    choices = [choice for choice in get_args(kind) if isinstance(choice, str)]
    return choices or _PARTS.get(route.path_format.partition(f"/{{{name}}}")[0].rpartition("/")[2], "12345")


def addresses(route, repo):
    path = route.path_format.replace("{owner}/{repo}", repo)
    names = re.findall(r"{(\w+)}", path)
    for values in itertools.product(*(_values(route, name) for name in names)):
        yield path.format(**dict(zip(names, values, strict=True)))


def walk(site, client, repo, *, token=None, changes=None, deep=False):
    """Ask every route about `repo`. Yields the method, the route's pattern and the answer.

    One address shows whether a route refuses. Where it may answer, `deep` tries several, and a query.
    """
    token = csrf(client) if token is None else token
    for method, route in routes(site):
        if (method, route.path) == ("POST", "/sign-out") or changes not in (None, method != "GET"):
            continue
        for path in itertools.islice(addresses(route, repo), None if deep else 1):
            how = {} if method == "GET" else {"data": {"csrf": token, "name": "example", "allow": "true"}}
            yield method, route.path, client.request(method, path, **how)
            if method == "GET" and (deep or "{repo}" not in route.path):
                yield method, route.path, client.get(path, params=QUERY)


def is_refusal(answer):
    return answer.status_code in (401, 403, 404) or answer.headers.get("location", "").startswith("/sign-in")


def whole(answer):
    return f"{answer.status_code} {answer.headers.multi_items()} {answer.text}".lower()


def told(answer, secrets=SECRETS):
    """The secrets in an answer, other than those that the request itself named."""
    asked = str(answer.request.url).lower()
    return [secret for secret in secrets if secret in whole(answer) and secret not in asked]


def visitor(site, kind):
    if kind in ("anonymous reader", "upload token"):
        site.open_to_everyone()
    return {
        "stranger": site.stranger,
        "anonymous reader": site.stranger,
        "upload token": lambda: site.stranger(site.upload_token(PRIVATE)),
        "person without a role": site.person,
        "reader of another repository": lambda: site.person(public="read"),
    }[kind]()


@pytest.mark.slow
def test_the_walk_finds_the_secrets_for_the_operator(site):
    """Otherwise the tests below could pass by asking for nothing."""
    operator = site.operator()
    answers = [answer for _, _, answer in walk(site, operator, PRIVATE, changes=False)]
    assert sum(MARK in told(answer) for answer in answers) >= 8
    assert not [answer.url for answer in answers if answer.status_code >= 500]


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind",
    ["stranger", "anonymous reader", "upload token", "person without a role", "reader of another repository"],
)
def test_no_route_gives_private_data_or_changes_anything(site, kind):
    client, faults = visitor(site, kind), set()
    may_read = [PUBLIC] if "reader" in kind else []
    before, writes = site.rows(but=["upload_tokens"] * (kind == "upload token")), list(site.github.writes)
    for repo in (PRIVATE, PUBLIC):
        for method, pattern, answer in walk(site, client, repo, deep=repo in may_read):
            may = pattern in OPEN_TO_ALL or (kind, pattern, repo) == ("upload token", UPLOAD, PRIVATE)
            if method == "GET" and kind not in ("stranger", "upload token"):
                may = may or "{repo}" not in pattern or repo in may_read
            if pattern.endswith("/digest/subscribe") and kind == "reader of another repository":
                may = repo in may_read
            if not (may or is_refusal(answer)) or answer.status_code >= 500:
                faults.add(f"{method} {pattern} answers {answer.status_code} for {repo}")
            faults.update(f"{method} {answer.url.path} tells {secret}" for secret in told(answer))
            if "content-security-policy" not in answer.headers:
                faults.add(f"{method} {pattern} has no policy")
    assert sorted(faults) == []
    assert site.rows(but=["upload_tokens"] * (kind == "upload token")) == before
    assert site.github.writes == writes
    assert [client.get(issue(repo)).status_code for repo in may_read] == [200] * len(may_read)


@pytest.mark.slow
def test_a_private_repository_looks_like_a_missing_one(site):
    def seen(client, repo):
        name = repo.partition("/")[2]
        return [
            (method, pattern, re.sub(r"'content-length', '\d+'", "", whole(answer)).replace(name, "NAME"))
            for method, pattern, answer in walk(site, client, repo)
            if "{repo}" in pattern
        ]

    for kind in ("anonymous reader", "reader of another repository"):
        client = visitor(site, kind)
        assert seen(client, PRIVATE) == seen(client, MISSING)


def test_no_change_is_made_without_the_csrf_token(site):
    operator, before = site.operator(), site.rows()
    for method, pattern, answer in walk(site, operator, PRIVATE, token="wrong", changes=True):
        assert pattern in OPEN_TO_ALL or answer.status_code in (401, 403), f"{method} {pattern}"
    assert site.rows() == before


@pytest.mark.slow
def test_an_admin_cannot_reach_another_repositorys_rows_by_their_ids(site):
    def private_rows():
        with site.box.store.read() as connection:
            return {
                table.name: connection.execute(select(table).where(table.c.repository_id == private)).all()
                for table in metadata.sorted_tables
                if "repository_id" in table.c
            }

    site.upload_token(PRIVATE)
    private, admin = site.repository(PRIVATE).id, site.person(public="admin")
    before = private_rows()
    assert {answer.url.path for _, _, answer in walk(site, admin, PUBLIC, deep=True) if told(answer)} == set()
    assert private_rows() == before


def test_the_threads_api_tells_nothing_of_a_closer_in_a_hidden_repository(site):
    reader = site.person(public="read")
    for path in [f"/api/v1/repos/{PUBLIC}/issues", *(issue(PUBLIC, number) for number in range(1, 6))]:
        answer = reader.get(path)
        assert answer.status_code == 200 and not told(answer, POINTERS), path


@pytest.mark.slow
def test_no_route_tells_of_a_closer_in_a_hidden_repository(site):
    answers = walk(site, site.person(public="read"), PUBLIC, changes=False, deep=True)
    assert {answer.url.path for _, _, answer in answers if told(answer, POINTERS)} == set()


def test_a_pointer_into_another_repository_shows_to_those_who_may_read_it(site):
    other = site.github.add_repository("example-org/gadgets")
    site.github.install(other)
    pull = site.github.open_pull(other)
    site.github.comment(site.public.issues[1], f"See example-org/gadgets#{pull.number} and {PRIVATE}#1")
    site.box.work()

    def linked(browser):
        return {link["repo"] for link in browser.get(issue(PUBLIC)).json()["links"]}

    assert linked(site.person(public="read")) == {"example-org/gadgets"}
    assert linked(site.person(public="read", private="read")) == {"example-org/gadgets", PRIVATE}
