"""Sentence embeddings of issues, so that two reports match when they share a meaning but few words."""

import hashlib
import re
from collections.abc import Callable, Container
from importlib.util import find_spec
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from app.duplicates.rules import boilerplate
from app.text import clean, shorten

MODEL = "Xenova/all-MiniLM-L6-v2"
FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
DIMENSIONS = 384
MAX_TOKENS = 128

Vector: TypeAlias = bytes
"""One signed byte for each dimension. Only its direction has a meaning."""
Embed: TypeAlias = Callable[[str, str, Container[int]], Vector]

_RECIPE = 2
"""Raise this when `passage` or `Embedder.embed` would give another vector for the same issue."""
_MAX_PASSAGE = 1_500
_HUB_TIMEOUT_SECONDS = 5

# The model reads only the first tokens: don't spend them on links, addresses, rules and form headings.
_FILLER = re.compile(
    r"^#{1,6} [^\n]{0,40}$|^Created attachment \d+[^\n]*"
    r"|https?://\S+|\b0x[0-9a-fA-F]+|\b[0-9a-f]{12,64}\b|[-=*_~^#`]{2,}|`",
    re.M,
)
# The model ignores case, and would cut `ListViewCell` into pieces that are no words.
_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|_")


class Unavailable(Exception):
    """The model cannot be had. The message says why, in words fit to show to a user."""


class NoRuntime(Unavailable):
    """onnxruntime is not installed, as on the Macs for which it has no wheels."""


def passage(title: str, body: str, common: Container[int] = ()) -> str:
    """What the model reads: the title, the author's words, then what they pasted, but no `common` phrase."""
    own = (_FILLER.sub(" ", each.text) for each in boilerplate.phrases(body) if each.shape not in common)
    text = f"{clean(title[:_MAX_PASSAGE])}. {' '.join(own)}"
    return " ".join(_JOINT.sub(" ", text[: 2 * _MAX_PASSAGE]).split())[:_MAX_PASSAGE]


class Embedder:
    """The model, on one thread. Use `load` to get one."""

    def __init__(self, model: Path, tokenizer: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        weights = model.read_bytes()
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        settings = Tokenizer.from_file(tokenizer)
        settings.padding = None
        settings.truncation = Truncation(max_length=MAX_TOKENS)
        self._tokenizer = settings.compile()
        self.version = f"minilm-{hashlib.sha256(weights).hexdigest()[:12]}-{_RECIPE}"
        """Vectors can be compared only if they were made under one version."""

    def embed(self, title: str, body: str, common: Container[int] = ()) -> Vector:
        """The vector of one issue. There is no batch form: in int8, a text's neighbours would change it."""
        direction = self._direction(passage(title, body, common))
        return bytes(np.rint(direction * (127 / np.abs(direction).max())).astype(np.int8))

    def _direction(self, text: str) -> NDArray[np.float32]:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean: NDArray[np.float32] = self._session.run(None, inputs)[0][0].mean(axis=0)
        mean /= np.linalg.norm(mean)
        return mean


def load(setting: str = "auto") -> Embedder | None:
    """The model that `setting` names: `auto`, a folder, or `off`, which gives None.

    `auto` uses the local Hugging Face cache, and asks the hub only for what that lacks.
    Raises `Unavailable` if the model was wanted and cannot be had.
    """
    choice = setting.strip()
    if choice.lower() == "off":
        return None
    if find_spec("onnxruntime") is None:
        raise NoRuntime("onnxruntime, which runs the embedding model, is not installed")
    automatic = choice.lower() in ("auto", "")
    model, tokenizer = (_fetch(name) if automatic else _find(Path(choice), name) for name in FILES)
    try:
        embedder = Embedder(model, tokenizer)
        size = len(embedder.embed("A trial", ""))
    except Exception as error:  # onnxruntime's errors have no base class of their own
        raise Unavailable(f"cannot load {model}: {shorten(str(error), 200)}") from error
    if size != DIMENSIONS:
        raise Unavailable(f"{model} gives vectors of {size} dimensions, not {DIMENSIONS}")
    return embedder


def _fetch(name: str) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    cached = try_to_load_from_cache(MODEL, name)
    if isinstance(cached, str):
        return Path(cached)
    try:
        # A download retries for half a minute before it gives up. Ask once whether the hub answers.
        get_hf_file_metadata(hf_hub_url(MODEL, name), timeout=_HUB_TIMEOUT_SECONDS)
        return Path(hf_hub_download(MODEL, name, etag_timeout=_HUB_TIMEOUT_SECONDS))
    except Exception as error:  # the hub's, its HTTP client's or the disk's
        raise Unavailable(f"cannot download {MODEL}: {shorten(str(error), 200)}") from error


def _find(folder: Path, name: str) -> Path:
    for path in (folder.expanduser() / name, folder.expanduser() / Path(name).name):
        if path.is_file():
            return path
    raise Unavailable(f"{folder} holds no {name}; TRIAGEBOX_EMBEDDINGS takes auto, off or the model's folder")
