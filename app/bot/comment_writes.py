"""Post, edit or delete the bot's one comment on a thread."""

from dataclasses import replace

from app.bot import bot_comments, ci_comments, comment, earlier_comments, outbox
from app.bot.bot_comments import BotComment
from app.bot.outbox import Action
from app.bot.preconditions import Objection, Result, Skip, check_mode, check_thread, fresh_target, skip_if
from app.bot.rules import comment_text as wording
from app.bot.write_rules import Target
from app.context import Context
from app.github.writes import OwnComment, Writer


def write_comment(context: Context, writer: Writer, action: Action) -> Result:
    """Make the comment say what there is to tell now. If that is nothing, there is to be no comment."""
    target = fresh_target(context, action)
    check_mode(target, action, None)
    found = writer.own_comment(target.number, wording.MARKER)
    if found and found.author:
        raise Objection(f"Triagebox has commented there as {found.author}")
    posted = earlier_comments.heed(context, writer, target, action, found) if writer.forgets else {}
    before = _standing(context, target, action, found)
    before = replace(before, sections=before.sections.union(posted))
    wanted = _with_sections(target, action, before)
    if _takes_back_related(context, target, action):
        wanted = replace(wanted, sections=wanted.sections - {"related"})
    if found is None or (wanted.sections != before.sections and not action.uncertain):
        check_thread(target, action, writer.thread(target.number))
    asked_for, wanted = wanted.sha, _at_current_commit(context, writer, target, before, wanted)
    with context.store.read() as connection:
        facts = comment.gather(connection, target, wanted.sections, wanted.sha, context.now())
        texts = wording.sections(facts)
        texts |= earlier_comments.kept(connection, target, action, posted, context.now())
    body, told = wording.joined(texts), list(texts)
    if body is None:
        return _withdraw(context, writer, target, action, found)
    if found is None and told == ["ci"] and facts.ci and not facts.ci.names_a_failure:
        raise Skip("no test is failing any more")
    if found and found.body != body:
        writer.edit_comment(found.id, body)
    comment_id = found.id if found else writer.post_comment(target.number, body)
    _remember(context, target, BotComment(frozenset(told), wanted.sha, comment_id, wording.gist(facts)))
    if found and found.body == body and not action.uncertain:
        raise Skip("the comment says so already" if wanted.sha == asked_for else "a later commit has results")
    return {"comment_id": comment_id}


def _standing(context: Context, target: Target, action: Action, found: OwnComment | None) -> BotComment:
    """What the store knows of the comment. After a person has deleted it, only `explain` brings one back."""
    with context.store.write() as connection:
        if found is None and bot_comments.get(connection, target.thread_id).comment_id:
            bot_comments.mute(connection, target.repository.id, target.thread_id, "someone")
        known = bot_comments.get(connection, target.thread_id)
    if known.muted_by and not known.comment_id and action.subject != "explain":
        raise Skip(f"{known.muted_by} deleted the bot's comment")
    return known


def _with_sections(target: Target, action: Action, before: BotComment) -> BotComment:
    """The comment with the sections that `action` adds. Only sending adds one, so none leaks from shadow."""
    names, _, sha = action.subject.partition(" @")
    objections = {
        name: target.rules.withheld(wording.SWITCHES[name], action.created_at) for name in names.split()
    }
    added = {name for name, why in objections.items() if not why}
    if objections and not added:
        raise Skip(next(iter(objections.values())))
    if not added and before.sections and not target.rules.may_edit(before.sections, action.created_at):
        raise Skip("such comments have been switched off")
    return replace(before, sections=before.sections | added, sha=sha or before.sha)


def _takes_back_related(context: Context, target: Target, action: Action) -> bool:
    """Whether an earlier issue was named only for a decision that has now been withdrawn or reversed."""
    if action.cause != "person" or action.subject:
        return False
    with context.store.read() as connection:
        decided = target.corrections(connection)
        written = outbox.on_thread(connection, target.thread_id, "comment")
    is_decided = any(kind == "duplicate" and said.value for (kind, _), said in decided.items())
    own = (each for each in written if each.cause == "activity" and each.status == "done")
    return not is_decided and not any("related" in each.subject.split() for each in own)


def _at_current_commit(
    context: Context, writer: Writer, target: Target, before: BotComment, wanted: BotComment
) -> BotComment:
    """A late run of an older commit does not take the comment over, though it may add to it."""
    if wanted.sha is None or wanted.sha == before.sha:
        return wanted
    head = writer.head(target.number)
    with context.store.read() as connection:
        return replace(wanted, sha=ci_comments.current_commit(connection, target, wanted.sha, head))


def _withdraw(
    context: Context, writer: Writer, target: Target, action: Action, found: OwnComment | None
) -> Result:
    skip_if(None if found or action.uncertain else "there is nothing to tell")
    # Stored first: after a crash, the comment's absence must not look like a person's doing.
    _remember(context, target, BotComment())
    if found:
        writer.delete_comment(found.id)
    return {"deleted": True}


def _remember(context: Context, target: Target, posted: BotComment) -> None:
    with context.store.write() as connection:
        bot_comments.posted(connection, target.repository.id, target.thread_id, posted)


def remove_comment(context: Context, writer: Writer, action: Action) -> Result:
    """Delete the comment, for a maintainer who undoes it."""
    target = fresh_target(context, action)
    found = writer.own_comment(target.number, wording.MARKER)
    return _withdraw(context, writer, target, action, None if found and found.author else found)
