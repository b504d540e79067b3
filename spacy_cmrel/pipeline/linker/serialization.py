"""A ConceptModel as one NumPy .npz archive, which holds no pickle."""

import io
import json
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ...errors import InputError
from .model import ConceptModel, LearnedModels
from .name_index import NameIndex

FORMAT_VERSION = 1  # covers the features too, since the weights depend on their order
_CSR_PARTS = ("data", "indices", "indptr", "shape")


def _flatten(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    """Yield the arrays in value, named by their paths of field names."""
    if is_dataclass(value):
        for field in fields(value):
            yield from _flatten(getattr(value, field.name), f"{name}.{field.name}")
    elif isinstance(value, csr_array):
        yield from ((f"{name}.{part}", getattr(value, part)) for part in _CSR_PARTS)
    elif value is not None:
        yield name, value


def _restore(value_type: Any, name: str, arrays: Mapping[str, Any]) -> Any:
    if value_type is csr_array:
        *parts, shape = (arrays[f"{name}.{part}"] for part in _CSR_PARTS)
        return csr_array(tuple(parts), shape=tuple(shape))
    if isinstance(value_type, type) and is_dataclass(value_type):
        values = (_restore(f.type, f"{name}.{f.name}", arrays) for f in fields(value_type))
        return value_type(*values)
    return arrays[name]


def serialize_model(model: ConceptModel) -> bytes:
    """Return model as the bytes of an .npz file."""
    strings = {
        "version": FORMAT_VERSION,
        "codes": model.codes,
        "names": model.names,
        "exact_matches": model.exact_matches,
        "is_learned": model.learned is not None,
    }
    arrays = dict([*_flatten(model.index, "index"), *_flatten(model.learned, "learned")])
    arrays["strings"] = np.frombuffer(json.dumps(strings, ensure_ascii=False).encode(), np.uint8)
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def deserialize_model(data: bytes) -> ConceptModel:
    """Return the model that `serialize_model` wrote as data."""
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        strings = json.loads(arrays["strings"].tobytes())
        if strings["version"] > FORMAT_VERSION:
            raise InputError(
                f"The linker has format version {strings['version']}, and this spacy-cmrel reads "
                f"up to {FORMAT_VERSION}. Upgrade the package."
            )
        index = _restore(NameIndex, "index", arrays)
        learned = _restore(LearnedModels, "learned", arrays) if strings["is_learned"] else None
    return ConceptModel(
        strings["codes"], strings["names"], strings["exact_matches"], index, learned
    )
