import signal

import httpx
import pytest

from tests.harness import eventually, start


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
