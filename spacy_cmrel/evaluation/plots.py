"""The report's figures. Plotly reads tags in its labels, so users' names are escaped."""

from collections import Counter
from collections.abc import Sequence
from html import escape

import plotly.graph_objects as go

from ..scoring.counts import Counts

MAX_POINTS = 2000


def _render_figure(figure: go.Figure, height: int, **layout: object) -> str:
    margin = {"l": 10, "r": 10, "t": 30, "b": 10}
    figure.update_layout(template="plotly_white", height=height, margin=margin, **layout)
    figure.update_xaxes(automargin=True).update_yaxes(automargin=True)
    config = {"displayModeBar": False, "responsive": True}
    return figure.to_html(full_html=False, include_plotlyjs=False, config=config)


def plot_breakdown(rows: dict[str, dict[str, float]]) -> str:
    """Return the HTML of a bar chart of precision, recall and F1 for each entry of rows."""
    names = [f"{escape(name, quote=False)} ({row['gold']})" for name, row in rows.items()]
    bars = [
        go.Bar(name=title, y=names, x=[100 * row[key] for row in rows.values()], orientation="h")
        for key, title in (("p", "P"), ("r", "R"), ("f", "F1"))
    ]
    return _render_figure(
        go.Figure(bars),
        90 + 34 * len(rows),
        xaxis={"range": [0, 100], "hoverformat": ".2f"},
        yaxis={"type": "category", "autorange": "reversed"},
    )


def plot_pr_curve(curve: Sequence[tuple[float, Counts]], threshold: float | None) -> str:
    """Return the HTML of a precision-recall curve, with a marker at threshold."""

    def build_trace(points: Sequence[tuple[float, Counts]], **style: object) -> go.Scatter:
        scores = [counts.scores() for _, counts in points]
        return go.Scatter(
            x=[100 * row["r"] for row in scores],
            y=[100 * row["p"] for row in scores],
            text=[f"score {s:.3f}, F1 {100 * c.scores()['f']:.2f}" for s, c in points],
            **style,
        )

    sampled = curve[:: len(curve) // MAX_POINTS + 1]
    operating_point = [point for point in curve if threshold is None or point[0] >= threshold][-1:]
    traces = [
        build_trace(sampled, mode="lines", name="Every threshold"),
        build_trace(operating_point, mode="markers", marker_size=12, name="In use"),
    ]
    return _render_figure(
        go.Figure(traces),
        420,
        xaxis={"title": "Recall", "range": [0, 101]},
        yaxis={"title": "Precision", "range": [0, 101]},
    )


def plot_confusions(counts: Counter[tuple[str, str]]) -> str:
    """Return the HTML of a heat map of counts, whose keys are (gold, predicted) predicates."""
    gold, predicted = (sorted({pair[side] for pair in counts}) for side in (0, 1))
    heatmap = go.Heatmap(
        x=[escape(name, quote=False) for name in predicted],
        y=[escape(name, quote=False) for name in gold],
        z=[[counts[g, p] or None for p in predicted] for g in gold],
        zmin=0,
        texttemplate="%{z}",
        colorscale="Blues",
        showscale=False,
        hoverongaps=False,
    )
    return _render_figure(
        go.Figure(heatmap),
        180 + 26 * len(gold),
        xaxis={"title": "Predicted", "type": "category", "dtick": 1},
        yaxis={"title": "Gold", "type": "category", "dtick": 1},
    )
