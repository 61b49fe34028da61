"""`triagebox slack`."""

from dataclasses import asdict
from typing import Annotated

import typer

from app.cli import session
from app.cli.output import JsonFlag, fail, say


def slack(
    repo: session.RepoArgument,
    allow: Annotated[
        bool | None,
        typer.Option(
            "--allow/--forbid", help="Whether a private repository may post to the present webhook."
        ),
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Show whether a repository posts to Slack, and its latest posts.

    A post that Slack cannot take for now is tried for about six hours. One is `failed` if Slack refused it,
    and `skipped` if its news is over or it is no longer allowed. It is `unconfirmed` if no clear answer
    came, and is then not repeated: Slack cannot be asked whether it has it.
    """
    from app.slack import consent, queries

    with session.opened() as context:
        repository, mark = session.find_repository(context, repo), consent.mark(context)
        if allow and mark is None:
            fail("--allow: set TRIAGEBOX_SLACK_WEBHOOK_URL first")
        if allow is not None:
            consent.give(context, repository, mark if allow else None, session.ACTOR)
        with context.store.read() as connection:
            state = queries.state(context, connection, repository)
    if allow is False and state.may_post:
        fail("--forbid: a public repository needs no consent. Switch off `slack.digest` and `slack.notices`")
    if mark is None:
        verdict = "posts nothing: TRIAGEBOX_SLACK_WEBHOOK_URL is not set"
    elif state.may_post:
        verdict = f"may post to the webhook {mark[:8]}"
    else:
        verdict = f"is not known to be public, so it posts nothing to the webhook {mark[:8]} without --allow"
    posts = (
        f"{each.created_at}  {each.kind}: {each.status}  {each.note or ''}".rstrip() for each in state.posts
    )
    say(
        json, {"repo": repository.name, **asdict(state)}, "\n".join([f"{repository.name} {verdict}.", *posts])
    )
