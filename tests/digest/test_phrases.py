"""Each of the digest's templates, in a week in which it is true and in weeks in which it would be false."""

import ast
import re

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from app.digest import building, rendering, wording
from app.digest.phrases import Say, plain
from tests.digest import project
from tests.digest.scenes import SCENES
from tests.harness import ROOT

TABLE = """
FLAKY_TESTS          | new | broken, and a new flake; not called flaky; slowdown
TESTS_AND_BUILDS     | broken | new
PERIOD               | nothing | one day
QUIET                | nothing | broken; broken earlier; mended; disabled; ready; build fixed
N_BROKEN             | broken | mended; flaked and failed; broken on a release; broken on a feature
N_BROKEN_ON_RELEASE  | broken on a release | broken; broken on a feature
N_WERE_BROKEN        | mended | broken; flaked and failed
OF_FLAKY_TESTS       | broken, and a new flake | broken; not called flaky
OF_FAILING_TESTS     | not called flaky | broken, and a new flake
N_NEW                | new | undated; reported; broken
N_RETURNED           | returned | perhaps returned; returned after a guess; its issue is closed
N_PERHAPS_RETURNED   | perhaps returned | returned; fixed
N_FIXED              | fixed | fixed by a guess; closed; disabled; broken after a fix; fixed and reverted
N_PROBABLY_FIXED     | fixed by a guess | fixed; closed
N_FAILING            | reported | reported last week
N_SLOWER             | slower in CI | as fast as ever
N_SLOWDOWNS          | slowdown | a wish for speed
N_BUILD_FAILURES     | build failure | build fixed
N_DISABLED           | disabled | long disabled
N_ISSUES_FIXED       | build fixed | build fixed by a guess; ready
N_READY              | ready | its fix is not merged; build fixed
BROKEN               | broken earlier | mended; broken on a release; broken on a feature; flaked
BROKEN_ON_RELEASE    | broken on a release | broken; broken on a feature
WAS_BROKEN           | broken, then removed | broken; flaked and failed
NEW                  | new | undated; two issues; broken
RETURNED             | returned | perhaps returned; returned after a guess; its issue is closed
PERHAPS_RETURNED     | returned after a guess | returned; its issue is closed
WORST                | reported | reported last week; broken with an issue
FIXED                | fixed | fixed by a guess; closed; disabled; broken after a fix; fixed and reverted
PROBABLY_FIXED       | fixed by a guess | fixed; closed
UNTRACKED            | untracked | untracked last week; reported; its issue may be open; told on an open issue
DISABLED_UNTRACKED   | disabled | disabled and tracked; long disabled
DISABLED_LONG        | long disabled | disabled and tracked; disabled
READY                | ready | ready by a guess; its fix is not merged; build fixed
PERHAPS_READY        | ready by a guess | ready; its fix is not merged
SLOWER               | slower in CI | as fast as ever
SLOWDOWNS            | slowdown | a wish for speed; nothing
BUILD_FAILURES       | build failure | its fix is not merged; nothing
CLOSED_UNFIXED       | closed | fixed; fixed by who knows what; disabled
NO_TITLE             | no title | closed
COMMITS_IN_A_ROW     | broken | broken on one commit; flaked and failed
ONE_COMMIT           | broken on one commit | broken; flaked and failed
LAST_FAILED          | broken earlier | broken
ON_BRANCH            | broken on a release | broken
IN_JOB               | broken in a job | broken
PASSED_SINCE         | mended | broken, then removed; broken
IS_FIXED             | build fixed | build fixed by a guess; fixed by a guess; ready by a guess
IS_PROBABLY_FIXED    | build fixed by a guess | build fixed; closed; ready by a guess
MAY_BE_FIXED         | ready by a guess | ready; fixed by a guess
WAS_FIXED            | returned | returned after a guess; its issue is closed
WAS_PROBABLY_FIXED   | returned after a guess | returned
IS_DISABLED          | disabled | disabled by a guess; fixed; said to be disabled
IS_PROBABLY_DISABLED | disabled by a guess | disabled
SAID_DISABLED        | said to be disabled | long disabled; disabled
VIA                  | fixed | fixed by who knows what
ON_DAY               | disabled | fixed
OLDER_CODE           | perhaps returned | returned; returned after a guess
FLAKED_SHARE         | flaked | reported; flaked with no clean run; broken
FLAKED               | flaked with no clean run | reported; broken
FAILED               | flaked and failed | flaked
LISTED               | in a list of failures | flaked and failed; reported
REPORTS              | reported | reported by a bot; flaked
BY_BOTS              | reported by both | reported; reported by a bot
BOT_REPORTS          | reported by a bot | reported; reported by both
LAST_WEEK            | reported | reported in two weeks; flaked
DAYS_BEFORE          | reported in two weeks | reported
DURATIONS            | slower in CI | as fast as ever
OPENED               | build failure | build fixed
CLOSED               | closed | build failure
AS_DUPLICATE         | duplicate | closed; superseded
AS_NOT_REPRODUCIBLE  | not-reproducible | closed; stale
AS_NOT_PLANNED       | not-planned | closed; stale
AS_MOVED             | moved | closed; duplicate
AS_SUPERSEDED        | superseded | closed; duplicate
AS_STALE             | stale | closed; not-planned
ISSUE                | reported | untracked; two issues
ISSUES               | two issues | reported
IS_CLOSED            | its issue is closed | reported; its issue may be open
NO_ISSUE             | broken | broken with an issue; its issue may be open; told on an open issue
SEEN_ON              | untracked | reported; broken; told on a pull request long ago
OTHER_TESTS          | two tests | new; nine new
ALIKE                | three fail alike | nine new; two tests; three fail alike, in full
GUESS                | only a name | new; flaked; broken
MORE                 | nine new | new; nine new, in full
SAME_ISSUE           | two tests, in full | nine new, in full
REPORTED_ON          | new, in full | broken, in full
FAILED_IN_CI         | broken, in full | new, in full
WHAT_A_REPORT_IS     | reported | flaked; new
ONLY                 | a part | new
SIGNATURE            | new | new, in full
WHOLE_WEEK           | new | no server; new, in full
UNSUBSCRIBE          | to a person | nothing; no server
WRITE_TO_LEAVE       | no server | nothing; to a person
"""
ROWS = {
    Say[name.strip()]: (said.strip(), unsaid.strip().split("; "))
    for name, said, unsaid in (line.split("|") for line in TABLE.strip().splitlines())
}
ONLY_ON_THE_PAGE = {Say.SAME_ISSUE, Say.REPORTED_ON, Say.FAILED_IN_CI}
ONLY_IN_MAIL = {Say.UNSUBSCRIBE, Say.WRITE_TO_LEAVE}


def test_every_template_has_a_week_with_it_and_one_without():
    assert list(ROWS) == list(Say)
    assert {scene for said, unsaid in ROWS.values() for scene in (said, *unsaid)} == set(SCENES)


def test_the_digest_has_no_words_outside_its_templates():
    folder = ROOT / "app/digest"
    for name in ("rows.py", "wording.py", "rendering.py"):
        nodes = list(ast.walk(ast.parse((folder / name).read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
        assert [text for text in texts if isinstance(text, str) and re.search("[a-z] | [a-z]", text)] == []
    template = re.sub(
        r"(?s){[{%#].*?[}%#]}|<style>.*?</style>", "", (folder / "templates/digest.html").read_text("utf-8")
    )
    assert re.findall(r"\w+", LexborHTMLParser(template).body.text()) == []


def words(html):
    return " ".join(LexborHTMLParser(html.replace("<li>", "<li> ")).body.text().split())


def forms(scene, digest):
    """For each form of the digest, a function that gives its words."""
    if scene.whole:
        return {"page": lambda: words(rendering.html(digest, whole=True))}
    return {
        "text": lambda: " ".join(rendering.text(digest, scene.unsubscribe).split()),
        "html": lambda: words(rendering.html(digest, scene.unsubscribe)),
        "markdown": lambda: words(MarkdownIt().render(rendering.markdown(digest))),
    }


@pytest.mark.parametrize("name", SCENES)
def test_a_week_has_the_sentences_that_are_true_of_it_and_not_the_others(quick_box, monkeypatch, name):
    scene, fill, used = SCENES[name], Say.__call__, {}
    scene.set_up(quick_box)
    found = building.preview(
        quick_box.context, project.repository(quick_box), project.WEEK, lambda _: scene.url, scene.parts
    )

    def noting(say, **slots):
        used[say] = fill(say, **slots)
        return list(used[say])

    monkeypatch.setattr(Say, "__call__", noting)
    for form, render in forms(scene, found.digest).items():
        used.clear()
        shown = render()
        assert ": ".join(wording.headline(found.digest)) in shown
        assert found.subject.endswith(wording.headline(found.digest)[1])
        assert (Say.QUIET in used) == found.digest.quiet
        assert "(0)" not in shown
        for say, (said, unsaid) in ROWS.items():
            if name == said and not (form == "markdown" and say in ONLY_IN_MAIL):
                assert say in used and plain(used[say]) in shown, f"{say} is missing from the {form}: {shown}"
            # The page's own lines are worded for every form, and shown on the page alone.
            if name in unsaid or (say in ONLY_ON_THE_PAGE and not scene.whole):
                is_hidden = say in ONLY_ON_THE_PAGE and say in used and plain(used[say]) not in shown
                assert say not in used or is_hidden, f"{say} is in the {form}: {shown}"
