"""Reads the messages that Streamlit sends to a browser: the page as text, and its widgets.

A widget's id depends on the script's path and on the widget's arguments. So a run stores a widget
by a name, which outlasts a move of the project and most edits.
"""

from __future__ import annotations

from collections import Counter
from typing import Any

from playhead.runtime.hooking import find

_TEXTS = ("label", "body", "code_text", "default", "value", "delta")
_PROSE = ("markdown", "heading", "text", "code", "json", "html")
_UNSEEN = ("empty", "spinner", "skeleton", "progress")
_MOST_ROWS = 200


class Widgets:
    """The widgets and fragments that one browser session has been shown."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}  # By id.
        self.ids: dict[str, str] = {}  # By name.
        self._namesakes = Counter[str]()
        self.passwords: dict[str, str] = {}  # Their labels, by id.
        self.fragments: list[str] = []

    def see(self, kind: str, element: Any) -> None:
        """Name a widget by its kind and its label or key, and number any namesakes."""
        if element.id in self.names:
            return
        key = element.id.split("-", 2)[-1]
        label = getattr(element, "label", "") or (key if key != "None" else "")
        name = f"{kind} {label}".strip()
        self._namesakes[name] += 1
        if self._namesakes[name] > 1:
            name = f"{name} #{self._namesakes[name]}"
        self.names[element.id], self.ids[name] = name, element.id
        if _is_password(kind, element):
            self.passwords[element.id] = label

    def id_of(self, name: str) -> str:
        """Return a widget's id. One that was edited while the app ran has had several numbers."""
        bare = name.rpartition(" #")[0]
        count = self._namesakes[bare]
        return self.ids.get(name) or self.ids.get(bare if count == 1 else f"{bare} #{count}", name)


def _is_password(kind: str, element: Any) -> bool:
    return kind == "text_input" and element.type == element.PASSWORD


class Page:
    """What one rerun has drawn, by each element's place."""

    def __init__(self, widgets: Widgets) -> None:
        self._widgets = widgets
        self._drawn: dict[tuple[int, ...], Any] = {}

    def draw(self, message: Any, *, is_shown: bool) -> None:
        """Take in one message. An element that is not shown is left out of the text."""
        delta, place = message.delta, tuple(message.metadata.delta_path)
        if delta.fragment_id and delta.fragment_id not in self._widgets.fragments:
            self._widgets.fragments.append(delta.fragment_id)
        if delta.WhichOneof("type") not in ("new_element", "add_block"):
            return
        if kind := delta.new_element.WhichOneof("type"):
            element = getattr(delta.new_element, kind)
            if getattr(element, "id", ""):
                self._widgets.see(kind, element)
        if not is_shown:
            return
        if kind and place in self._drawn and self._drawn[place].HasField("add_block"):
            self._drawn = {p: d for p, d in self._drawn.items() if p[: len(place)] != place}
        self._drawn[place] = delta

    def text(self) -> str:
        """Return the page from top to bottom, with the sidebar last."""
        lines, speaker = [], ""
        for _, delta in sorted(self._drawn.items()):
            if delta.add_block.HasField("chat_message"):
                speaker = f"{delta.add_block.chat_message.name}: "
            elif (kind := delta.new_element.WhichOneof("type")) and kind not in _UNSEEN:
                lines.append(speaker + _as_text(kind, getattr(delta.new_element, kind)))
                speaker = ""
        return "\n".join(lines)


def _as_text(kind: str, element: Any) -> str:
    names: tuple[str, ...] = ("label",) if _is_password(kind, element) else _TEXTS
    names = ("type", "message") if kind == "exception" else names
    texts = [text for name in names if isinstance(text := getattr(element, name, 0), str) and text]
    if kind in _PROSE:
        return " ".join(texts)
    data = getattr(getattr(element, "arrow_data", element), "data", None)
    if ("frame" in kind or "table" in kind) and isinstance(data, bytes) and data:
        frame = find("streamlit.dataframe_util:convert_arrow_bytes_to_pandas_df")(data)
        return f"[{kind}]\n{frame.head(_MOST_ROWS).to_csv(index=False).strip()}"
    return " ".join((f"[{kind}]", *texts))
