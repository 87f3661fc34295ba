"""The built-in model's speed as Void runs it, beside the other usual ways of running it."""

import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import numpy as np
from tokenizers import Tokenizer

from benchmarks.beir import Collection
from benchmarks.timing import seconds
from shared.adapters.embedders import builtin, configured_embedder, onnx_model
from shared.adapters.embedders.onnx_model import onnxruntime  # It is imported there without telemetry.
from shared.settings import settings

_SAMPLE = 192
_ROUNDS = 3
_CORES = 2


def measure(data: Path) -> list[tuple[str, str]]:
    passages = Collection(data / "retrieval" / "aws-docs").passages
    texts = [text for _, _, text in random.Random(1).sample(passages, _SAMPLE)]
    ways = {
        "as Void runs it, one text on each core": configured_embedder().embed_passages,
        "sorted batches of 8 on each core": _in_batches(8, threads_each=1),
        "sorted batches of 32 on both cores": _in_batches(32, threads_each=_CORES),
        "one text on both cores": _in_batches(1, threads_each=_CORES),
    }
    for embed in ways.values():
        embed(texts[:4])
    rounds = [[seconds(embed, texts) for embed in ways.values()] for _ in range(_ROUNDS)]
    return [
        (f"The embedding model, {name}", f"{_SAMPLE / median(times):.1f} passages/s")
        for name, times in zip(ways, zip(*rounds, strict=True), strict=True)
    ]


def _in_batches(size: int, threads_each: int) -> Callable[[list[str]], object]:
    """The texts are sorted by their number of tokens, and padded only to the longest in their batch."""
    files = [onnx_model.TOKENIZER_FILE, builtin.MODEL_FILE]
    snapshot = onnx_model.find_or_download(settings().cache / "models", builtin.REPOSITORY, files)
    tokenizer = Tokenizer.from_file(str(snapshot / onnx_model.TOKENIZER_FILE))
    tokenizer.no_padding()
    tokenizer.enable_truncation(onnx_model.MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads_each
    session = onnxruntime.InferenceSession(str(snapshot / builtin.MODEL_FILE), options)

    def run(batch: list[list[int]]) -> None:
        ids = np.array([each + [0] * (len(batch[-1]) - len(each)) for each in batch])
        session.run(None, {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": ids * 0})

    def embed(texts: list[str]) -> None:
        tokens = sorted((tokenizer.encode(text).ids for text in texts), key=len)
        with ThreadPoolExecutor(_CORES // threads_each) as threads:
            list(threads.map(run, (tokens[start : start + size] for start in range(0, len(tokens), size))))

    return embed
