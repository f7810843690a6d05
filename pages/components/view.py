"""What a page shows is decided by its address alone."""

from collections.abc import Mapping
from functools import cached_property
from urllib.parse import parse_qs, quote, urlencode

from dash import get_relative_path, set_props

from pathtracer_core.runs.run import Run
from pathtracer_core.workspace.current import workspace

#: Setting this store's data sends the browser to an address.
GO_TO = "go-to"


class View:
    """A run and a query string. It notes which keys are read, so a panel is redrawn only when those change."""

    def __init__(self, run_id: str | None, query: str = "") -> None:
        self.run_id = run_id
        self.query = query.removeprefix("?")
        self.used: set[str] = set()
        self._values = parse_qs(self.query, keep_blank_values=True)

    @cached_property
    def run(self) -> Run:
        return workspace().open(self.run_id or "")

    def all(self, key: str) -> list[str] | None:
        """The key's values; None if the address does not mention it, and [] if it is there but empty."""
        self.used.add(key)
        return [value for value in self._values[key] if value] if key in self._values else None

    def get(self, key: str) -> str | None:
        values = self.all(key)
        return None if values is None else next(iter(values), "")

    def unwatched(self) -> "View":
        """The same view, for reading keys whose change should not redraw the panel."""
        return View(self.run_id, self.query)

    def href(self, page: str, **query: str | list[str]) -> str:
        """The address of another page of this run."""
        return address(f"/runs/{quote(self.run_id or '')}/{page}", query)

    def onward(self, page: str, **query: str | list[str]) -> str:
        """The same, with all of this view's settings."""
        return self.href(page, **self._values | query)

    def changed(self, **query: str | list[str]) -> "View":
        return View(self.run_id, urlencode(self._values | query, doseq=True))


def address(path: str, query: Mapping[str, str | list[str]] | None = None) -> str:
    """An address within the dashboard, under the host's path prefix."""
    return get_relative_path(path) + (f"?{urlencode(query, doseq=True)}" if query else "")


def go_to(href: str | None = None) -> None:
    """From inside a callback: open an address, or with none, draw the current page afresh."""
    set_props(GO_TO, {"data": {"href": href}})


def redraw_panels() -> None:
    """From inside a callback that changed the run: fill every panel again, and leave the rest of the page."""
    set_props(GO_TO, {"data": {"panels": True}})
