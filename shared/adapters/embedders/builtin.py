"""The built-in embedder: a small model that runs in this process."""

import logging
import math
import os
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from shared.errors import Unavailable

if TYPE_CHECKING:
    from shared.adapters.embedders.onnx_model import OnnxModel


log = logging.getLogger(__name__)

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
MODEL_FILE = "onnx/model_quantized.onnx"
_RETRY_SECONDS = 30
_MAX_THREADS = 4
# Searches wait this long for a model that is on its way, and then go on with words alone.
_QUERY_SECONDS = 10
_PASSAGES_SECONDS = 300


class BuiltinEmbedder:
    model = "builtin:all-MiniLM-L6-v2"

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._loading: Future[OnnxModel] | None = None
        self._retry_at = math.inf
        self._needed_since: float | None = None
        threads = min(os.cpu_count() or 1, _MAX_THREADS)
        # On Linux this lowers the priority of the thread alone, so that searches and probes go first.
        self._background = ThreadPoolExecutor(threads, "embed", os.nice, (10,))

    def embed_passages(self, texts: Sequence[str]) -> list[list[float]]:
        # The model is quantised per batch, so a text must be embedded alone to always get the same vector.
        model = self._wait_for_model(_PASSAGES_SECONDS)
        return list(self._background.map(model.embed, texts))

    def embed_query(self, text: str) -> list[float]:
        self._needed_since = self._needed_since or time.monotonic()
        wait_s = max(0, self._needed_since + _QUERY_SECONDS - time.monotonic())
        return list(_embed_recent_query(self._wait_for_model(wait_s), text))

    def _wait_for_model(self, wait_s: float) -> "OnnxModel":
        with self._lock:
            if self._loading is None or time.monotonic() > self._retry_at:
                self._loading, self._retry_at = Future(), math.inf
                threading.Thread(target=self._load_model, args=[self._loading], daemon=True).start()
            loading = self._loading
        try:
            return loading.result(wait_s)
        except TimeoutError:
            raise Unavailable("The embedding model is still being downloaded or loaded.") from None

    def _load_model(self, loading: "Future[OnnxModel]") -> None:
        try:
            loading.set_result(_open_builtin_model(self._folder))
        except Exception as error:
            log.warning("The embedding model did not load: %s", error)
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            loading.set_exception(Unavailable(f"The embedding model {REPOSITORY} could not be downloaded."))


@lru_cache(maxsize=32)
def _embed_recent_query(model: "OnnxModel", text: str) -> list[float]:
    """The next page of hits, or another filter, asks for the same text again."""
    return model.embed(text)


def _open_builtin_model(folder: Path) -> "OnnxModel":
    from shared.adapters.embedders.onnx_model import OnnxModel

    return OnnxModel(folder, REPOSITORY, MODEL_FILE)
