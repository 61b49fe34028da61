"""Signing a person in through the App, and asking GitHub what they may do."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from app.github import errors
from app.github.client import TIMEOUT_SECONDS, Client
from app.text import one_line, shorten

if TYPE_CHECKING:
    from authlib.integrations.requests_client import OAuth2Session


@dataclass(frozen=True)
class OAuth:
    """The App as an OAuth client, with PKCE."""

    web_url: str
    client_id: str
    client_secret: str = field(repr=False)

    def authorization_url(self, redirect_uri: str, state: str, verifier: str) -> str:
        """Where to send the browser."""
        with self._session(redirect_uri) as session:
            url, _ = session.create_authorization_url(self._url("authorize"), state, verifier)
        return str(url)

    def exchange(self, redirect_uri: str, code: str, verifier: str) -> str:
        """The person's token for the code that their browser brought back. Raises `GitHubError`."""
        from authlib.integrations.base_client import OAuthError

        try:
            with self._session(redirect_uri) as session:
                answer = session.fetch_token(self._url("access_token"), code=code, code_verifier=verifier)
            return str(answer["access_token"])
        except OAuthError as error:
            raise errors.Rejected(f"GitHub answered {shorten(one_line(str(error.error)), 60)}") from None
        except (OSError, ValueError, LookupError, TypeError):
            raise errors.Uncertain("GitHub gave no usable answer") from None

    def _url(self, step: str) -> str:
        return f"{self.web_url.rstrip('/')}/login/oauth/{step}"

    def _session(self, redirect_uri: str) -> "OAuth2Session":
        from authlib.integrations.requests_client import OAuth2Session

        return OAuth2Session(
            self.client_id,
            self.client_secret,
            token_endpoint_auth_method="client_secret_post",
            redirect_uri=redirect_uri,
            code_challenge_method="S256",
            default_timeout=TIMEOUT_SECONDS,
        )


def permissions(client: Client) -> Iterator[tuple[int, set[str]]]:
    """GitHub's id of each repository that both the person and the App can reach, with the person's rights.

    These listings tell triage from read, and leave out public repositories in which the person has no role.
    The person is waiting, so a page that fails is not asked for again.
    """
    for installation in client.items("/user/installations", "installations", shrinks=False):
        path = f"/user/installations/{installation['id']}/repositories"
        try:
            for repository in client.items(path, "repositories", shrinks=False):
                held = repository.get("permissions") or {}
                yield repository["id"], {name for name in held if held[name] is True}
        except errors.Unauthorized:
            raise
        except (errors.Forbidden, errors.NotFound):
            # An organisation that has suspended the App, or asks for single sign-on, hides only its own.
            continue
