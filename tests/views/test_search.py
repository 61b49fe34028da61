from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from app.events import CommentRemoved, Deleted, Repo
from app.operations.purge import purge
from app.pipeline import backlog, intake, upgrade
from app.store.repositories import RepositoryIndex
from app.threads import search_index, search_words
from app.views import search
from tests.examples import DAY, NAME, REPO, closed, comment, opened, pull
from tests.flakes.example_runs import TEST, ran
from tests.harness import Box


def results(box, q="", **asked):
    with box.store.read() as connection:
        return search.page(connection, RepositoryIndex(connection).find(NAME), search.Search(q=q, **asked))


def found(box, q="", **asked):
    return [thread["number"] for thread in results(box, q, **asked).threads]


def assert_finds(box, expected):
    assert {query: sorted(found(box, query)) for query in expected} == expected
    assert {query: found(box, query, sort="oldest") for query in expected} == expected


def test_words_phrases_and_names_are_found_alike_on_both_databases(box):
    box.take(
        opened(1, 0, "ConsumerTest.testReadTimeout fails", "It throws a NullPointerException in c91b1e0."),
        opened(2, 1, "Timeouts while reading", "File not found: /var/lib/queue.db with --release"),
        opened(3, 2, "Größe der Warteschlange", "队列超时 was found. An IOException too."),
        comment(3, 3, "test_read_timeout is the one"),
        opened(4, 3, "Timeout elsewhere", repo=Repo("example-org/other")),
    )
    expected = {
        "timeout": [1, 2, 3],
        "testReadTimeout": [1, 3],
        "test_read_timeout": [1, 3],
        "nullpointerexception": [1],
        "ioexception": [3],
        "pointer FAILING": [1],
        '"not found"': [2],
        "found -not": [3],
        "-found": [1],
        "queue.db": [2],
        "--release": [2],
        "c91b*": [1],
        "größe": [3],
        "超时": [3],
        "nothing": [],
    }
    assert_finds(box, expected)


def test_a_name_is_found_by_its_parts_however_either_is_written(box):
    texts = ["SQLite database", "sqlite", "socketReadTimeoutMs", "READ_TIMEOUT", "a read timeout", "not able"]
    long = "should" + "NotFailWhenTheBrokerIsDown" * 3
    box.take(*(opened(n, n, title) for n, title in enumerate([*texts, "fooRead timeoutBar", long], 1)))
    assert_finds(
        box,
        {
            "SQLite": [1, 2],
            '"sqlite database"': [1],
            "readTimeout": [3, 4, 5],
            "read_timeout": [3, 4, 5],
            "readTimeoutMs": [3],
            "socket": [3],
            "notable": [],
            long: [8],
            "broker": [8],
        },
    )


def test_a_name_finds_its_parts_as_words_however_short(box):
    texts = ["get id", "the max fee", "initial block download", "boost::multi_index", "in it", "db.is_open"]
    box.take(*(opened(n, n, title) for n, title in enumerate(texts, 1)))
    assert_finds(
        box,
        {
            "getId": [1],
            "maxFee": [2],
            "InitialBlockDownload": [3],
            "Boost.MultiIndex": [4],
            "init": [],
            "isOpen": [6],
            "db.isOpen()": [6],
            " ".join(f"abcdefghijklmnopqrstuvw{letter}" for letter in "abcdefghijkl"): [],
        },
    )


def test_signs_that_belong_to_a_name_count(box):
    texts = [
        "C++17 build",
        "in C",
        "C# client",
        "on .NET",
        "net: example.net",
        "ASP.NET",
        "libc++ g++",
        "~/.env",
    ]
    box.take(*(opened(n, n, title) for n, title in enumerate([*texts, "F#, env"], 1)))
    assert_finds(
        box,
        {
            "C++": [1],
            "c++17": [1],
            "c": [2],
            "C#": [3],
            "f#": [9],
            ".NET": [4, 6],
            "net": [4, 5, 6],
            "net -.net": [5],
            "build -c++": [],
            "libc++": [7],
            "libc": [7],
            "g++": [7],
            ".env": [8],
        },
    )


def test_a_dash_finds_an_option_that_threads_have_and_otherwise_excludes(box):
    box.take(
        opened(1, 0, "Crash with `-reindex`", "Run it with -dbcache=450"),
        opened(2, 1, "Crash on Windows", "I had to reindex, with no verify step."),
        opened(3, 2, "Crash in a hook", "git commit --no-verify, on non-windows"),
        opened(4, 3, "Crash with -windows", repo=Repo("example-org/other")),
    )
    assert_finds(
        box,
        {
            "-reindex": [1],
            "crash -reindex": [1],
            '"-reindex"': [1],
            "`-reindex`": [1],
            'crash -"reindex"': [3],
            "reindex": [1, 2],
            "hook -reindex": [3],
            "--no-verify": [3],
            "-dbcache=450": [1],
            "-dbcache=9": [],
            "-windows": [1],
            "crash -reindex -windows": [1],
        },
    )
    doubts = results(box, "crash -reindex -windows").reading.doubts
    assert [(each.is_option, each.otherwise) for each in doubts] == [
        (True, 'crash -"reindex" -windows'),
        (False, "crash -reindex windows"),
    ]


@pytest.mark.parametrize(
    ("known", "spellings"),
    [
        (
            "tests/net/test_io.py::TestIO::test_bind",
            ["test_bind", "TEST_BIND", "test_io.py::test_bind[ipv6]", "test_bind (net.test_io.TestIO)"],
        ),
        (
            "ConsumerTest.testPoll",
            [
                "consumertest#testpoll",
                "org.example.ConsumerTest > testPoll()",
                "testPoll(org.example.ConsumerTest)",
            ],
        ),
    ],
)
def test_a_tests_name_leads_to_the_test_in_any_notation(quick_box, known, spellings):
    quick_box.take(opened(1, 0, f"Flaky test: {known} fails intermittently"))
    assert {each: results(quick_box, each).reading.tests for each in spellings} == {
        s: [known] for s in spellings
    }
    assert found(quick_box, spellings[0]) == found(quick_box, spellings[2]) == [1]
    assert results(quick_box, "OtherTest.testOther").reading.tests == []


def test_a_test_that_is_not_in_the_register_is_found_too(box):
    box.take(opened(1, 0, "Tidy up", "Rename a variable in tests/test_io.py::test_bind"))
    ran(box, "a" * 40, 1)
    for spelling in (TEST, TEST.upper(), "widgettest#testspin", "testSpin"):
        assert results(box, spelling).reading.tests == [TEST]
    assert results(box, "TEST_BIND").reading.tests == ["tests/test_io.py::test_bind"]
    assert results(box, "OtherTest.testSpin").reading.tests == []
    assert results(box, "why testSpin is slow").reading.tests == []


WORDS = ["SQLite", "readTimeout", "HTTPServer", "test_bind", "c91B1e0", "C++", "C#", ".NET", "-reIndex"]
WORDS += ["Größe", "ΟΔΟΣ", "Ошибка", "İzmir", "ışık", "éTé"]


def test_letter_case_changes_nothing(box):
    spellings = [spell(word) for word in WORDS for spell in (str, str.upper, str.lower)]
    box.take(*(opened(n, n, f"About {word}", actor="Émile") for n, word in enumerate(spellings, 1)))
    assert found(box, "sqlite", author="éMILE", sort="oldest") == [1, 2, 3]

    @settings(max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=2), st.randoms())
    def check(words, random):
        query = " ".join(words)
        recased = "".join(random.choice((letter.upper(), letter.lower())) for letter in query)
        assert found(box, recased) == found(box, query)

    check()
    for place, word in enumerate(WORDS):
        assert sorted(found(box, word.swapcase())) == [3 * place + n for n in (1, 2, 3)], word


@given(st.text(st.characters(categories=("L", "Nd", "P", "Zs"), max_codepoint=0x1EFF), max_size=20))
@example("İıẞſǅŉ")
def test_any_query_has_the_same_terms_in_any_case(query):
    def terms(text):
        return [(term.phrases, term.mark, term.excluded) for term in search_words.parse(text)]

    assert terms(query.upper()) == terms(query.lower()) == terms(query)


def test_a_release_that_cuts_words_otherwise_indexes_every_thread_again(box, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(search_index, "_RULES", "earlier")
        earlier.setattr(search_index, "indexed", lambda text: "stale")
        earlier.setattr(upgrade, "version", lambda: "earlier")
        box.take(opened(1, 0, "C++ build"))
        upgrade.notice(box.context)
    assert found(box, "C++") == []
    with Box(box.url, box.clock) as upgraded:
        upgraded.work()
    assert (found(box, "C++"), found(box, "stale")) == ([1], [])


def test_no_query_is_a_syntax_error(box):
    box.take(opened(1, 0, "An example issue"))
    for query in [
        '"',
        "'",
        "a:*&|!(",
        "NEAR(x y)",
        "title:x OR",
        "\\",
        "*",
        "x\x00y",
        "%",
        "^x",
        "x " * 400,
        "ั",
        "ß --ß .ß* _",
    ]:
        assert found(box, query) == []


def test_a_match_in_the_title_comes_first(box):
    box.take(
        opened(1, 0, "Deadlock on shutdown", "It hangs."),
        opened(2, 1, "Update the guide", "Mention the deadlock."),
        *(opened(number, 2) for number in range(3, 9)),
    )
    assert found(box, "deadlock") == [1, 2]
    assert found(box, "deadlock", sort="newest") == [2, 1]


def test_filters_combine_with_words(box):
    box.take(
        opened(1, 0, "Flaky test: test_sync fails intermittently"),
        closed(1, 2 * DAY),
        opened(2, DAY, "Document sync", actor="Example-Writer"),
        pull(3, None, "Rename sync"),
    )
    for q in ("", "sync"):
        assert found(box, q, label="flaky-test") == [1]
        assert found(box, q, label="none", kind="issue") == [2]
        assert found(box, q, author="@example-writer") == [2]
        assert found(box, q, opened_from="2024-03-02", opened_to="2024-03-02") == [2]
        assert found(box, q, closed_to="2024-03-03", state="closed") == [1]
        assert found(box, q, undated=True, state="") == [3]
    assert found(box, sort="active") == [1, 2, 3]


@pytest.mark.parametrize("few", [2, 10])
def test_an_authors_threads_are_paged_and_counted_however_many(box, monkeypatch, few):
    monkeypatch.setattr(search, "PAGE_SIZE", 3)
    monkeypatch.setattr(search, "RANKED", few)
    box.take(*(opened(n, n, actor="example-writer" if n % 2 else "example-other") for n in range(1, 9)))
    assert [found(box, author="example-writer", page=page) for page in (1, 2)] == [[7, 5, 3], [1]]
    assert results(box, "", author="example-writer").total == 4
    assert found(box, author="example-nobody") == []


def test_pages_cover_every_match_and_only_the_newest_are_ranked(box, monkeypatch):
    monkeypatch.setattr(search, "PAGE_SIZE", 2)
    monkeypatch.setattr(search, "RANKED", 3)
    for number in range(1, 6):
        box.take(opened(number, number))
    assert [found(box, page=page) for page in (1, 2, 3)] == [[5, 4], [3, 2], [1]]
    first = results(box, "example")
    assert (first.total, first.is_capped, first.has_more) == (3, True, True)
    assert found(box, "example", page=2) == [3]
    with box.store.read() as connection:
        exported = search.every(
            connection, RepositoryIndex(connection).find(NAME), search.Search(q="example")
        )
        assert len(list(exported)) == 5


@pytest.mark.parametrize("tombstone", [CommentRemoved, Deleted])
def test_erased_text_leaves_at_once(box, tombstone):
    box.take(opened(1), comment(1, 1, "my password is xyzzyplugh", comment_id=7), opened(2))
    assert found(box, "xyzzyplugh") == [1]
    which = {"comment_id": 7} if tombstone is CommentRemoved else {}
    intake.take(box.store, [tombstone(repo=REPO, source="mail", number=1, **which)])
    assert found(box, "xyzzyplugh") == found(box, "xyzzyplugh", sort="newest") == []
    backlog.catch_up(box.context)
    assert found(box, "xyzzyplugh") == []
    assert (1 in found(box, "example")) == (tombstone is CommentRemoved)
    if box.store.is_sqlite:
        purge(box.context)
        assert b"yzzyplugh" not in Path(box.store.url.database).read_bytes()


def test_a_huge_thread_is_indexed_up_to_the_cap(box):
    filler = " ".join(f"w{n}" for n in range(200_000))
    box.take(opened(1, 0, "Huge", f"opening {filler} ending"), comment(1, 1, "a remark"))
    assert (found(box, "opening remark"), found(box, "ending")) == ([1], [])
