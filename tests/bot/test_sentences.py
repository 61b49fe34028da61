"""Each sentence is said where the facts bear it out, and is not said in a scene that only looks like that."""

import ast
import inspect
import re

import pytest

from app.bot.rules import ci_text, comment_text, markdown
from app.bot.rules.sentences import Say
from tests.bot import scenes

# A sentence, a scene that has it, and the scenes that must not.
TABLE = """
FOOTER             open_original                  untracked_flake
WRONG_ISSUE        open_original                  confirmed_original slower
MORE               many_failures                  two_known_flakes
REPORTED_BEFORE    confirmed_original             open_original fixed_original
MAYBE_REPORTED     open_original                  confirmed_original slower
COME_BACK          fixed_original                 open_original original_closed_near_a_merge
CONFIRMED_BY       confirmed_original             open_original
IN_STATE           open_original                  original_of_unknown_state
CLOSED_VIA         fixed_original                 original_closed_near_a_merge open_original
HISTORY            flaked_in_logs                 explained_suggestion
REPORTED_IN        third_report                   flaked_in_logs
FLAKE_RATE         flaked_then_broke              flaked_in_logs third_report
FLAKE_COUNT        flaked_in_logs                 third_report
WAS_BROKEN         flaked_then_broke              flaked_in_logs
TIMINGS            slower                         nearly_equal_timings
SOME_TIMINGS       many_faster                    slower
IN_ORDER           slower                         in_no_order
IN_NO_ORDER        in_no_order                    slower
SLOWER             slower                         many_faster
FASTER             many_faster                    slower in_no_order
CI                 new_failure                    explained_pull
TESTS_PASS         mended                         cancelled timed_out skipped neutral not_started not_approved
TESTS_PASS         upload_with_the_test           only_a_labeller upload_without_the_test partial_upload
TESTS_PASS         skipped_deployment             results_rolled_up
TESTS_FAILED       new_failure                    timed_out cancelled rerun
ONE_FLAKE          known_flake                    known_flake_and_a_broken_build flake_with_a_new_error
ALL_FLAKES         two_known_flakes               two_known_flakes_and_a_cancelled_job
JOBS_FAILED        timed_out                      cancelled
INCOMPLETE         cancelled                      mended green_with_a_damaged_artifact
NEW                new_failure                    known_flake flake_that_is_broken
NEW_ERROR          flake_with_a_new_error         known_flake flake_without_a_known_error
SUSPECT            flake_that_never_passes        known_flake
UNKNOWN_ERROR      flake_without_a_known_error    flake_with_a_new_error
BROKEN             flake_that_is_broken           new_failure
KNOWN_FLAKES       known_flake                    flake_that_is_broken flake_that_never_passes new_failure
KNOWN_FLAKES       two_known_flakes               flake_with_a_new_error flake_without_a_known_error
BROKEN_SINCE       flake_that_is_broken           new_failure known_flake
TRACKED_IN         known_flake                    known_flake_of_a_closed_issue
ONCE_REPORTED_IN   known_flake_of_a_closed_issue  new_failure
FAILED_JOBS        known_flake_and_a_broken_build failure_in_a_report_alone cancelled
RERUN              rerun                          fresh_run mended
GOING_BY           mended                         only_a_labeller
SHARED             run_of_either_pull             run_of_one_pull
GAPS               cancelled                      new_failure
UNNAMED_JOB        unnamed_job                    only_a_labeller
RUNNING            slow_run                       not_approved
WAITING            not_approved                   slow_run
CANCELLED          cancelled                      skipped
TIMED_OUT          timed_out                      cancelled
SKIPPED            skipped                        skipped_deployment
NOT_STARTED        not_started                    not_approved
ENDED_AS           neutral                        new_failure
PARTIAL            partial_upload                 upload_with_the_test
MISSING            only_a_labeller                cancelled not_started upload_without_the_test
MISSING            second_job_is_missed           upload_with_the_test
TESTS_MISSING      upload_without_the_test        upload_with_the_test
FAILED_BEFORE      only_a_labeller                second_job_is_missed
EXPIRED            results_rolled_up              upload_with_the_test
UNREAD_RUN         nothing_can_be_read            slow_run
UNREAD_LOG         nothing_can_be_read            cancelled damaged_report
UNREAD_ARTIFACT    damaged_report                 green_with_a_damaged_artifact failure_in_a_report_alone
EXPLANATION        explained_repeat               open_original
LABELS             explained_repeat               open_original
SET_BY_MAINTAINER  explained_label                explained_repeat
SUGGESTED          explained_suggestion           explained_repeat
KNOWN_TESTS        explained_repeat               explained_label
SIMILAR            explained_repeat               explained_label
NONE_SIMILAR       explained_label                explained_repeat explained_pull
ISSUE_TITLE        untracked_flake                tracked_flake
UNTRACKED          untracked_flake                tracked_flake
FAILED_WITH        untracked_flake                untracked_flake_without_an_error
OWNERS             untracked_flake_for_its_owners untracked_flake_that_has_owners
ISSUE_FOOTER       untracked_flake                tracked_flake
"""
ROWS = [(Say[name], said, unsaid) for name, said, *unsaid in map(str.split, TABLE.strip().splitlines())]

# These have too few words of their own to be found by them.
SHORT = {
    Say.MORE: r"\d+ more",
    Say.TESTS_FAILED: r"\d+ tests? failed",
    Say.SOME_TIMINGS: r"\(\d+ of \d+\)",
    Say.IN_STATE: r"#\d+ \([a-z]",
    Say.TIMED_OUT: r"` ran out of time",
}


def is_in(text, sentence):
    pattern = SHORT.get(sentence) or ".+".join(map(re.escape, sentence.split("{}")))
    return re.search(pattern, text) is not None


@pytest.mark.parametrize("scene", sorted({name for _, said, unsaid in ROWS for name in (said, *unsaid)}))
def test_a_scene_is_told_truly(live, scene):
    text = getattr(scenes, scene)(live)
    assert [s.name for s, said, _ in ROWS if said == scene and not is_in(text, s)] == [], text
    assert [s.name for s, _, unsaid in ROWS if scene in unsaid and is_in(text, s)] == [], text


def test_each_sentence_has_a_scene_in_which_it_must_not_appear():
    assert {sentence for sentence, _, unsaid in ROWS if unsaid} == set(Say)


@pytest.mark.parametrize("module", [ci_text, comment_text, markdown])
def test_no_sentence_is_written_anywhere_else(module):
    nodes = list(ast.walk(ast.parse(inspect.getsource(module))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    assert [text for text in texts if re.search(r"[A-Za-z]{2} [a-z]{2}|\*\*", str(text))] == []
