import pytest

from app.bot.rules.command_syntax import MAX_COMMANDS, Command, parse

EXPLAIN = "/triage explain"


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("/triage label flaky-test", Command("label", "flaky-test")),
        ("Thanks!\r\n  /Triage  UNLABEL\u00a0`kind: flake` \r\nBye", Command("unlabel", "kind: flake")),
        ("/triage duplicate #12", Command("duplicate", number=12)),
        ("/triage duplicate of 12.", Command("duplicate", number=12)),
        ("/triage not-duplicate", Command("not-duplicate")),
        ("/triage not-duplicate #3", Command("not-duplicate", number=3)),
        (f"> Why?\n\n{EXPLAIN}\n\n```\nlog\n```", Command("explain")),
        (f"{EXPLAIN}\n\nOn Monday, Example Person wrote:\n> /triage label performance", Command("explain")),
        ("/triage", Command("unknown")),
        ("/triage label", Command("unknown")),
        ("/triage duplicate #0", Command("unknown")),
        ("/triage duplicate #" + "9" * 30, Command("unknown")),
        ("/triage duplicate example-org/gadgets#1", Command("unknown")),
    ],
)
def test_a_command_is_read(text, command):
    assert parse(text) == [command]


@pytest.mark.parametrize(
    "form",
    [
        "> {}",
        "> They said:\n{}",
        "- > {}",
        "```\n{}\n```",
        "~~~ text\n{}",
        "    {}",
        "`{}`",
        "Write `\n{}\n` for that",
        "Say {} to find out",
        "<!--\n\n{}\n\n-->",
        "Hidden <!--\n{}\n-->",
        "<pre>\n\n{}\n</pre>",
        "<code>\n\n{}\n\n</code>",
        "<blockquote>\n\n{}\n\n</blockquote>",
        "1. Then:\n\n   ```\n   {}\n   ```",
    ],
)
def test_what_is_not_the_authors_own_line_is_no_command(form):
    assert parse(form.format(EXPLAIN)) == []


def test_one_comment_holds_only_so_many():
    assert len(parse(f"{EXPLAIN}\n" * 4000)) == MAX_COMMANDS
