"""Where and how a run computes: the device, and whether its graphs are compiled."""

import logging

import torch
from joblib import cpu_count  # it respects affinity and a container's quota

from manyhead.algos.algorithm import Algorithm
from manyhead.config.settings import Settings
from manyhead.errors import SettingError
from manyhead.graphs.graph import compiler_available
from manyhead.graphs.rewrites import has_bfloat16

log = logging.getLogger(__name__)

# docs/performance.md has the measurements behind these.
UPDATES_THAT_REPAY_COMPILING = 10_000
ACTS_WORTH_ONE_UPDATE = 10
ROWS_WORTH_ONE_UPDATE = 1024
PRODUCTS_THAT_REPAY_A_GPU = 1e8  # rows × weights in one update
PRODUCTS_THAT_REPAY_A_THREAD = 3e7
MOST_AUTO_THREADS = 4


def select_device(settings: Settings) -> None:
    """Make `cuda` mean the chosen GPU, also for replay, which is placed before the networks are."""
    devices = settings.trainer.devices
    if devices != 1 and settings.trainer.accelerator != "cpu" and torch.cuda.is_available():
        if devices[0] >= (count := torch.cuda.device_count()):
            raise SettingError(f"trainer.devices={list(devices)}, but torch sees {count} GPU(s).")
        torch.cuda.set_device(devices[0])


def _products(algorithm: Algorithm) -> int:
    return algorithm.workload().rows * sum(weight.numel() for weight in algorithm.parameters())


def choose_threads(algorithm: Algorithm, settings: Settings) -> int:
    """The stored config keeps the choice, because another count rounds differently."""
    if settings.threads != "auto":
        return settings.threads
    wanted = 1 + int(_products(algorithm) / PRODUCTS_THAT_REPAY_A_THREAD)
    return min(wanted, MOST_AUTO_THREADS, cpu_count())


def choose_accelerator(algorithm: Algorithm, settings: Settings) -> str:
    wanted = settings.trainer.accelerator
    if wanted == "auto":
        if str(getattr(algorithm.env.backend, "device", "")).startswith("cuda"):
            return "cuda"
        has_images = any(field.kind == "image" for field in algorithm.spec.observations)
        is_large = has_images or _products(algorithm) >= PRODUCTS_THAT_REPAY_A_GPU
        return "cuda" if is_large and torch.cuda.is_available() else "cpu"
    if wanted != "cpu" and not torch.cuda.is_available():
        raise SettingError(f"trainer.accelerator={wanted}, but torch sees no CUDA device.")
    return "cpu" if wanted == "cpu" else "cuda"


def choose_precision(settings: Settings, compiled: bool, accelerator: str) -> str:
    if settings.precision != "auto":
        return settings.precision
    return "bfloat16" if compiled and accelerator == "cpu" and has_bfloat16() else "float32"


def should_compile(algorithm: Algorithm, settings: Settings, accelerator: str) -> bool:
    """From the config alone, never from timings: compiled and eager code round differently."""
    wanted = settings.compile if algorithm.can_compile() else settings.compile is True
    if accelerator == "cuda":
        return bool(wanted)  # capturing a CUDA graph takes no time to speak of, so auto does
    if wanted == "auto":
        workload = algorithm.workload()
        acts = workload.acts * settings.steps / algorithm.task.env.count
        size = max(1, workload.rows / ROWS_WORTH_ONE_UPDATE)
        updates = settings.steps * workload.updates * size + acts / ACTS_WORTH_ONE_UPDATE
        # An unrolled recurrent graph takes many minutes to compile.
        wanted = updates >= UPDATES_THAT_REPAY_COMPILING and algorithm.pieces.net.span == 1
    if wanted and not compiler_available():
        log.warning("There is no C++ compiler (g++ or $CXX) with Python.h, so running uncompiled.")
        return False
    return bool(wanted)
