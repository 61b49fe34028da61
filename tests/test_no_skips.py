import os
import subprocess
import sys

import pytest

from tests.harness import ROOT

pytestmark = pytest.mark.slow

TESTS = """
import pytest

@pytest.fixture
def program():
    pytest.skip("no program")

@pytest.mark.skipif(True, reason="no data")
def test_marked(): ...
def test_fixture(program): ...
def test_body(): pytest.skip("no model")
@pytest.mark.parametrize("file", [])
def test_no_files(file): ...
def test_passes(): ...
"""


@pytest.mark.parametrize(
    ("flags", "code", "summary"),
    [([], 0, "1 passed, 5 skipped"), (["--no-skips"], 1, "1 failed, 1 passed, 4 errors")],
)
def test_every_kind_of_skip_fails_on_request(tmp_path, flags, code, summary):
    (tmp_path / "test_example.py").write_text(TESTS)
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('nonesuch')")
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "tests.no_skips", "--continue-on-collection-errors", *flags],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == code
    assert summary in result.stdout
