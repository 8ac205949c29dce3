"""A random encoder of the default one's size, and the arithmetic that it asks of a device."""

import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from tokenizers import pre_tokenizers
from transformers import PretrainedConfig, RobertaConfig, RobertaModel, RobertaTokenizer

from cascade.models.encoders import quietly
from cascade.models.hardware import Hardware

MEAN_TOKENS = 150
_MATRIX_SIZE, _CUDA_MATRIX_SIZE = 1024, 8192
# Dense bf16 teraflops, from NVIDIA's data sheets. The first name that matches counts.
_PEAKS = {"H100 PCIe": 756, "H100 NVL": 835, "H100": 989, "H200 NVL": 835, "H200": 989, "A100": 312}


def random_roberta_base(folder: Path) -> str:
    """Save the default encoder's architecture with random weights, and a tokenizer of bytes."""
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *pre_tokenizers.ByteLevel.alphabet()]
    config = RobertaConfig(vocab_size=50265, max_position_embeddings=514, type_vocab_size=1)
    with quietly():
        vocabulary = {token: number for number, token in enumerate(tokens)}
        RobertaTokenizer(vocab=vocabulary, merges=[]).save_pretrained(folder)
        RobertaModel(config).save_pretrained(folder)
    return str(folder)


def note_lengths(count: int, random: np.random.Generator) -> np.ndarray:
    """Numbers of tokens, log-normal as real notes' are, that each fit one window."""
    lengths = random.lognormal(0, 0.5, count)
    return np.clip(lengths * MEAN_TOKENS / lengths.mean(), 10, 470).astype(int)


def forward_flops(config: PretrainedConfig, lengths: Iterable[int]) -> float:
    """The arithmetic of one pass over notes of these lengths, with no padding."""
    hidden = config.hidden_size
    per_token = 8 * hidden**2 + 4 * hidden * config.intermediate_size
    return config.num_hidden_layers * sum(n * (per_token + 4 * n * hidden) for n in lengths)


def peak_flops(hardware: Hardware) -> tuple[float, str]:
    """The data sheet's figure for a card that we know, or else a large product's measured rate."""
    on_cuda = hardware.device.type == "cuda"
    if on_cuda and hardware.dtype != torch.float32:
        name = torch.cuda.get_device_name(hardware.device)
        for card, teraflops in _PEAKS.items():
            if card in name:
                return teraflops * 1e12, "from the card's data sheet"
    size = _CUDA_MATRIX_SIZE if on_cuda else _MATRIX_SIZE
    matrix = torch.randn(size, size).to(hardware.device, hardware.dtype)
    seconds = []
    for _ in range(8):
        start = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        seconds.append(time.perf_counter() - start)
    return 2 * size**3 / min(seconds), "measured on a large matrix product"
