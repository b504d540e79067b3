"""An ONNX graph that replaces a torch module."""

import os
import threading
from typing import Any

import torch
from torch import Tensor, nn


def _create_session(onnx: bytes, thread_count: int) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case it was imported before this package
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count
    options.enable_mem_pattern = False  # it would keep a plan for every shape of batch
    # Idle threads would spin on the cores that torch needs next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])


class OnnxModule(nn.Module):
    """Runs on the CPU, with as many threads as torch has."""

    def __init__(self, onnx: bytes) -> None:
        super().__init__()
        self.onnx = onnx
        # By process id and thread count: a session's threads do not survive a fork.
        self.sessions: dict[tuple[int, int], Any] = {}
        self.locks: dict[int, threading.Lock] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "sessions": {}, "locks": {}}

    def get_session(self) -> Any:
        """Return this process's session for torch's thread count, creating it on first use."""
        key = process_id, thread_count = os.getpid(), torch.get_num_threads()
        with self.locks.setdefault(process_id, threading.Lock()):
            if key not in self.sessions:
                self.sessions[key] = _create_session(self.onnx, thread_count)
        return self.sessions[key]

    def forward(self, *inputs: Tensor) -> Tensor:
        """Return the graph's only output, on the device of the first input."""
        session = self.get_session()
        pairs = zip(session.get_inputs(), inputs, strict=True)
        (output,) = session.run(
            None, {graph_input.name: x.cpu().numpy() for graph_input, x in pairs}
        )
        return torch.from_numpy(output).to(inputs[0].device)
