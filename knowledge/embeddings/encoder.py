"""Runs the local models. Only a resident process imports this."""

import hashlib
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from filelock import FileLock
from tokenizers import Tokenizer, Truncation

_threads = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))


def prepare(name: str, models: str) -> str:
    """The folder of the converted model, which is downloaded if this machine lacks it."""
    folder = Path(models, hashlib.sha256(name.encode()).hexdigest()[:16])
    if not folder.exists():
        from knowledge.embeddings.conversion import convert

        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                shutil.rmtree(draft := folder.with_suffix(".new"), ignore_errors=True)
                draft.mkdir()
                convert(name, draft)
                draft.rename(folder)
    return str(folder)


class Encoder:
    def __init__(self, folder: Path) -> None:
        self.parts = dict(np.load(folder / "parts.npz"))
        self.words = np.load(folder / "words.npy", mmap_mode="r")
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self.longest = Truncation(len(self.parts["places"]))
        # One text to a thread needs no padding, and a text's vector never depends on its batch.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(folder / "encoder.onnx", options)

    def states(self, text: str | tuple[str, str]) -> Any:
        tokens = self.tokenizer.encode(text, padding=None, truncation=self.longest)
        sides = self.parts["sides"].take(tokens.type_ids, axis=0, mode="clip")
        inputs = {
            "words": self.words[tokens.ids].astype(np.float32)[None],
            "places": (self.parts["places"][: len(sides)] + sides)[None],
        }
        return self.session.run(None, inputs)[0][0]

    def vector(self, text: str) -> list[float]:
        states = self.states(text)
        return list((states.mean(axis=0) if self.parts["mean"] else states[0]).tolist())

    def relevance(self, query: str, text: str) -> float:
        parts = self.parts
        pooled = np.tanh(parts["pool"] @ self.states((query, text))[0] + parts["pool_bias"])
        return float(1 / (1 + np.exp(-(parts["score"] @ pooled + parts["score_bias"])[0])))


@cache
def _encoder(name: str, models: str) -> Encoder:
    return Encoder(Path(prepare(name, models)))


def embed(name: str, models: str, texts: list[str]) -> list[list[float]]:
    return list(_threads.map(_encoder(name, models).vector, texts))


def rerank(name: str, models: str, query: str, texts: list[str]) -> list[float]:
    return list(_threads.map(_encoder(name, models).relevance, [query] * len(texts), texts))
