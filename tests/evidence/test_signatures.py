import subprocess
import sys

import pytest

from app.analysis import analyze
from app.evidence import names
from app.evidence.diagnosis import diagnose
from app.evidence.signatures import is_distinctive, is_same_failure, of_failure, signature


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("OSError: cannot lock /tmp/a1/db after 30 s", r"OSError: cannot lock C:\Temp\db after 250ms"),
        ("lost Cart@1a2b3c at 0x7ffe on 10.0.0.1:80", "lost Cart@ffee01 at 0x10 on localhost:4242"),
        ("lease ended 2024-01-02T03:04:05Z", "lease ended 2025-11-12 13:14:15,678"),
        ("src/a.cc:1:2: error: 'x' is private", "/b/a.cc:30:4: error: ‘x’ is private"),
        (
            "a.o:(.text+0x5): undefined reference to `f'",
            "/usr/bin/ld: b.o:(.text+0x9): undefined reference to `f'",
        ),
        (
            "java.io.IOException: door stuck",
            "a.WrapperException: java.io.IOException: door stuck at a.B.c(B.java:1)",
        ),
    ],
)
def test_what_varies_is_masked(first, second):
    assert signature(first) == signature(second) is not None


@pytest.mark.parametrize(
    "error",
    [
        "src/net.c:3:10: fatal error: {}/config.h: No such file or directory",
        "src/net.c:3:10: fatal error: 'vendor/{}.h' file not found",
        r"C:\w\a.cc(3): fatal error C1083: Cannot open include file: '{}/a.h': No such file [C:\w\a.vcxproj]",
        "make[2]: *** No rule to make target '/usr/lib/lib{}.so', needed by 'bin/shop'.  Stop.",
        "Module not found: Error: Can't resolve './parts/{}' in '/home/example/shop/src'",
        "main.go:4:2: no required module provides package example.org/{}/client",
        "error: failed to parse manifest `crates/{}/Cargo.toml`",
        "java.lang.NoClassDefFoundError: org/example/{}/Loader",
        "Module not found: Error: Can't resolve './templates/{}' in '/app/src'",
        "Module not found: Error: Can't resolve './{}/view' in '/app/src'",
        "src/a.c:3:10: fatal error: tmpl/{}.h: No such file or directory",
        "Error: Cannot find module '/app/node_modules/{}/lib/binding/addon.node'",
        "error: failed to read `/home/example/shop/crates/{}/Cargo.toml`",
        "error: couldn't read /home/example/shop/{}/src/lib.rs",
        "CMake Error: Cannot find source file: src/tax/{}.cc",
        "ImportError: Error loading shared library /usr/lib/lib{}.so",
        "FileNotFoundError: [Errno 2] No such file or directory: '/src/shop/{}.cfg'",
    ],
)
def test_the_file_that_an_error_is_about_tells_it_apart(error):
    assert signature(error.format("zlib")) != signature(error.format("curl"))


@pytest.mark.parametrize(
    "error",
    [
        "/home/{}/shop/net.c:3:10: fatal error: zlib/config.h: No such file or directory",
        "cc: error: /home/{}/shop/lib/libz.a: No such file or directory",
        "Module not found: Error: Can't resolve './parts/cart' in '/home/example/{}'",
        r"LINK : error LNK1104: cannot open file 'z.lib' [C:\shop\{}.vcxproj]",
        "/opt/{0}/bin/{0}-ld: cannot find -lz",
        "FileNotFoundError: [Errno 2] No such file or directory: '/tmp/run/{}'",
        "Error: Cannot find module '/home/{}/node_modules/sharp/index.js'",
        "Error: Cannot find module '/home/{}/index.js'",
        "FileNotFoundError: [Errno 2] No such file or directory: '/work/tmpab_cd123/{}'",
        "ValueError: /data/{}.csv has a ragged row",
    ],
)
def test_where_an_error_arose_does_not(error):
    assert signature(error.format("one")) == signature(error.format("other")) is not None


@pytest.mark.parametrize(
    "error", ["error: could not download file https://example.org/a", "OSError: Permission denied: '/a/b'"]
)
def test_an_error_whose_subject_is_masked_suggests_no_shared_cause(error):
    assert not is_distinctive(signature(error))


def test_the_file_below_cmakes_message_is_part_of_it():
    log = "CMake Error at CMakeLists.txt:10 (add_library):\n  Cannot find source file:\n\n    tax/rates.cc\n"
    assert diagnose(log).signature == "Cannot find source file: tax/rates.cc"


@pytest.mark.parametrize(
    ("stored", "error"),
    [
        ("Cannot find module '@<path>'", "Error: Cannot find module '@babel/core'"),
        ("ValueError: <path> shards missing", "ValueError: 3/4 shards missing"),
        ("NoSuchFileException: <path>", r"java.nio.file.NoSuchFileException: C:\ci\topic-7\epoch.dat"),
        (
            ("NoSuchFileException: <path> " + "was still wanted " * 20)[:200],
            "NoSuchFileException: /ci/leader-epoch-checkpoint " + "was still wanted " * 20,
        ),
    ],
)
def test_a_failure_is_the_same_as_one_stored_with_every_path_masked(stored, error):
    assert is_same_failure(stored, signature(error))
    assert not is_same_failure(stored, signature("OSError: could not open /ci/epoch.dat for the ledger"))


def test_what_tells_errors_apart_is_kept():
    assert signature("TypeError: int32 is unsupported") != signature("TypeError: int64 is unsupported")


@pytest.mark.parametrize(
    "line",
    [
        "##[error]Process completed with exit code 1.",
        'The command "make check" exited with 2.',
        "make[2]: *** [Makefile:12: all] Error 2",
        "ninja: build stopped: subcommand failed.",
        "[INFO] BUILD FAILURE",
        "java.lang.AssertionError",
        "E   assert False",
        "exit status 1",
        "error: aborting due to 2 previous errors",
        "collect2: error: ld returned 1 exit status",
        "##[error]Bash exited with code '1'.",
        "[ERROR] Tests run: 4, Failures: 1, Errors: 0, Skipped: 0",
        "[ERROR] Re-run Maven using the -X switch to enable full debug logging.",
    ],
)
def test_a_generic_line_is_no_signature(line):
    assert signature(line) is None


def test_a_bare_comparison_does_not_suggest_a_shared_cause():
    assert not is_distinctive(signature("java.lang.AssertionError: expected:<1> but was:<2>"))
    assert is_distinctive(signature("java.net.BindException: Address already in use"))


@pytest.mark.parametrize(
    ("message", "exception", "details"),
    [
        ("door stuck", "java.io.IOException", ""),
        ("java.io.IOException: door stuck", "", ""),
        ("door stuck", "", "java.io.IOException: door stuck\n\tat a.B.c(B.java:1)"),
    ],
)
def test_a_report_may_give_the_exception_in_any_place(message, exception, details):
    assert of_failure(message, exception, details) == "IOException: door stuck"


SUITE = """
import unittest, pytest

@pytest.fixture
def till():
    raise ConnectionError("no route to 10.0.0.1:5432")

def test_fixture(till): ...

@pytest.mark.parametrize("word", ["a b", "c - d"])
def test_word(word):
    assert word == "z"

def test_chain():
    try:
        {}["key"]
    except KeyError as error:
        raise ValueError("the cart is empty") from error

class TestOld(unittest.TestCase):
    def test_equal(self):
        self.assertEqual(1, 2)

    def test_rows(self):
        with self.subTest(row=1):
            self.fail("bad row found")
"""


@pytest.mark.slow
def test_a_real_run_gives_the_same_signatures_in_its_log_and_its_report(tmp_path):
    (tmp_path / "test_cart.py").write_text(SUITE)
    command = [sys.executable, "-m", "pytest", "--color=yes", "--junitxml=report.xml"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    in_log, in_report = (
        {(names.parse(name).parts, found) for name, found in analyze(text).failed_tests.items()}
        for text in (run.stdout, (tmp_path / "report.xml").read_text())
    )
    assert in_log == in_report
    assert len({found for _, found in in_log} - {None}) == 6


def test_a_compiler_crash_is_signed_by_its_panic():
    log = (
        "error: internal compiler error: unexpected panic\n"
        "note: the compiler unexpectedly panicked. this is a bug.\n"
        "thread 'rustc' panicked at 'example gear table has no entry', src/gears.rs:7\n"
    )
    assert diagnose(log).signature == "example gear table has no entry"


def test_composed_and_decomposed_letters_sign_alike():
    assert signature("OSError: caf\u00e9 is shut") == signature("OSError: cafe\u0301 is shut")
