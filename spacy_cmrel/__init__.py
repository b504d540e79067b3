"""Entities and (subject, predicate, object) triplets from Chinese medical text.

Importing spaCy takes seconds, so this module does not. Its functions are imported on first use,
and the Doc extensions are registered as soon as spaCy is imported, whether before or after it.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .about import __version__ as __version__
from .annotations.triplet import Concept, Entity, Triplet

__all__ = [
    "Concept",
    "Entity",
    "Triplet",
    "display",
    "get_entities",
    "get_triplets",
    "to_dataframe",
    "to_dict",
    "to_networkx",
]
_MODULE_BY_FUNCTION = {
    "display": ".graph.export",
    "get_entities": ".tokens.extensions",
    "get_triplets": ".tokens.extensions",
    "to_dataframe": ".formats.dataframe",
    "to_dict": ".tokens.extensions",
    "to_networkx": ".graph.export",
}

if TYPE_CHECKING:
    from .formats.dataframe import to_dataframe
    from .graph.export import display, to_networkx
    from .tokens.extensions import get_entities, get_triplets, to_dict
else:  # a type checker that saw __getattr__ would accept any misspelled attribute

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_BY_FUNCTION:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULE_BY_FUNCTION[name], __name__), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


def _register_extensions() -> None:
    import_module(".tokens", __name__)


class _SpacyImportHook:
    """A meta path finder that registers the extensions after spaCy's own module has executed."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name == "spacy" else None
        if spec and spec.loader:
            execute_spacy = spec.loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                execute_spacy(module)
                _register_extensions()

            spec.loader.exec_module = execute_and_register  # type: ignore[method-assign]
        return spec


if "spacy" in sys.modules:
    _register_extensions()
else:
    sys.meta_path.insert(0, _SpacyImportHook())
