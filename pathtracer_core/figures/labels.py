"""Names that stand side by side in a figure, cut to fit but never to the same text."""

import textwrap
from collections import Counter
from collections.abc import Iterable

from pathtracer_core.figures.theme import plain


def told_apart(names: Iterable[object], width: int, lines: int = 1) -> dict[str, str]:
    """Each name's label as plain text. A cut spares the words in which a name parts from the one most like it."""
    rooms = dict.fromkeys(map(str, names), width * lines)
    forks = {name: max((_fork(name, other) for other in rooms if other != name), default=0) for name in rooms}
    while True:
        texts = {name: _cut(name, forks[name], room) for name, room in rooms.items()}
        counts = Counter(texts.values())
        alike = [name for name, text in texts.items() if counts[text] > 1 and text != name]
        if not alike:
            return {name: _on_lines(text, width, lines) for name, text in texts.items()}
        rooms |= {name: rooms[name] + 2 for name in alike}


def _fork(name: str, other: str) -> int:
    return next((at for at, (a, b) in enumerate(zip(name, other, strict=False)) if a != b), min(len(name), len(other)))


def _cut(name: str, fork: int, room: int) -> str:
    if len(name) <= room:
        return name
    start = max(name.rfind(" ", 0, fork) + 1, fork - room // 3)
    if fork < room // 2:  # The beginning tells it from the others, and an end often qualifies it.
        start = len(name) - room // 4
    end = name[start:] if len(name) - start < room else f"{name[start : start + 2 * room // 3]}…"
    return f"{name[: max(room - len(end) - 1, 0)]}…{end}"


def _on_lines(text: str, width: int, lines: int) -> str:
    text = text.replace("…", "… ") if lines > 1 else text  # a line may end at a cut
    while len(wrapped := textwrap.wrap(text, width)) > lines:
        width += 1
    return "<br>".join(map(plain, wrapped))
