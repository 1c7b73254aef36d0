"""Tokenizers: a small one, those of the Hugging Face hub, and large ones with other steps."""

import functools
import json
import tempfile
from pathlib import Path
from typing import Any

import pytest

import gpu_arrow_strings as gas

LLAMA3_SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
GPT2, SMOLLM2 = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"


def small_file() -> dict[str, Any]:
    """It knows every byte, and its last token is " a"."""
    letters = [*range(33, 127), *range(161, 173), *range(174, 324)]
    tokens = [*map(chr, letters), "Ġa"]
    vocabulary = {token: number for number, token in enumerate(tokens)}
    return {
        "version": "1.0",
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False},
        "model": {"type": "BPE", "vocab": vocabulary, "merges": ["Ġ a"]},
    }


def saved(file: Any, folder: Path) -> Path:
    (folder / "tokenizer.json").write_text(json.dumps(file))
    return folder / "tokenizer.json"


def small_tokenizer() -> gas.Tokenizer:
    with tempfile.TemporaryDirectory() as folder:
        return gas.Tokenizer(saved(small_file(), Path(folder)))


@functools.cache
def from_hub(name: str) -> str:
    return str(pytest.importorskip("huggingface_hub").hf_hub_download(name, "tokenizer.json"))


def with_steps_of(family: str) -> Any:
    """SmolLM2's vocabulary and added tokens, with the steps of Qwen2 or of Llama 3."""
    file = json.loads(Path(from_hub(SMOLLM2)).read_bytes())
    pattern = LLAMA3_SPLIT.replace("{1,3}", "") if family == "qwen2" else LLAMA3_SPLIT
    split = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated"}
    steps = file["pre_tokenizer"]["pretokenizers"]
    steps[:] = split | {"invert": False}, steps[1] | {"use_regex": False}
    file["normalizer"] = {"type": "NFC"} if family == "qwen2" else None
    file["model"]["ignore_merges"] = family == "llama3"
    return file
