"""The parts of the fake that no other test here leans on."""

import base64
import hashlib

import httpx
import pytest

from app.github import errors
from app.github.auth import Token
from app.github.client import Client


@pytest.mark.parametrize("verifier", ["the-right-verifier", "another"])
def test_signing_in_needs_the_verifier_and_the_token_expires(github, verifier):
    challenge = base64.urlsafe_b64encode(hashlib.sha256(b"the-right-verifier").digest()).rstrip(b"=").decode()
    client = {"client_id": github.client_id, "redirect_uri": github.callback_urls[0]}
    with httpx.Client(base_url=github.url, headers={"Accept": "application/json"}, trust_env=False) as web:
        back = web.get("/login/oauth/authorize", params=client | {"code_challenge": challenge})
        proof = {"code": httpx.URL(back.headers["location"]).params["code"], "code_verifier": verifier}
        answer = web.post(
            "/login/oauth/access_token", data=client | proof | {"client_secret": github.client_secret}
        )
    assert answer.status_code == 200
    if verifier == "another":
        assert answer.json() == {"error": "bad_verification_code"}
        return
    user = Client(github.api_url, Token(answer.json()["access_token"]))
    assert user.get("/user")["login"] == github.browser_user
    github.clock.advance(hours=8)
    with pytest.raises(errors.Unauthorized):
        user.get("/user")


def test_a_plain_token_cannot_write_or_see_others_private_repositories(github):
    github.open_issue(repo := github.add_repository())
    github.add_repository("example-org/secret", private=True, roles={})
    client = Client(github.api_url, Token(github.token))
    with pytest.raises(errors.Forbidden):
        client.post(f"/repos/{repo.name}/issues/1/comments", {"body": "Hello"})
    with pytest.raises(errors.NotFound):
        client.get("/repos/example-org/secret")
