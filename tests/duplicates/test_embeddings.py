import sys

import huggingface_hub
import numpy as np
import pytest

from app.duplicates.rules import embeddings
from app.duplicates.rules.documents import describe
from app.duplicates.rules.index import Index
from tests.duplicates.example_index import query


@pytest.fixture(scope="module")
def embedder():
    try:
        return embeddings.load()
    except embeddings.Unavailable as error:
        pytest.skip(str(error))


def refuse(*args, **kwargs):
    raise OSError("no route to the hub")


def test_meaning_finds_a_report_with_no_word_in_common(embedder):
    index = Index()
    for key, title in enumerate(["Add a dark theme", "Application crashes at launch", "Typo in the manual"]):
        index.add(key, describe(title, ""), vector=embedder.embed(title, ""))
    title = "App dies on startup"
    assert query(index, describe(title, "")) == []
    assert query(index, describe(title, ""), vector=embedder.embed(title, ""))[0].key == 1


@pytest.mark.parametrize("body", ["", "word " * 100_000, "\x00\ud800 编译失败"], ids=["empty", "long", "odd"])
def test_any_text_gives_a_full_vector(embedder, body):
    vector = np.frombuffer(embedder.embed("", body), np.int8)
    assert (len(vector), np.abs(vector).max()) == (embeddings.DIMENSIONS, 127)


def test_a_cached_model_needs_no_hub(embedder, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", refuse)
    assert embeddings.load().version == embedder.version


def test_a_folder_gives_the_same_vectors(embedder, tmp_path):
    for name in embeddings.FILES:
        cached = huggingface_hub.try_to_load_from_cache(embeddings.MODEL, name)
        (tmp_path / name.rpartition("/")[2]).symlink_to(cached)
    assert embeddings.load(str(tmp_path)).embed("Crash", "a\r\nb") == embedder.embed("Crash", "a\nb")


def test_off():
    assert embeddings.load(" OFF ") is None


def test_without_the_runtime_the_hub_is_not_asked(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", refuse)
    with pytest.raises(embeddings.Unavailable, match=r"onnxruntime.* is not installed"):
        embeddings.load()
    assert embeddings.load("off") is None


def test_a_hub_that_does_not_answer_is_given_up_at_once(monkeypatch):
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *args: None)
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", refuse)
    with pytest.raises(embeddings.Unavailable, match=r"cannot download .*no route"):
        embeddings.load()


def test_an_empty_or_damaged_folder_says_why(tmp_path):
    with pytest.raises(embeddings.Unavailable, match="holds no onnx/model_quantized"):
        embeddings.load(str(tmp_path))
    for name in ("model_quantized.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("not a model")
    with pytest.raises(embeddings.Unavailable, match="cannot load"):
        embeddings.load(str(tmp_path))


def test_the_model_reads_own_words_before_logs_and_no_filler():
    body = "### Steps\n```\nlog line\n```\n<!-- hint -->\nSee https://example.org/x for more"
    assert embeddings.passage("Crash", body) == "Crash. See for more log line"


def test_the_model_reads_the_words_of_an_identifier():
    assert embeddings.passage("HTTPClientPool leaks", "in read_all") == "HTTP Client Pool leaks. in read all"
