"""Tuning glibc's allocator for training, where every batch has a new shape."""

import ctypes
import platform

STEPS_BETWEEN_TRIMS = 20
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_DISABLED = -1


class MallocTuner:
    """Disables glibc's automatic heap trimming, which causes page faults on each batch."""

    def __init__(self) -> None:
        self.libc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
        if self.libc:
            self.libc.mallopt(_M_TRIM_THRESHOLD, _DISABLED)
            self.libc.mallopt(_M_MMAP_THRESHOLD, 1 << 28)

    def trim_if_due(self, step: int) -> None:
        """Call malloc_trim every STEPS_BETWEEN_TRIMS steps, to limit fragmentation."""
        if self.libc and step % STEPS_BETWEEN_TRIMS == 0:
            self.libc.malloc_trim(0)
