import io
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from app.github import errors
from app.github.auth import App, Token
from app.github.client import API_VERSION, Client, segment
from tests.fake_github import FakeGitHub
from tests.fake_github.server import DROP, example_key
from tests.harness import Clock

COMMENTS = "/repos/example-org/widgets/issues/1/comments"


@pytest.fixture
def repo(github):
    made = github.add_repository()
    github.install(made)
    github.open_issue(made)
    return made


def installed(github, repo, key=None):
    app = App(github.api_url, str(github.app_id), key or github.private_key, github.clock)
    return app.installation(repo.installation.id)


@pytest.fixture
def client(github, repo):
    return installed(github, repo)


def test_one_token_serves_for_an_hour_and_the_version_is_pinned(github, client):
    for _ in range(3):
        client.get(COMMENTS)
    assert len(github.requests("access_tokens")) == 1
    github.clock.advance(minutes=56)
    client.get(COMMENTS)
    assert len(github.requests("access_tokens")) == 2
    assert {request.headers["x-github-api-version"] for request in github.requests()} == {API_VERSION}
    assert 401 not in [response.status for _, response in github.exchanges]


def test_a_revoked_token_is_replaced_once(github, client):
    client.get(COMMENTS)
    github.tokens.clear()
    client.post(COMMENTS, {"body": "Hello"})
    assert len(github.writes) == 1


@pytest.mark.parametrize("key", [lambda: example_key("other")[0], lambda: "not a key"])
def test_a_wrong_key_is_unauthorized(github, repo, key):
    with pytest.raises(errors.Unauthorized):
        installed(github, repo, key()).get(COMMENTS)


def test_a_key_on_one_line_works(github, repo):
    assert installed(github, repo, github.private_key.replace("\n", "\\n")).get(COMMENTS) == []


@pytest.mark.parametrize("status", [500, 502, DROP])
@pytest.mark.parametrize("after", [False, True])
def test_a_write_is_never_repeated(github, client, status, after):
    github.fail("POST", "comments", status, after=after)
    with pytest.raises(errors.Uncertain):
        client.post(COMMENTS, {"body": "Hello"})
    assert len(github.requests("comments")) == 1
    assert len(github.writes) == after


def test_a_202_is_not_repeated(github, client):
    github.fail("GET", "comments", 202, times=5)
    with pytest.raises(errors.Uncertain):
        client.get(COMMENTS)
    assert len(github.requests("comments")) == 1


def test_a_renamed_repository_has_moved_but_answers_to_its_id(github, repo, client):
    github.rename(repo, "example-org/gadgets")
    for call in (client.get, lambda path: client.post(path, {"body": "Hello"})):
        with pytest.raises(errors.Moved) as raised:
            call(COMMENTS)
        assert raised.value.location.endswith(f"/repositories/{repo.id}/issues/1/comments")
    assert github.writes == []
    assert client.post(f"/repositories/{repo.id}/issues/1/comments", {"body": "Hello"})["body"] == "Hello"


def test_a_transferred_issue_is_not_taken_for_another_repositorys(github, repo, client):
    github.transfer_issue(repo.issues[1], github.add_repository("example-org/gadgets"))
    with pytest.raises(errors.Moved):
        client.get(f"/repositories/{repo.id}/issues/1")
    assert not github.requests("gadgets")


def test_errors_are_told_apart(github, repo, client):
    with pytest.raises(errors.NotFound):
        client.get(f"/repositories/{repo.id}/issues/9")
    with pytest.raises(errors.Rejected):
        client.post(COMMENTS, {"body": "x" * 70_000})
    repo.installation.permissions["issues"] = "read"
    with pytest.raises(errors.Forbidden, match="not accessible"):
        client.post(COMMENTS, {"body": "Hello"})
    github.delete_issue(repo.issues[1])
    with pytest.raises(errors.Gone):
        client.get(COMMENTS)
    github.uninstall(repo.installation)
    with pytest.raises(errors.Forbidden, match="removed"):
        client.get(COMMENTS)


@pytest.mark.parametrize("status", [403, 429])
def test_the_primary_limit_holds_requests_until_its_reset(github, repo, client, status):
    github.limits.hourly, github.limits.status = 1, status
    client.get(COMMENTS)
    for unaware in (installed(github, repo), client):
        with pytest.raises(errors.RateLimited) as raised:
            unaware.get(COMMENTS)
        assert raised.value.retry_at == github.clock() + timedelta(hours=1)
    assert github.limits.refusals == 1
    github.clock.advance(hours=1)
    assert client.get(COMMENTS) == []


def test_the_secondary_limit_gives_its_own_time(github, client):
    github.limits.writes_a_minute = 1
    client.post(COMMENTS, {"body": "One"})
    for _ in range(2):
        with pytest.raises(errors.RateLimited) as raised:
            client.post(COMMENTS, {"body": "Two"})
    assert raised.value.retry_at == github.clock() + timedelta(seconds=61)
    assert github.limits.refusals == 1


def test_a_limit_without_a_time_pauses_longer_each_time(github, client):
    github.fail("GET", "comments", 403, times=3, message="You have exceeded a secondary rate limit")
    for minutes in (1, 2, 4):
        with pytest.raises(errors.RateLimited) as raised:
            client.get(COMMENTS)
        assert raised.value.retry_at == github.clock() + timedelta(minutes=minutes)
        github.clock.advance(minutes=minutes)


def test_graphql_has_its_own_limit_and_its_own_errors(github, repo, client):
    github.limits.hourly = 1
    client.get(COMMENTS)
    with pytest.raises(errors.NotFound):
        client.graphql("query($id: ID!) { node(id: $id) { id } }", id="I_1")
    with pytest.raises(errors.RateLimited):
        installed(github, repo).graphql("{ __typename }")


def test_listings_follow_links_past_the_deepest_page(github, repo, client):
    github.max_page_size = 2
    for _ in range(10):
        github.open_issue(repo)
    assert [i["number"] for i in client.items(f"/repositories/{repo.id}/issues")] == list(range(11, 0, -1))
    with pytest.raises(errors.Rejected):
        client.get(f"/repositories/{repo.id}/issues", page=4)


def test_an_unchanged_listing_costs_nothing(client):
    first = client.request("GET", COMMENTS)
    again = client.request("GET", COMMENTS, etag=first.etag)
    assert (again.status, again.data) == (304, None)
    assert again.headers["x-ratelimit-remaining"] == first.headers["x-ratelimit-remaining"]


@pytest.mark.parametrize("name", ["area/ci", "needs info?", "100% #1", "größe"])
def test_any_label_name_fits_in_a_path(github, repo, client, name):
    github.label(repo.issues[1], name)
    assert client.request("DELETE", f"/repositories/{repo.id}/issues/1/labels/{segment(name)}").data == []


def test_a_download_sends_no_credential_and_has_a_limit(github, repo, client):
    run = github.finish_run(github.start_run(repo), failed={"test": "It broke."})
    path, into = f"/repositories/{repo.id}/actions/jobs/{run.jobs[0].id}/logs", io.BytesIO()
    client.download(path, into, 1000)
    assert into.getvalue().endswith(b"It broke.\n")
    assert "authorization" not in github.requests("/storage")[0].headers
    with pytest.raises(errors.TooLarge):
        client.download(path, io.BytesIO(), 10)
    github.fail("GET", "/storage", DROP)
    with pytest.raises(errors.Uncertain) as raised:
        client.download(path, io.BytesIO(), 1000)
    assert "sig" not in str(raised.value)


def test_each_thread_gets_its_own_answers(github, repo, client):
    numbers = [github.open_issue(repo).number for _ in range(40)]
    with ThreadPoolExecutor(8) as pool:
        read = pool.map(lambda number: client.get(f"/repositories/{repo.id}/issues/{number}"), numbers)
    assert [issue["number"] for issue in read] == numbers
    assert len(github.requests("access_tokens")) == 1


def test_an_enterprise_server_has_other_paths():
    with FakeGitHub(Clock(), enterprise=True) as github:
        repo, github.max_page_size = github.add_repository(), 1
        github.open_issue(repo), github.open_issue(repo)
        client = Client(github.api_url + "/", Token(github.token), github.clock)
        assert len(list(client.items(f"/repos/{repo.name}/issues"))) == 2
        assert client.graphql("{ __typename }") == {"__typename": "Query"}


@pytest.mark.parametrize("url", ["api.example", "ftp://127.0.0.1", "http://127.0.0.1:port"])
def test_a_bad_url_is_named(url):
    with pytest.raises(errors.Rejected, match="is not a URL"):
        Client(url, None).get("/app")
