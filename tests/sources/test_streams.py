import gzip
import io
import sys
from pathlib import Path

import pytest

from app.sources import streams
from app.sources.limits import Unreadable
from app.sources.streams import open_text

TEXT = "“Café” line\r\nbar\rstill\n"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings_and_line_ends(tmp_path, encoding, pack):
    path = tmp_path / "log"
    path.write_bytes(pack(TEXT.replace("line", "li\0ne").encode(encoding)))
    with open_text(path) as file:
        assert list(file) == ["“Café” line\r\n", "bar\rstill\n"]


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(TEXT.encode()))))
    with open_text(Path("-")) as file:
        assert file.read() == TEXT


def test_faults_name_their_cause(tmp_path):
    with pytest.raises(Unreadable, match="No such file"), open_text(tmp_path / "missing"):
        pass
    (tmp_path / "cut").write_bytes(gzip.compress(TEXT.encode() * 99)[:-6])
    with pytest.raises(Unreadable, match="cut short"), open_text(tmp_path / "cut") as file:
        file.read()


def test_chunks_may_end_anywhere():
    raw = "é\r\nb\r\r\nc\r".encode()
    chunks = (raw[index : index + 1] for index in range(len(raw)))
    assert "".join(streams.decode(streams.with_plain_line_ends(streams.narrowed(chunks)))) == "é\nb\nc\n"
