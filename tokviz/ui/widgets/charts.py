"""Shows Plotly figures. Build them in tokviz/views, with `figures.new_figure` and `figures.plot_label`."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from tokviz.ui.session import state


class _Clicks(Counter[str]):
    """The number of clicks on each chart.

    The number is part of the chart's widget key. Each click thus makes a new widget, which has no selection.
    """


def chart(
    figure: go.Figure, *, key: str, alt: str, on_click: Callable[[dict[str, Any]], None] | None = None
) -> None:
    """Draw a figure in the app's theme. `alt` describes it, and `on_click` gets the clicked point."""
    clicks = state.get(_Clicks)
    widget = f"{key}-{clicks[key]}" if on_click else key

    def clicked() -> None:
        if on_click and (points := st.session_state[widget].selection.points):
            clicks[key] += 1
            on_click(points[0])

    if on_click:  # Streamlit sets this only in a second drawing, and a click before that one would be lost.
        figure.update_layout(clickmode="event+select")
    st.plotly_chart(
        figure,
        key=widget,
        alt=alt,
        config={"displayModeBar": False},
        on_select=clicked if on_click else "ignore",
        selection_mode="points",
    )
