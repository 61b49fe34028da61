"""`triagebox access` and `triagebox upload-token`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli import session
from app.cli.output import JsonFlag, fail, failing_on, print_json, say, warn
from app.cli.session import ACTOR, RepoArgument
from app.roles import Actor

if TYPE_CHECKING:
    from app.auth.upload_tokens import UploadToken


def access(
    repo: RepoArgument,
    anonymous: Annotated[
        bool | None, typer.Option("--anonymous/--no-anonymous", help="Let anyone read it, or end that.")
    ] = None,
    is_public: Annotated[
        bool, typer.Option("--is-public", help="Your word that it is public, where no source has said.")
    ] = False,
    json: JsonFlag = False,
) -> None:
    """Show or choose whether anyone may read a repository without signing in."""
    from app.auth import anonymous_reading

    if is_public and not anonymous:
        fail("--is-public goes with --anonymous")
    with session.opened() as context:
        repository = session.find_repository(context, repo)
        with context.store.write() as connection:
            try:
                if anonymous:
                    anonymous_reading.open_(connection, repository, ACTOR, is_public=is_public)
                elif anonymous is False:
                    anonymous_reading.close(connection, repository, ACTOR)
            except anonymous_reading.NotPublic as error:
                fail(f"{error}{'' if repository.private else ': add --is-public'}")
            is_open = repository.id in anonymous_reading.open_ids(connection)
            private = anonymous_reading.is_private(connection, repository)
    visibility = {True: "private", False: "public", None: "unknown"}[private]
    readers = "anyone may read it" if is_open else "reading it takes a sign-in"
    shown = {"repo": repository.name, "visibility": visibility, "anonymous": is_open}
    say(json, shown, f"{repository.name} (visibility: {visibility}): {readers}.")


def upload_token(
    repo: RepoArgument,
    create: Annotated[
        str | None, typer.Option(metavar="NAME", help="Make a token, and print it this once.")
    ] = None,
    revoke: Annotated[
        int | None, typer.Option(metavar="ID", min=1, max=2**63 - 1, help="End a token at once.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """List, make or revoke the tokens with which CI uploads a repository's test results.

    A token starts with `tbu_`, is stored only as a hash, and follows its repository through a rename. The
    repository must be in the store already.
    """
    from app.auth import upload_tokens
    from app.auth.rights import OPERATOR

    made, operator = None, Actor(OPERATOR, is_operator=True)
    with session.opened() as context:
        repository, now = session.find_repository(context, repo), context.now()
        with context.store.write() as connection:
            if revoke and not upload_tokens.revoke(connection, repository.id, revoke, operator, now):
                fail(f"{repository.name} has no upload token {revoke}")
            with failing_on(ValueError):
                if create is not None:
                    made = upload_tokens.create(connection, repository.id, create, operator, now)
            tokens = upload_tokens.of(connection, repository.id)
    if made and json:
        print_json(_as_json(made[0]) | {"token": made[1]})
    elif made:
        warn(f"Upload token {made[0].id} of {repository.name}. It cannot be shown again:")
        print(made[1])
    else:
        for token in tokens:
            used = f"last used {token.used_at}" if token.used_at else "never used"
            line = f"{token.id}  {token.name}  made {token.created_at} by {token.created_by}, {used}"
            say(json, _as_json(token), line)
        if not (tokens or json):
            print(f"{repository.name} has no upload token. --create makes one.")


def _as_json(token: "UploadToken") -> dict[str, Any]:
    return {name: value for name, value in asdict(token).items() if name != "repository_id"}
