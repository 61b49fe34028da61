"""How each framework declares tests. Each has a sample in tests/clones/samples, under its name."""

from dataclasses import replace

from app.clones.rules import syntax
from app.clones.rules.outline import Framework

# A title counts only if it is the whole argument.
_CALL = r"\s*+\(\s*+(?:<title>(?=\s*+[,)]))?"
_DOLLAR = r"(?<!\\)\$[\w{(]"
_JS_MODES = (
    r"(?:\.(?:only|skip|todo|fixme|fail|fails|failing|serial|parallel|concurrent|sequential|shuffle"
    r"|(?:skipIf|runIf)<arguments>))*+"
)
_JS_TABLE = r"\.(?:each|for)\b"
_JVM_CLASS = (
    r"<annotations>(?:(?:public|protected|private|internal|static|final|open|inner|case)\s++"
    r"|(?P<abstract>abstract|sealed)\s++){0,5}(?:class|object) ++<name>(?:\s*+<arguments>)?+(?P<bases>[^{};\n]*+"
    r"(?:\n\s*+(?:extends|implements|with|:)[^{};\n]*+){0,9})"
)
_JVM_INTERFACE = r"(?:\w++ ++){0,3}?(?P<abstract>interface|trait) ++<name>(?P<bases>[^{};\n]*+)"
_JVM_TEST = (
    r"(?:@[\w.]++(?:\([^\n)]*+\))? ++){0,5}?@(?:[a-z.]*\.)?(?!Before|After)(?:\w*Test|TestFactory|TestTemplate|Theory)\b"
    r"(?:\s*+<arguments>)?+<annotations>(?:(?!class\b|object\b)[\w<>\[\],.?]++\s++){1,8}(?:<name>|<title>)\s*+[(:=]"
)
_JUNIT = Framework(
    "junit",
    "java",
    syntax.JAVA,
    tests=(_JVM_TEST, r"public ++void ++(?=test)<name>\s*+\(\s*+\)"),
    groups=(_JVM_CLASS, _JVM_INTERFACE),
    headings=(r"package ++(?P<package>[\w.]++)",),
    place="package",
    separators=(".", "$", "."),
)
_SCALA_VERB = r"(?P<verb>should|must|can)"
_SCALA_IN = r"\s*+(?:taggedAs\s*+(?:<arguments>|\w++)\s*+)?(?:in|ignore)\b"

FRAMEWORKS = (
    Framework(
        "pytest",
        "py",
        syntax.PYTHON,
        tests=(r"(?:async ++)?def ++(?=test)<name>\s*+[(\[]",),
        groups=(r"class ++<name>(?:\[[^\]\n]*+\])?(?:\((?P<bases>[^:]{0,500})\))? *+:",),
        others=(
            r"(?:async ++)?def ++(?!test)(?P<constructor>__init__)?",
            r"@(?:pytest\.)?fixture\b(?:<arguments>)?+\s*+(?:async )?def test",
        ),
        place="file",
        separators=("::", "::", "::"),
        runs=r"^(?!_|\w*(?:Mixin|Base)\(|Abstract)(?:Test|\w+\(\w)",
    ),
    _JUNIT,
    replace(
        _JUNIT,
        name="kotlin",
        extensions="kt",
        interpolation=_DOLLAR,
        tests=(_JVM_TEST, rf"(?:test|it)(?=\(\"){_CALL}", r"(?=\")<title> *+(?=\{)"),
        groups=(*_JUNIT.groups, rf"(?:describe|context)(?=\(\"){_CALL}", r"(?=\")<title> *+- *+(?=\{)"),
    ),
    replace(
        _JUNIT,
        name="groovy",
        extensions="groovy",
        syntax=syntax.GROOVY,
        tests=(_JVM_TEST, r"(?:def|void) ++(?:<title>|(?=test)<name>)\s*+\("),
    ),
    replace(
        _JUNIT,
        name="scalatest",
        extensions="scala",
        tests=(
            _JVM_TEST,
            rf"(?:test\w{{0,30}}|it|they|ignore|property|[sS]cenario)(?=\(\s*+\"){_CALL}",
            rf"(?:(?P<suite><quoted>)|it|they|ignore) ++{_SCALA_VERB} ++<title>{_SCALA_IN}",
            rf"<title>{_SCALA_IN}",
        ),
        groups=(
            *_JUNIT.groups,
            rf"(?:describe|[fF]eature|suite){_CALL}",
            r"<title> *+(?:(?P<verb>should|must|can|when)|-|which) *+(?=\{)",
        ),
        headings=(*_JUNIT.headings, r"behavior(?: of |\.of\()(?P<suite><quoted>)"),
    ),
    Framework(
        "go",
        "go",
        syntax.GO,
        tests=(
            r"func ++(?:\(\w*+ ?\*?(?P<suite>\w++)\) ++)?(?!TestMain\b)"
            r"(?=(?:Test|Benchmark|Fuzz|Example)(?![a-z]))<name>\((?:\w* ?\*[\w.]++)?\) *+(?=\{)",
        ),
        place="go",
        reads="named",
    ),
    Framework(
        "ginkgo",
        "go",
        syntax.GO,
        tests=(rf"(?:\w++\.)?[FPX]?(?:It|Specify|Entry|ConformanceIt){_CALL}",),
        groups=(
            rf"(?:var _ = )?(?:\w++\.)?(?:[FPX]|SIG)?(?:Describe(?:Table)?|Context|When)(?!\(\)){_CALL}",
        ),
        hint="onsi/ginkgo",
    ),
    Framework(
        "rust",
        "rs",
        syntax.RUST,
        tests=(
            r"#\[(?:\w++::)*+(?:\w*test|test_case|bench|quickcheck)(?:\s*+<arguments>)?+\]<attributes>"
            r"(?:(?:pub(?:\(\w++\))?|async|unsafe) ++){0,3}fn ++(?:r#)?<name>",
        ),
        groups=(r"(?:#\[[^\]\n]*+\] *+)?(?:pub(?:\(\w++\))? ++)?mod ++<name>(?=\s*+\{)",),
        place="crate",
        separators=("::", "::", "::"),
        reads="all",
        hint="test",
    ),
    Framework(
        "gtest",
        "c cc cpp cxx cu mm",
        syntax.C,
        tests=(
            r"(?:[A-Z_]*_)?TEST(?:_[FP])? *+\(\s*+(?P<suite>\w++)\s*+,\s*+(?:DISABLED_|MAYBE_)?<name>\s*+\)(?=\s*+\{)",
        ),
        hint="TEST",
    ),
    Framework(
        "boost",
        "cc cpp cxx",
        syntax.C,
        tests=(r"BOOST_(?:AUTO|FIXTURE|DATA)_TEST_CASE(?:_TEMPLATE)? *+\(\s*+<name>",),
        headings=(r"BOOST_(?:AUTO|FIXTURE)_TEST_SUITE(?:_END)? *+\(\s*+(?P<suite>\w*+)",),
        separators=("/", "/", "/"),
        hint="BOOST_",
    ),
    Framework(
        "catch2",
        "cc cpp cxx",
        syntax.C,
        tests=(r"(?:TEMPLATE_)?TEST_CASE(?:_METHOD|_FIXTURE)? *+\(\s*+(?:[\w:]++,\s*+)?<title>",),
        hint="TEST_CASE",
    ),
    Framework(
        "javascript",
        "js jsx mjs cjs ts tsx mts cts",
        syntax.JAVASCRIPT,
        tests=(
            rf"(?:await )?(?:[fx]?it|x?test|specify|(?:Deno|QUnit|tap)\.test){_JS_MODES}(?:{_CALL}|{_JS_TABLE})",
        ),
        groups=(
            rf"(?:await )?(?:[fx]?describe|test\.describe|context|suite){_JS_MODES}(?:{_CALL}|{_JS_TABLE})",
        ),
    ),
    Framework(
        "rspec",
        "rb",
        syntax.RUBY,
        tests=(r"[fx]?(?:it|specify|scenario)(?:[ (]\s*+<title>| *+(?=\{|do\b))",),
        groups=(r"(?:RSpec\.)?[fx]?(?:describe|context|feature)[ (]\s*+(?P<title><quoted>|[A-Z][\w:]*+)?",),
        others=(r"(?:RSpec\.)?shared_(?:examples|context)",),
    ),
    Framework(
        "minitest",
        "rb",
        syntax.RUBY,
        tests=(r"def ++(?=test_)<name>", r"test[ (]\s*+<title>"),
        groups=(r"(?:class|module) ++(?:\w++::)*+<name>(?: *+< *+(?P<bases>[\w:]++))?",),
        separators=("::", "::", "#"),
        runs=r"\(\w",
        as_method="test_",
        hint="test",
    ),
    Framework(
        "busted",
        "lua",
        syntax.LUA,
        tests=(rf"(?:it|itp|test|spec|pending){_CALL}",),
        groups=(rf"(?:describe|context|insulate|expose){_CALL}",),
    ),
    Framework(
        "exunit",
        "exs",
        syntax.PYTHON,
        tests=(r"(?:test|property)[ (]\s*+<title>",),
        groups=(r"defmodule ++(?P<name>[\w.]++)", r"describe[ (]\s*+(?:<title>)?"),
        reads="named",
    ),
    Framework(
        "julia",
        "jl",
        syntax.JULIA,
        tests=(),
        groups=(r"(?P<leaf>@test(?:set|item)) ++(?:\w++ ?= ?\w++ ++)*+(?:<title>)?",),
        interpolation=_DOLLAR,
    ),
    Framework(
        "dart",
        "dart",
        syntax.DART,
        tests=(rf"test(?:Widgets\w*+|WithoutContext|UsingContext)?{_CALL}",),
        groups=(rf"group{_CALL}",),
        interpolation=_DOLLAR,
        reads="named",
    ),
    Framework(
        "xctest",
        "swift",
        syntax.JAVA,
        tests=(
            r"<annotations>(?:public ++)?func ++(?=test)<name>\(\)",
            r"@Test\b(?:<arguments>)?+<annotations>(?:\w++ ++){0,3}?func ++<name>",
        ),
        groups=(r"<annotations>(?:\w++ ++){0,3}?(?:class|struct|extension) ++<name>(?P<bases>[^{\n]*+)",),
    ),
    Framework(
        "phpunit",
        "php",
        syntax.PHP,
        tests=(
            r"(?:public ++)?function ++(?=test)<name>",
            r"(?:@test|#\[[\w\\]*Test\])<attributes>(?:public ++)?function ++<name>",
        ),
        groups=(
            r"(?:final ++|(?P<abstract>abstract ++|(?=trait)))?(?:class|trait) ++<name>(?P<bases>[^{\n]*+)",
        ),
        headings=(r"(?:<\?php ++)?namespace ++(?P<package>[\w\\]++)",),
        place="package",
        separators=("\\", "\\", "::"),
    ),
    Framework(
        "pest",
        "php",
        syntax.PHP,
        tests=(rf"(?:(?P<verb>it)|test)(?!\(\)){_CALL}",),
        groups=(rf"describe{_CALL}",),
        interpolation=r'^".*\$',
    ),
    Framework(
        "dotnet",
        "cs",
        syntax.DOTNET,
        tests=(
            r"(?=(?:\[[^\]\n]{0,200}+\] *+){0,5}?\[(?:[^\]\n]{0,100}, *+)?[\w.]*?"
            r"(?:Fact|Theory|Test|TestCase|TestCaseSource|TestMethod)(?:Attribute)? *+[(\],])"
            r"<attributes>(?:(?!class\b)[\w<>\[\],.?]++\s++){1,8}<name>(?:<[\w, ]++>)?\s*+\(",
        ),
        groups=(
            r"(?:\[[^\]\n]*+\] *+){0,5}(?:(?:public|internal|private|static|sealed|partial|unsafe) ++"
            r"|(?P<abstract>abstract) ++){0,5}class ++<name>(?P<bases>[^{};\n]*+(?:\n *+:[^{};\n]*+)?)",
        ),
        headings=(r"namespace ++(?P<package>[\w.]++)",),
        place="package",
        separators=(".", "+", "."),
    ),
    Framework(
        "bazel",
        "BUILD BUILD.bazel",
        syntax.PYTHON,
        tests=(
            r"(?:\w*_test|test_suite)\((?:(?:[^()]|\([^()]{0,2000}+\)){0,2000}?[\s,])??name *+= *+[\"'](?P<name>[\w./+-]++)[\"'](?=\s*+[,)])",
        ),
        place="bazel",
        separators=(":", ":", ":"),
        reads="all",
        hint="test",
    ),
    Framework("bats", "bats", syntax.SHELL, tests=(r"@test ++<title>",)),
    Framework("testthat", "R", syntax.PYTHON, tests=(rf"test_that{_CALL}",)),
    Framework("zig", "zig", syntax.C, tests=(r"test ++<title>",), reads="all", hint="test"),
    Framework(
        "clojure",
        "clj cljs cljc",
        syntax.LISP,
        tests=(r"\((?:\w++/)?deftest ++(?:\^\S++ ++)*+(?P<name>[^\s()]++)",),
        headings=(r"\(ns ++(?:\^\S++ ++)*+(?P<package>[\w.-]++)",),
        place="package",
        separators=("/", "/", "/"),
    ),
)

_BY_EXTENSION: dict[str, list[Framework]] = {}
for _each in FRAMEWORKS:
    for _extension in _each.extensions.split():
        _BY_EXTENSION.setdefault(_extension, []).append(_each)


def of_file(path: str) -> list[Framework]:
    """The frameworks that a file of this name may use."""
    name = path.rpartition("/")[2]
    return _BY_EXTENSION.get(name) or _BY_EXTENSION.get(name.rpartition(".")[2], [])
