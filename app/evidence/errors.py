"""The rows of a log that report an error: of which kind, and how surely each is why the run failed."""

from dataclasses import dataclass
from enum import StrEnum

from app.evidence.log import Log, Patterns


class Kind(StrEnum):
    """What went wrong."""

    COMPILER = "compiler"
    LINKER = "linker"
    CONFIGURE = "configure"
    DEPENDENCY = "dependency"
    TEST = "test"
    INFRASTRUCTURE = "infrastructure"

    @property
    def breaks_build(self) -> bool:
        return self not in (Kind.TEST, Kind.INFRASTRUCTURE)


@dataclass(frozen=True, slots=True)
class Error:
    """One row that reports an error."""

    row: int
    kind: Kind | None
    weight: float


CAUSE, MARK, LIKELY, VERDICT, HINT = 10.0, 9.9, 5.0, 1.5, 1.0
_LONGEST_EPILOGUE = 150

_CLOSING_WORDS = (
    r"^npm (?:ERR!|error)(?:$| +(?:code ELIFECYCLE|errno|Exit status|Failed at|Test failed|A complete log))",
    r"^npm (?:ERR!|error) +(?:\S+@\S+ \S+:|This is|Make sure|If you do|not with|Tell the)",
    r"^npm (?:ERR!|error) +(?:You can|There is|Or if|Linux|Darwin|argv|node v|npm |Please include|/)",
    r"^(?:error Command failed with exit code|info Visit https|travis_(?:time|fold):)",
    r"^g?make(?:\[\d+\])?: (?:\*\*\* (?:\[|Waiting)|Leaving)|: recipe for target .* failed$",
    r"^\[ERROR\](?:$| +(?:To see the full|Re-run Maven|For more information|(?:-> )?\[Help))",
    r"^\[ERROR\] +(?:After correcting|mvn <)",
    r"^\[INFO\](?:$| -{10}| Reactor Summary| .* (?:SUCCESS|SKIPPED|FAILURE))",
    r"^\[INFO\] (?:Total time|Finished at|Final Memory)",
    r"^(?:\* Try:|\* Get more help|(?:> )?Run with --|BUILD FAILED|\d+ actionable tasks)",
    r"^ERROR: InvocationError|^ERROR: +\S+: commands failed|^error: (?:aborting due|test failed, to rerun)",
    r"^npm (?:ERR!|error) +(?:npm |node |If you need help|<?https?:|code \d|path /|command |cwd |System )",
    r"^npm WARN|^\s*ELIFECYCLE|^ninja: build stopped|^The command .* (?:failed and )?exited with",
    r"^_+ summary _+$|^  \S+: (?:commands succeeded|OK|FAIL code)",
    r"^(?:rake aborted!|Command failed with status)",
    r"^Tasks: TOP|^\(See full trace|^\S*/(?:gems|bin)/\S+:\d+:in |^Aborted due to warnings",
    r"^subprocess\.CalledProcessError|^Deprecated Gradle features",
    r"^Use '--warning-mode|^See https://docs\.gradle",
    r"^To learn more, run the command again",
    r"^For more information about (?:this|an) error|^Some errors have",
    r"^Total time|^\[error\] Total time|^(?:SKIPPED|XFAIL) ",
    r"^[\d.]+s (?:call|setup|teardown) |^\* Exception is:",
    r"^(?:ok|\?) +\t\S|^FAIL$|^exit status \d+$|^Randomized with seed|^The command '.*' returned a non-zero",
    # The frames of a trace, which follow its message.
    r"^\s+(?:at \S|from \S+:\d|\.\.\. \d+ more)|^\S+\.(?:rb|rake):\d+:in [`'][^']*'$",
    # Coverage tables, which follow the failed tests.
    r"^[^|]*(?:\| +[\d.]+ ){4}\||^\S+(?: +\d+){2,4} +\d+%|^[-|]{30,}$",
)
"""What build tools print after any failure, pushing its reason up the log."""
# Rows that hold an alarming word and report nothing.
_HARMLESS = (
    *_CLOSING_WORDS,
    r"^\s*(?:echo |printf |print\(|raise |throw |return |except |catch |// )|^##\[group\]|\" exited with \d",
    r"^(?:Tests?|Test Suites): .*total$|\b0 (?:failures|failed)(?:[.;]|$)",
    r"^\s*(?:at \S+ ?\(|\x24 |\+ |✓|✔|ok \d|Download(?:ing|ed)|Compiling |Checking |checking )",
    r"^(?:The command \"|Done\. Your build|travis_|##\[error\]Process completed)",
    r"(?:: |^|\[)(?i:warn(?:ing)?)(?:[:\]]| [A-Z]+\d+)|^npm WARN|(?:\.\.\. ok|PASSED)$",
    r"Failures: 0, Errors: 0|^-- (?:Performing Test|Looking for)",
    r"\(0 errors, |^# (?:X?FAIL|ERROR): +0$|shell_session_update|(?:conftest|_configtest)\.c:\d",
)
# Rows that say that something failed and not why, and would otherwise outweigh the reason above them.
_VERDICTS = (
    r"^FAILURE: (?:Build|Executed)|^FAILED \((?:failures|errors|SKIP)=|^##\[error\]Gradle build failed",
    r"There (?:are|were) (?:test failures|failing tests)|(?:TaskExecution|LifecycleExecution)Exception",
    r"(?:failed|exited) with (?:exit )?(?:code|status):? \d+(?:$|\. )|^Error: Command failed|^FAIL$",
)
# RE2 patterns. The first entry that matches a row decides.
_TABLE: dict[tuple[Kind | None, float], tuple[str, ...]] = {
    (Kind.INFRASTRUCTURE, CAUSE): (
        r"No space left on device|^No output has been received in the last",
        r"^The job exceeded the maximum|exceeded the maximum (?:execution time|length)",
        r"runner has received a shutdown|stopped hearing from agent|lost communication with",
        r"##\[error\].*(?:has timed out|was canceled|[dD]ownload)|API rate limit exceeded",
        r"Error response from daemon|Cannot connect to the Docker daemon|toomanyrequests",
        r"Killed signal terminated program|internal compiler error: Killed",
        r"Could not transfer artifact.*(?:timed out|Connection reset)|ERR!.* E(?:TIMEDOUT|CONNRESET)",
        r"^Build timed out \(after|hudson\.remoting\.(?:ChannelClosed|RequestAborted)|Agent went offline",
        r"^(?:##\[error\]|Error: )The operation was canceled",
        r"AgentOfflineException|^ERROR: Error cloning remote",
    ),
    (Kind.INFRASTRUCTURE, LIKELY): (
        r"Could not resolve host|Temporary failure (?:in name resolution|resolving)",
        r"^curl: \(\d+\)|^fatal: (?:unable to access|[Tt]he remote end|couldn't find remote)",
        r"50[234]:? (?:Bad Gateway|Service Unavailable|Gateway Time)|TLS handshake timeout",
    ),
    (Kind.LINKER, CAUSE): (
        r"undefined reference to|Undefined symbols for architecture|multiple definition of",
        r"error LNK\d+|\b(?:ld|lld|ld\.\w+)(?:\.exe)?: (?:error|cannot find|library not found)",
    ),
    (Kind.LINKER, LIKELY): (
        r"ld returned \d+ exit|linker command failed|error: link(?:ing with .* failed|er .* not found)",
    ),
    (Kind.CONFIGURE, CAUSE): (r"^\s*CMake Error|^\s*configure: error|meson\.build:\d+:\d+: ERROR",),
    (Kind.CONFIGURE, LIKELY): (
        r"Configuring incomplete|A problem occurred (?:configuring|evaluating)|No rule to make target",
    ),
    (Kind.DEPENDENCY, CAUSE): (
        r"one of its dependencies could not be resolved",
        r"Could not resolve (?:all )?(?:dependenc|files|artifacts)",
        r"Could not (?:find|transfer) artifact",
        r"Could not find a version that satisfies|No matching distribution|ResolutionImpossible",
        r"npm (?:ERR!|error) (?:code E(?:RESOLVE|TARGET|404)|404|notarget)|unresolved dependency",
        r"Unable to locate package|has no installation candidate|have unmet dependencies",
        r"could not find compatible versions|Could not find gem|failed to select a version",
        r"requirements could not be resolved|cannot find package \"|no required module provides",
        r"UnsatisfiableError|PackagesNotFoundError|Could not resolve dependencies|Non-resolvable",
        r"missing go\.sum entry|no matching package named|ERR_PNPM_(?:\w*LOCKFILE|NO_MATCHING|FETCH_404)",
        r"^error (?:Couldn't find (?:any versions|package)|Your lockfile needs)",
        r"^error .*The engine .* is incompatible",
        r"Error: While constructing the build plan|Unsatisfiable requirements detected",
    ),
    (Kind.DEPENDENCY, LIKELY): (
        r"\berror NU\d{4}|^Can't locate \S+ in @INC|^ERROR: dependenc.* not available|version solving failed",
        r"requires [Rr]uby version|^Command \".*egg_info\" failed|^! Installing \S+ failed",
        r"Failed building wheel for|An error occurred while installing|^E: Failed to fetch",
    ),
    (Kind.COMPILER, CAUSE): (
        r"\.(?:[ch](?:c|pp|xx|\+\+)?|hh|cuh?|mm?|inc|inl):\d+(?::\d+)?: (?:fatal )?error\b",
        r"\.(?:java|scala|swift|hs|[fF]\d*):\d+(?::\d+)?: [eE]rror\b",
        r"\berror (?:C|CS|TS|FS|BC)\d{4}|\.(?:cuh?|h|cpp)\(\d+\): error|^\s*error\[E\d+\]",
        # Not a stack frame's "(Foo.java:12)", which Maven also prints behind its "[ERROR]".
        r"^\[(?:ERROR|error)\] .*\.(?:java|scala|kt):(?:\[\d+|\d+(?:$|[^\d)]))",
        r"^e: .*\.kts?\b|^\S+\.go:\d+:\d+: ",
        r"\.rs:\d+:\d+: (?:\d+:\d+ )?error|internal compiler error|^nvcc fatal",
        r"❌.*\.(?:swift|mm?|h):\d+:\d+: |^== Compilation error|^\S+\.[eh]rl:\d+:(?:\d+:)? [^W]",
        r"\.tsx?(?::\d+:\d+ - |\(\d+,\d+\): )error|^\S+\.dart:\d+:\d+: Error",
    ),
    (Kind.COMPILER, LIKELY): (
        r"^\*\* \((?:Compile|Syntax)Error\)|^\S+\.go:\d+: (?:undefined|cannot|syntax)|\berror MSB\d{4}",
        r"COMPILATION ERROR|Compilation fail(?:ed|ure\b)|error: (?:[cC]ould not compile|aborting due)",
        r"\[build failed\]",
        r"^\s*(?:\S*(?:gcc|g\+\+|c\+\+|clang|cc1|cc1plus)\S*): (?:fatal )?error",
    ),
    (Kind.TEST, CAUSE): (
        r"The forked VM terminated without|There was (?:a timeout|an error)(?: or other error)? in the fork",
        r"Error occurred in starting fork",
        r"Process 'Gradle Test Executor \d+' finished with non-zero exit",
    ),
    # Rows that mark a failure beyond doubt. They count only in a log where no runner's rule reads a name.
    (Kind.TEST, MARK): (
        r"^\s*not ok \d+(?:$| [^#]*$)|^#\s+Failed test",
        r"^\s*\d+\) (?:test|doctest) .*\(\S+\)$|^(?:FAIL|ERROR) in \(",
        r"^\s*• (?:Failure|\[FAILED\])|^\s*\[-\] .* \d+m?s(?: \(.*\))?$",
        r"(?:Test Failed|Error During Test) at ",
        r"^\s*(?:Failure|Error) (?:->|→) |^(?:──|--) (?:\d+\. )?(?:Failure|Error)\b|:\d+: FAILED:$",
        r"^\s*Failed +\S+ \[\d+ m?s\]|\[xUnit\.net .*\[FAIL\]$|: error: -\[\S+ \S+\] : |^\s*Test Failed: ",
        r"^\d\d:\d\d \+\d+(?: ~\d+)? -\d+: .* \[E\]$|^!! +\d+ - ",
    ),
    (Kind.TEST, LIKELY): (
        r"^WARNING: DATA RACE|^Dubious, test returned|\.\.\. ?FAIL(?:ED)?$",
        r": +FAIL$|\) .* FAILED$|^\s*\d+\) (?:test|doctest|Failure:|Error:)",
        r"^There (?:was|were) \d+ (?:fail|err)",
        r"^FAIL\t\S|^%%% .* FAILED|\*\*\* FAILED",
        r"^\s*(?:Failed|X) +[\w.]+\.\w+(?:$|[ (])|^\d+\) (?:Failed|Error) : ",
        r"^Test Case '.*' failed|^\S.* > .* FAILED$|^### (?:Failure|Error) in:|Failed! Falsifi|\] \(X\) ",
        r"^Failing tests:|\*failed\*|^\s*Found errors in |^\s*Assertion [Ff]ailed|^Failed asserting that",
        r"^\s*(?:\d+\) )?(?:Failures?|Failed tests|Tests in error|Failed examples):|^\s*\d+ failing",
        r"Assertion(?:Failed)?Error|^\s*\[Fail\] ",
    ),
    (None, LIKELY): (
        r"^\* checking .* (?:ERROR|WARNING)$|^Quitting from lines|^Warning, treated as error",
        r"^would reformat |Liquid Exception|^\*\*\* (?:\w+ ?Error|\w+: \S)",
        r"\^-+\^? SC\d{4}|^\s*\* +(?:External link|internally linking) ",
        r"\(\w*(?:Error|Exception)\)$|^(?:rake aborted!|PHP (?:Fatal|Parse) error|Execution halted)",
        r"^\s*(?:✗|✖|✘|❌|⨯) |^\s*(?:FAIL(?:ED|URE)?|KO)\b[: !]|\[(?:FAIL(?:ED)?|ERR)\]| FAIL: ",
        r"\((?:compile|runtime) error\)|^stack traceback:|received SIG[A-Z]+|Command took >",
        r"^\s*(?:E +|Caused by: |Exception in thread \S+ )?[\w.:\x24]*[A-Za-z](?:Error|Exception)(?::|$)",
        r"^\s*(?:##)?\[?(?i:fatal error|error|fatal)(?:\]|:| in )|^panic: |panicked at",
        r"^\* What went wrong",
        r"Segmentation fault|core dumped|command not found|ERROR: \w+Sanitizer|^\s*\*\* \(\w",
        r":\d+(?::\d+)?:? +(?:error|[CEFW]:|[EFW]\d{3})|^\s*\d+:\d+ +error |^! \w|: (?:fatal )?error:",
        r"^[Ss]yntax error |^\S+\.tex:\d+: |^\S*lua\S*: \S+:\d+: ",
        r"^\[!\] (?:Unable|CocoaPods could|The following build)|^\s*- ERROR \| |^===> .* failed$",
        r"^gpg: .* failed",
        r"^g?make(?:\[\d+\])?: \*\*\* .* Stop\.$|: line \d+: +\d+ (?:Killed|Aborted)",
        r"^Timeout \(\d+ minutes\) reached",
        # Linters, formatters and checkers of documents.
        r"^\s*\d+:\d+ +(?:✖|×) |^ERROR: \S+(?::\d+:\d+ - |\[\d+, \d+\]: )",
        r"^\s*\d+ \| ERROR +\||:\d+(?::\d+)?:? MD\d{3}",
        r"^\[warn\] Code style issues|^ERROR: .* Imports are incorrectly sorted",
        r"^In \S+ line \d+:$|^ +\d+\) \S+\.php|^\[ant:\w+\] \[ERROR\]|\.lua:\d+:\d+: ",
        r"\.py:\d+:\d+: [CRD]\d{3}",
        r"coverage threshold .* not met|^\S+\.go:\d+: ",
        r"^\S.*\.{5}Failed$|^Offenses:$",
        r"^Issues :-\(|^\s*\[✖\] |^\S+: line \d+, col \d+, |^\[(?:ERROR|WARN)\] .*\.java:\d+.*\[\w+\]$",
        r"^\s*(?:ERROR in|Module not found:|Failed to compile|ERROR: LoadError|UnhandledPromiseRejection)",
        r"^Warning: Task \".*\" failed|' errored after |^\s*(?:ERROR|FATAL)!|^fatal: \[.*FAILED!",
    ),
    (None, HINT): (
        r"^\s*[\w./-]+\.\w+:\d+[: ]|^diff --git |^Diff in ",
        r"(?i:\b(?:missing|invalid|mismatch|violations?)\b)",
        r"(?i)(?:^|[^\w/.-])(?:errors?|fail(?:s|ed|ures?|ing)?|fatal|timed out)(?:$|[^\w/-])",
        r"(?i)\b(?:cannot|can't|could not|couldn't|unable to|not found|no such file|denied|expected)\b",
        r"(?i)✗|✖|✕",
    ),
}
_RANKS = list(_TABLE)
_PATTERNS = Patterns(["|".join(f"(?:{pattern})" for pattern in patterns) for patterns in _TABLE.values()])
ALARMS = tuple(pattern for (_, weight), patterns in _TABLE.items() if weight > HINT for pattern in patterns)
"""The rows that by themselves show that something failed."""
_NOISE = Patterns(_HARMLESS)
_VERDICT = Patterns(_VERDICTS)
_EPILOGUE = Patterns(_CLOSING_WORDS)


def find(log: Log) -> list[Error]:
    """Every row of `log` that reports an error."""
    found = []
    for row, matched in _PATTERNS.scan(log):
        if not _NOISE.match(text := log[row]):
            kind, weight = _RANKS[matched[0]]
            found.append(Error(row, kind, VERDICT if weight == LIKELY and _VERDICT.match(text) else weight))
    return found


def last_words(log: Log, end: int) -> int:
    """The last row above `end` that is no part of a build tool's epilogue."""
    if '" exited with' in log[end] and not log[end].startswith("The command"):
        end = log.before(end, '^The command "') or end  # Travis quotes a script of many lines whole.
    rows = range(end - 1, max(end - _LONGEST_EPILOGUE, -1), -1)
    return next((row for row in rows if log[row] and not _EPILOGUE.match(log[row])), end)
