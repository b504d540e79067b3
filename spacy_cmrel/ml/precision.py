"""Choosing the floating-point type of a device's matrix products."""

import torch

MIN_HALF_PRECISION_SIZE = 256  # a smaller hidden size gains nothing in inference


def get_training_dtype(device: torch.device) -> torch.dtype:
    """Return a half-precision type if the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if is_native else torch.float16
    capabilities = torch.cpu.get_capabilities()
    is_native = capabilities.get("avx512_bf16") or capabilities.get("amx_bf16")
    return torch.bfloat16 if device.type == "cpu" and is_native else torch.float32


def get_inference_dtype(device: torch.device, hidden_size: int) -> torch.dtype:
    """Return the fastest type. On a GPU that is float16, which rounds less than bfloat16."""
    if hidden_size < MIN_HALF_PRECISION_SIZE:
        return torch.float32
    return torch.float16 if device.type == "cuda" else get_training_dtype(device)


def autocast_to(device: torch.device, dtype: torch.dtype) -> torch.autocast:
    """Return a context in which the device's matrix products use dtype."""
    is_half = dtype != torch.float32
    return torch.autocast(device.type, dtype if is_half else None, enabled=is_half)
