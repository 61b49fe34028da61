"""Whether a comment reports a failure, beyond what its logs and the words around a name show."""

import re
from collections import Counter
from collections.abc import Sequence

from app.evidence import claims, prose
from app.evidence.candidates import mentions
from app.evidence.error_paths import without_paths
from app.evidence.proposals import Mention, Role

CROWD = 5
"""So many tests of different classes that fail with one error have one cause, which is none of theirs."""

_MAX_FOLLOW_UP = 2000
_BUILD = "\ue001"
"""Stands in for the address of a build."""
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\s*\n|(?<!:)\n(?!\W*\ue001)")
_CLAUSE_END = re.compile(r"; |,? (?:but|though|although|whereas|while) ")
_ADDRESS = re.compile(r"https?://[^\s<>()\[\]\"|]{1,2000}")
_OF_A_BUILD = re.compile(
    r"(?i)//[^/]*(?:\bci\b|jenkins|buildkite|buildbot|teamcity|circleci|appveyor|prow|treeherder|drone|bamboo)"
    r"[^/]*/.*\d|//(?:scans\.gradle|ge\.|develocity|gradle-enterprise)[^/]*/s/|/(?:actions/)?runs/\d"
    r"|/(?:jobs?|builds?|pipelines?|invocations)/\S*\d|/_build/|[?&](?:buildId|check_run_id)=\d"
)
_NEVER_A_BUILD = re.compile(r"/(?:blob|tree|wiki|docs?|issues|browse)/|\.(?:svg|png)\b")
_MARKUP = re.compile(r"<[^<>\n]{0,100}?(\ue001)[^<>\n]{0,100}>|</?\w{1,10}>|[*`]{1,3}")

_AGAIN = re.compile(
    r"(?i)\W{0,3}(?:(?:i|we|it|this|that|the|test|just|has|have|is|am|are|and|unfortunately|sadly|looks|like"
    r"|seems|issue|failure|i'?ve|i'm|we'?ve|we're|it's),? ){0,6}"
    r"(?:(?:happen|occurr|fail|hit|saw|seen|seeing|got|flak|reproduc|observ|encounter|ran into|tim\w+ out)\w*"
    r" (?:(?:it|this|that|one|test|failure|error) ){0,2}(?:again|once more|too|as well)\b"
    r"|(?:(?:hit|saw|seen|seeing|ran into) (?:it|this)|fail(?:ed|ing)|flaked) (?:today|yesterday|on ma)"
    r"|still (?:fail|happen|flak|occur|seeing)\w*|(?:re-?occurr|recurr|reappear)ed\b"
    r"|(?:(?<=is )|(?<='s )|came )back(?:[.!:]|$| again)"
    r"|(?:(?:yet |saw |hit |got )?another|one more|an? new|new) (?:\w+ )?"
    r"(?:instance|occurr?ence|failure|flake|sighting)s?\b|another (?:one|case)(?:\W*$|:| here| of)"
    r"|again(?::\W*(?:$|\ue001|link|\d)| here| in| on))"
)
# Beside a build's address, these say that it shows the failure that the issue is about.
_THE_SAME = re.compile(
    r"(?i)\b(?:again|same|another|also|too|seen|saw|seeing|hit|happen\w+|occurr\w+|instance|reported|spotted"
    r"|reproduced|encountered|observed|ran (?:into|across)|reopen(?:ing|ed)|red|(?:fresh|new) one"
    r"|still (?:there|here|an? (?:issue|problem)))\b"
)
# These say where it failed, though some of their words would elsewhere say that it did not.
_CIRCUMSTANCE = re.compile(
    r"(?i)\b(?:unrelated|different|other) (?:\w+ )?(?:prs?|pull requests?|changes?|branch\w*|commits?)\b"
    r"|\b(?:has|have|had|includes?|contains?|despite) the fix\b"
)
_NOT_MENDED = re.compile(
    r"(?i)(?:\bnot|n't) (?:(?:yet|fully|quite|been) )?(?:fixed|resolved)\b"
    r"|\b(?:fix|that|#\d+) (?:did|does)(?: not|n't) (?:seem to )?(?:help|work|fix it)\b"
)
_PASSED = re.compile(r"(?i)\b(?:pass(?:ed|es|ing)|green|fix(?:ed)?)\b|✅|✔|:white_check_mark:")
# And these that it shows something else, or nothing yet.
_ANOTHER_MATTER = re.compile(
    r"(?i)\?|\b(?:pass(?:e[sd]|ing)?|green|succe\w+|works|working|ok|good|clean|stable|fix\w*|resolv\w+|clos\w+"
    r"|verif\w+|confirm\w*|validat\w+|bisect\w*|blamed?|stress\w*|debug\w*|experiment\w*|tr(?:y|ying|ied)|testing"
    r"|running|started|kicked|triggered|queued|re-?(?:run|ran|tr[iy]|start|trigger|build)\w*|patch|"
    r"unrelated|different|another (?:reason|test|error|problem)|other (?:reason|test)s?|original|"
    r"(?:dis|en)abled|(?:un)?muted|skipped|stopped|no|not|never|without)\b|n't\b|✅|✔|:white_check_mark:"
    r"|\b0 fail|(?:\b(?:is|are|looks|seems|all)|'s) "
    r"(?!an? |here|back|red|it |this )\w+(?<!ing) (?:again|too)\b"
)
# All that may stand beside an address that is to speak for itself: where it ran, and what it is.
_A_PLACE = re.compile(
    r"(?i)(?:on|in|at|from|for|a|an|the|and|see|here|e\.g|example|recent|latest|today|cc|fyi|pr|branch|main|master"
    r"|trunk|nightly|ci|build|job|task|run|logs?|link|scan|console|output|linux|macos|windows|arm|[at]san|cirrus"
    r"|once|more|jenkins|buildkite|azure|travis|[-*+.]|@[\w-]+|\S*[\d_/]\S*|\w+(?:[.-]\w+)+)\.?"
)
_OTHER_FAILURE = re.compile(
    r"(?i)\?|\b(?:unrelated|different|not related|(?:an)?other (?:reason|test|error|problem)s?|original|"
    r"integrated in|is gone|went away|before the fix|without the (?:fix|patch)|0 fail\w*|0(?:\.0+)?%)"
)
_MENDED = re.compile(
    r"(?i)(?<![\w-])(?:already (?:been )?(?:fixed|resolved|addressed|solved)"
    r"|(?:was|were|is|are|been|got|i|we|'s|'ve|have|has|should be) (?:now |just |since |recently )?"
    r"(?:fixed|resolved|solved|deflaked|stabili[sz]ed)"
    r"|(?<!be )(?<!being )(?:fixed|resolved) (?:in|by|via|with|on|now)"
    r"|(?:#\d+|pull/\d+|[0-9a-f]{7,40}) (?:has |should have )?(?:fixe[sd]|resolve[sd])"
    r"|fix (?:\S+ ){0,4}(?:merged|landed)|(?:merged|landed|pushed) (?:a|the) fix)\b"
)
_NOT_YET = re.compile(
    r"(?i)\b(?:again|still|despite|even (?:after|with|though)|thought|supposed\w*|until|once|when|if|unless"
    r"|not|never|maybe|perhaps|hopefully|is back|(?<=should be )\w+)\b|n't\b|\?"
)
_NO_NEWS = re.compile(
    r"(?i)\W*(?:(?:is|are|does|did|has|have|was|can|could|should) [^?]*\?$"
    r"|(?:(?:this|that|the|my|pr|patch|change|commit|i|we|i'?ve|will|should|just|have|has|also|#\d+) ){0,5}"
    r"(?:fix(?:e[sd]|ing)?|resolv\w+|address\w*|de-?flak\w+|stabili[sz]\w+|disabl\w+|mut(?:e[sd]?|ing)|"
    r"skip\w*|re-?enabl\w+|unmut\w+)\b(?!:| (?:did|does|is|was|has|\w+n't)))"
)
_A_FIX = re.compile(
    r"(?i)\b(?:fix(?:e[sd]|ing)?|resolv\w+|de-?flak\w+|stabili[sz]\w+|gone|(?:went|go|goes) away)\b"
)
# Without one of these, "flaky" and "failure" beside a fix only say what was fixed.
_A_REPORT = re.compile(
    r"(?i)\b(?:fail(?:ed|s)|flaked|hangs|hung|crashe[sd]|time[sd] out|again|still|hit|saw|see[ns]?|seeing|got"
    r"|(?:is|are|been|seems|looks|keeps|be) (?:\w+ )?(?:flak|fail|unstable|broken|hang|tim)\w*)\b"
)
_BEFORE_THE_FIX = re.compile(
    r"(?i)\b(?:was|were|failed|flaked|had)\b.{0,80}? (?:until|before|prior to|without) "
    r"(?:#\d|(?:the|that|this) (?:fix|patch)|[0-9a-f]{7})|\bpredates\b"
)
_EXPLAINS = re.compile(r"(?i)\b(?:because|whenever|cause of|caused by|reason|(?:log|trace|failure) above)\b")
_A_NEW_ONE = re.compile(r"(?i)https?://|\b(?:again|still|today|yesterday|just|too|also|my|me|here)\b")

_FLAKY = re.compile(
    r"(?i)\b(?:flak(?:e?y|e[sd]?|ing|iness)|de-?flak\w+|[ui]nstab\w+|intermittent\w*|sporadic\w*|spurious\w*|"
    r"transient|non-?deterministic\w*|(?:random|occasional)(?:ly)? (?:test )?(?:fail|hang|time)\w*|"
    r"(?:fail|hang)\w* (?:randomly|occasionally|sometimes|at random)|sometimes (?:fail|hang|time)\w*)"
)
_NOT_FLAKY = re.compile(
    r"(?i)(?:\b(?:not|never|no longer)|n't) (?:(?:an?|just|really|be|look|seem|to) ){0,3}$"
)
_SURROUNDINGS = re.compile(
    r"(?i)\b(?:network|wi-?fi|internet|connection|dns|vpn|proxy|mirror|registry|infra\w*|runners?|agents?"
    r"|laptop|machine|api|feature|field|state|branch)\b"
)
_OF_TESTS = re.compile(r"(?i)test|fail|flake[sd]?\b")


def calls_flaky(text: str, title: str = "", *, of_tests: bool = False) -> bool:
    """Whether the author calls something flaky. With `of_tests`, not only a network or a machine."""
    for sentence in (title, *_SENTENCE_END.split(prose.split(text).prose)):
        words = prose.own_words(sentence) if "`" in sentence or "{{" in sentence else sentence
        for found in _FLAKY.finditer(words):
            if _NOT_FLAKY.search(words[max(found.start() - 40, 0) : found.start()]):
                continue
            if not of_tests or _OF_TESTS.search(sentence) or not _SURROUNDINGS.search(sentence):
                return True
            break
    return False


def crowd(named: Sequence[Mention]) -> set[Mention]:
    """The tests that a log shows failing together for one outside reason, as in an outage."""
    failed = {
        each: without_paths(each.signature) for each in named if each.role is Role.FAILED and each.signature
    }
    places = Counter(error for error, _ in {(error, each.name.parts[:-1]) for each, error in failed.items()})
    return {each for each, error in failed.items() if places[error] >= CROWD}


def old_news(text: str, named: Sequence[Mention], *, on_own_issue: bool = False) -> set[Mention]:
    """The tests whose trouble a text only asks about, explains, or says has been dealt with."""
    words = prose.split(text).prose
    told: dict[Mention, bool] = {}
    spelt = {name for each in named for name in each.spellings}
    for paragraph in words.split("\n\n"):
        if not (spots := [s for s in mentions.proposed(paragraph, False) if s.name in spelt]):
            continue
        is_mended = _is_mended(paragraph)
        starts = [0, *(end.end() for end in _SENTENCE_END.finditer(paragraph)), len(paragraph)]
        for spot in spots[: len(named) * 4]:
            test = next((each for each in named if spot.name in each.spellings), None)
            if test and claims.claims_trouble(paragraph, spot.start, spot.end):
                start = max(each for each in starts if each <= spot.start)
                sentence = paragraph[start : min(each for each in starts if each >= spot.end)].strip()
                is_old_news = is_mended or (
                    test.role is Role.CLAIMED and _is_no_news(sentence[:600], paragraph, on_own_issue)
                )
                told[test] = told.get(test, True) and is_old_news
    only_pasted = [each for each in named if each.role is Role.FAILED and each not in told]
    return {test for test, is_old in told.items() if is_old} | set(only_pasted if _is_mended(words) else ())


def _is_no_news(sentence: str, paragraph: str, on_own_issue: bool) -> bool:
    if _NO_NEWS.match(sentence) or _BEFORE_THE_FIX.search(sentence):
        return True
    # There it is known to fail, so to say why is no further report.
    if on_own_issue and _EXPLAINS.search(sentence) and not _A_NEW_ONE.search(paragraph[:_MAX_FOLLOW_UP]):
        return True
    return bool(_A_FIX.search(sentence)) and not _A_REPORT.search(sentence)


def _is_mended(words: str) -> bool:
    return bool(_MENDED.search(words)) and not _NOT_YET.search(_ADDRESS.sub("", words))


def says_again(text: str, *, same_error: bool) -> bool:
    """On a test's own issue, people report it without its name: "happened again", or just a build's link."""
    words = _ADDRESS.sub(_masked, prose.split(text).prose[: 5 * _MAX_FOLLOW_UP])
    words = _MARKUP.sub(r"\1", words)[:_MAX_FOLLOW_UP].replace("’", "'")
    words = _CIRCUMSTANCE.sub("one", _NOT_MENDED.sub("failed", words) if _BUILD in words else words)
    sentences = [" ".join(sentence.split()) for sentence in _SENTENCE_END.split(words)]
    if any(_AGAIN.match(each) and not _OTHER_FAILURE.search(each) for each in sentences):
        return True
    if _is_mended(words):
        return False
    if same_error:
        return not _OTHER_FAILURE.search(words.replace("?", ""))
    clauses = [clause for each in sentences for clause in _CLAUSE_END.split(each) if _BUILD in clause]
    return any(_shows_failure(clause, words) for clause in clauses)


def _masked(address: re.Match[str]) -> str:
    is_build = _OF_A_BUILD.search(address[0][:300]) and not _NEVER_A_BUILD.search(address[0])
    return (_BUILD if is_build else "link") + address[0][len(address[0].rstrip(".,;:!?")) :]


def _shows_failure(clause: str, comment: str) -> bool:
    if claims.asserts_trouble(clause):
        # "Flaky" is also in the name of a job that tries a fix.
        is_named = not claims.asserts_trouble(re.sub(r"(?i)flaky", "", clause))
        has_passed = _PASSED.search(comment if is_named else clause)
        return not _OTHER_FAILURE.search(clause) and (
            not has_passed or (not is_named and "fail" in clause[: has_passed.start()])
        )
    if _THE_SAME.search(clause):
        return not _ANOTHER_MATTER.search(clause)
    is_bare = all(map(_A_PLACE.fullmatch, re.findall(r"[^\s\ue001()\[\]:,]+", comment)))
    reports = any(map(claims.asserts_trouble, _SENTENCE_END.split(comment)))
    return (is_bare or reports) and not _ANOTHER_MATTER.search(comment)
