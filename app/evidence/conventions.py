"""Whether a name is that of a test, judged by the conventions that runners rely on."""

import re

from app.evidence import paths

_SUITE = re.compile(
    r"[A-Z]\w*?(?:Tests?|TestCase|ITCases?|(?<=[a-z0-9])IT|(?<!Cipher)(?<=[a-z])Suite)(?:V?\d+)?|I?Test_?[A-Z0-9]\w+"
)
_BASE = re.compile(
    r"Abstract\w*(?:Test|IT)\w*|\w*(?:Test|Tests|TestCase|ITCase|IT|Suite)Base|\w*Base(?:Test|ITCase)"
)
_SUPPORT = re.compile(
    r"(?:Unit|Integration|Parameterized|Repeated|Cluster|System|Smoke|Py|Scala|Google|[A-Z]|XC|JUnit|Run|Skip|"
    r"Flaky|Ignore|Before|After|My|Foo|Dynamic|Function|Async|Doc|Sub|Android|Build|Enable|Disable|Test)"
    r"(?:Tests?|TestCase|Suite)|ITCases?|"
    r"Test(?:NG|Case|Suite|Name|Rule|Plan|Data|Class|Method|Template|Instance|Info|Flight|Failure|Only|Report)s?|"
    r"Test\w*(?:Exception|Error|Utils?|Helpers?|Logger|Harness|Framework|Runner|Extension|Environment|Descriptor|Task|Base)|"
    r"Test(?:Context|Result|Containers?|Executor|Listener|Watcher|Engine|Driver|Factory|Fixture|Server|Client)s?"
)
_CASE = re.compile(
    r"test_\w{3,}|test[A-Z0-9]\w+|should[A-Z][a-z]+[A-Z]\w+|[a-z]\w*_\w+_test"
    r"|(?:[A-Z][a-z][A-Za-z\d]*+_){2,}[A-Z][a-z]+[A-Z][A-Za-z\d]*"  # Method_Scenario_ExpectedResult
)
_FILE = re.compile(
    r"(?:test|tst)[_-].+|.+[_.-](?:tests?|spec|unittest|cy|e2e)|[A-Z]\w*(?:Tests?|Spec|Suite|IT)"
)
_HARNESS = re.compile(
    r"(?i)(?:(?:tests?|spec)[_.-]?)?(?:runner|framework|harness|helpers?|driver)s?|conftest|__init__|__main__"
    r"|(?:run|setup|all)[_-]?(?:all[_-]?)?tests?|(?:jest|vitest|karma|playwright|cypress)\.\w+"
)
_HARNESS_FOLDER = re.compile(
    r"(?i)(?:tests?[_-]?)?(?:framework|harness|fixtures?|data|support)|test[_-]?(?:utils?|helpers?|lib)"
    r"|node_modules|site-packages|__mocks__|__snapshots__"
)
_SHARED = re.compile(
    r"(?i)(?:.*[_.-])?(?:utils?|utilities|helpers?|common|base|lib|shared|setup|config|mocks?|index|main|tools?)"
)
_NOT_A_CASE = re.compile(
    r"(?i)test_?(?:compile|implementation|runtime|only|class|classes|data|dataset|dir|file|path|name|id|case|cases|"
    r"suite|utils?|helpers?|set|size|loader|report|results?|mode|env|config|args|output|input|step|acc|loss|"
    r"images|labels|[xy]|log|logs|runner|harness|context|main|failure_?ignore)"
)
_STARTS_OR_STOPS = r"(?:before|after|init|clean_?up|shutdown|start|stop|close)"
_FIXTURE = re.compile(
    r"(?i)(?:set_?up|tear_?down|lambda|\$|<)\w*|"
    rf"{_STARTS_OR_STOPS}_?(?:class|each|all|method|tests?|suite|cluster|servers?|iali[sz]e)?|"
    r"class(?:Method)?|java|scala|kt|groovy|cs|xml|txt|log|html|out|main"
)


def is_suite(word: str) -> bool:
    """Whether `word` is named as a class of tests is, and is no base class or part of a framework."""
    return bool(_SUITE.fullmatch(word)) and not _SUPPORT.fullmatch(word) and not is_base(word)


def is_base(word: str) -> bool:
    """Whether `word` is a class whose tests run only in its subclasses."""
    return bool(_BASE.fullmatch(word))


def is_case(word: str) -> bool:
    """Whether `word`, even without its class, is a test function."""
    return bool(_CASE.fullmatch(word)) and not _NOT_A_CASE.fullmatch(word)


def can_be_case(word: str) -> bool:
    """Whether `word`, after the name of a class of tests, is one of them and no fixture or file extension."""
    return word.isidentifier() and not _FIXTURE.fullmatch(word)


def may_be_fixture(word: str) -> bool:
    """Whether a method that a runner called may have prepared a test, as `startBrokers` does."""
    return bool(re.match(rf"(?i){_STARTS_OR_STOPS}", word))


def is_test_file(path: str) -> bool:
    """Whether the file is named as runners look for tests, and is no harness."""
    if re.search(r"_spec\.(?:go|rs|py|c\w*)$", path):  # There a spec is a specification.
        return False
    return bool(paths.CODE_FILE.fullmatch(path) and _FILE.fullmatch(paths.stem(path))) and not is_harness(
        path
    )


def is_among_tests(path: str) -> bool:
    """Whether a path leads through a folder of tests, to nothing that the tests there share."""
    *folders, own = path.split("/")
    start = next((i for i, folder in enumerate(folders) if paths.TEST_FOLDER.fullmatch(folder)), None)
    if start is None or is_harness(path):
        return False
    return not any(map(_SHARED.fullmatch, (*folders[start + 1 :], paths.stem(own) or own)))


def is_harness(path: str) -> bool:
    """Whether a file or module, with or without folders, is what runs the tests or feeds them."""
    *folders, own = path.split("/")
    if _HARNESS.fullmatch(paths.stem(own) or own):
        return True
    # Below the tests, `data` and `framework` may also be the product's own parts, which have test files.
    start = next((i for i, folder in enumerate(folders) if paths.TEST_FOLDER.fullmatch(folder)), len(folders))
    is_named = _FILE.fullmatch(paths.stem(own))
    return any(
        _HARNESS_FOLDER.fullmatch(folder) and (not folder.isalpha() or (index > start and not is_named))
        for index, folder in enumerate(folders)
    )
