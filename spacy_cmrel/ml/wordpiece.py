"""From characters to an encoder's input ids, and from its output to one vector a character."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from ..layers.tensors import copy_to_device
from ..layers.types import EncoderOutput

WHITESPACE_PIECE = "[unused1]"
PAD_TO = 8  # few distinct shapes let torch's matrix library reuse its kernels and buffers


def get_padded_length(character_count: int, pad_to: int = PAD_TO) -> int:
    """Return the sequence length of a window, with [CLS], [SEP] and padding."""
    return -(-(character_count + 2) // pad_to) * pad_to


def get_max_length(position_embeddings: Tensor) -> int:
    """Return the longest window, in characters, that these position embeddings allow."""
    return len(position_embeddings) // PAD_TO * PAD_TO - 2


class CharPieceEncoder:
    """Maps each character to one word piece, by a lookup table."""

    def __init__(self, vocab: Mapping[str, int], pad_to: int = PAD_TO) -> None:
        self.pad_to = pad_to
        self.cls_id, self.sep_id, unknown_id = vocab["[CLS]"], vocab["[SEP]"], vocab["[UNK]"]
        self.initial_ids = np.full(0x110000, unknown_id, dtype=np.int32)
        for piece, piece_id in vocab.items():
            if len(piece) == 1:
                self.initial_ids[ord(piece)] = piece_id
        space_id = vocab.get(WHITESPACE_PIECE, unknown_id)
        self.initial_ids[[ord(" "), ord("\n")]] = space_id
        self.mask_id = vocab.get("[MASK]", unknown_id)
        self.special_ids = [self.cls_id, self.sep_id, unknown_id, space_id]
        self.is_alphanumeric = np.array([chr(code).isalnum() for code in range(128)])
        self.continuation_ids = np.array(
            [vocab.get(f"##{chr(code)}", self.initial_ids[code]) for code in range(128)]
        )

    def __call__(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return the padded ids with [CLS] and [SEP], and a mask of non-whitespace characters."""
        length = get_padded_length(max(map(len, texts)), self.pad_to)
        padded = "".join(f" {text}".ljust(length) for text in texts)
        codes = np.frombuffer(padded.encode("utf-32-le"), dtype="<u4").reshape(-1, length)
        ascii_codes = np.minimum(codes, 127)
        is_alphanumeric = self.is_alphanumeric[ascii_codes]
        is_continuation = is_alphanumeric & np.roll(is_alphanumeric, 1, axis=1)
        ids = np.where(is_continuation, self.continuation_ids[ascii_codes], self.initial_ids[codes])
        ids[:, 0] = self.cls_id
        ids[np.arange(len(texts)), [len(text) + 1 for text in texts]] = self.sep_id
        return ids.astype(np.int64), codes > ord(" ")

    def encode(
        self,
        texts: Sequence[str],
        network: Callable[[Tensor, Tensor], Tensor],
        position_embeddings: Tensor,
    ) -> EncoderOutput:
        """Return the encoding of normalized windows.

        network: maps ids and an additive attention mask to hidden states.
        """
        device = position_embeddings.device
        ids, boundary_mask = (copy_to_device(array, device) for array in self(texts))
        lengths = copy_to_device([len(text) for text in texts], device)[:, None]
        positions = torch.arange(ids.shape[1], device=device)
        hidden_states = network(ids, (positions >= lengths + 2)[:, None, None] * -1e4)
        # Rolling keeps the padded length: [CLS] moves to the last position, where it is masked.
        return EncoderOutput(
            texts,
            hidden_states.roll(-1, 1),
            positions < lengths,
            boundary_mask.roll(-1, 1),
            position_embeddings[: len(positions)].roll(-1, 0),
        )
