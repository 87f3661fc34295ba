"""Runs a sentence-embedding model from Hugging Face. fastembed would do the same with 17 MB more memory."""

import os
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

# onnxruntime collects telemetry for Microsoft from its import on, unless this is set.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

MAX_TOKENS = 512
TOKENIZER_FILE = "tokenizer.json"


class OnnxModel:
    def __init__(self, folder: Path, repository: str, file: str) -> None:
        snapshot = find_or_download(folder, repository, [TOKENIZER_FILE, file])
        self._tokenizer = Tokenizer.from_file(str(snapshot / TOKENIZER_FILE))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        # One thread for each text: passages are embedded side by side, and a query is too short to gain from more.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # The arena would keep the memory of the longest text for good, and makes nothing quicker.
        options.enable_cpu_mem_arena = False
        self._session = onnxruntime.InferenceSession(str(snapshot / file), options, ["CPUExecutionProvider"])

    def embed(self, text: str) -> list[float]:
        """Return the mean of the tokens' vectors, at unit length."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0, dtype=np.float64)
        return list((mean / np.linalg.norm(mean)).tolist())


def find_or_download(folder: Path, repository: str, files: list[str]) -> Path:
    # The hub's client is imported only when it is needed, since it would stay in memory.
    for snapshot in folder.glob(f"models--{repository.replace('/', '--')}/snapshots/*"):
        if all((snapshot / name).exists() for name in files):
            return snapshot
    from huggingface_hub import snapshot_download

    return Path(snapshot_download(repository, allow_patterns=files, cache_dir=folder))
