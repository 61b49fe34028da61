import signal
import subprocess
import sys

import httpx
import pytest

from tests.harness import ROOT, eventually, start


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number", "is_serving"),
    [(signal.SIGTERM, False), (signal.SIGINT, False), (signal.SIGTERM, True), (signal.SIGHUP, True)],
)
def test_no_store_is_left_behind(tmp_path, monkeypatch, number, is_serving):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with start("demo", "--no-browser", "--port", 0, cwd=tmp_path) as process:
        try:
            eventually(lambda: list(tmp_path.glob("*/example.mbox")))
            if is_serving:
                httpx.get(process.stdout.readline().split()[-1], trust_env=False, timeout=60)
            process.send_signal(number)
            process.wait(60)
        finally:
            process.kill()
    assert list(tmp_path.iterdir()) == []


IN_A_FINALIZER = """
import signal, sys, time, weakref
from app.cli.serving import _passing_folder

with _passing_folder():
    weakref.finalize(set(), signal.raise_signal, int(sys.argv[1]))
    time.sleep(600)
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_that_meets_a_finalizer_is_not_lost(tmp_path, monkeypatch, number):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    ended = subprocess.run([sys.executable, "-c", IN_A_FINALIZER, str(number.value)], cwd=ROOT, timeout=60)
    assert (ended.returncode, list(tmp_path.iterdir())) == (128 + signal.SIGTERM, [])
