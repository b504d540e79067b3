"""From Docs to a networkx graph or a page in Jupyter."""

from collections.abc import Mapping
from typing import Any

from ..errors import require_extra
from ..tokens.records import Docs, iter_records


def to_networkx(
    docs: Docs, *, aliases: Mapping[str, str] | None = None, evidence: bool = False
) -> Any:
    """Return a MultiDiGraph whose nodes are (label, name), and whose edges' keys are their types.

    A node has the attributes label, name, aliases and code.

    docs: a Doc, or an iterable of Docs or of (Doc, id) pairs.
    aliases: from a synonym to the name of its node.
    evidence: whether to put each edge's best sentence on it.
    """
    from .store import GraphStore

    with require_extra("graph"):
        import networkx
    network = networkx.MultiDiGraph()
    with GraphStore(aliases, evidence=evidence) as graph:
        graph.add(iter_records(docs))
        nodes = {}
        for node in graph.nodes():
            key = node.label, node.name
            if key in network:  # one name of two concepts
                key = node.label, f"{node.name} ({node.code or node.id})"
            nodes[node.id] = key
            network.add_node(
                key, label=node.label, name=node.name, aliases=list(node.aliases), code=node.code
            )
        for edge in graph.edges():
            network.add_edge(
                nodes[edge.subject],
                nodes[edge.object],
                edge.type,
                predicate=edge.predicate,
                assertion=edge.assertion,
                count=edge.mentions,
                score=edge.score,
                sources=list(graph.sources(edge)),
                **({"evidence": edge.evidence} if evidence else {}),
            )
    return network


def display(docs: Docs, *, aliases: Mapping[str, str] | None = None, height: int = 600) -> Any:
    """Return the viewer as an object that Jupyter shows.

    docs, aliases: as in `to_networkx`.
    height: in pixels.
    """
    from .viewer import Page, render

    return Page(render(iter_records(docs), aliases), height)
