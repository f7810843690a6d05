"""The pages. A module of this package that has a `PAGE` is one."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

import pages
from pages.components.view import View

#: The questions that group a run's tabs, with what each page does for its own. Any other page is a tab by itself.
QUESTIONS = {
    "Which pathways?": {
        "pathways": "All of them in one table, best first",
        "groups": "Those that differ between any groups",
        "map": "Hundreds of results as a few themes",
    },
    "How do they change?": {
        "pathway": "One pathway's samples, scores and genes",
        "loops": "The curves that bend back",
    },
    "Which samples?": {
        "heatmap": "Clusters of samples and of pathways",
        "samples": "One sample's pathways; score new samples",
    },
    "Do they predict?": {
        "survival": "Kaplan-Meier curves and Cox models",
        "outcomes": "Every pathway against any outcome",
        "validate": "The same scores in other cohorts",
    },
}


@dataclass(frozen=True)
class Page:
    #: The last part of its address.
    slug: str
    title: str
    layout: Callable[[View], Any]
    #: Its place among the links.
    order: int
    #: Whether it lies under /runs/<id>/ rather than at the top.
    of_run: bool = True

    @property
    def question(self) -> str | None:
        return next((question for question, slugs in QUESTIONS.items() if self.slug in slugs), None)


@cache
def all_pages() -> list[Page]:
    modules = (import_module(found.name) for found in pkgutil.walk_packages(pages.__path__, "pages."))
    return sorted((module.PAGE for module in modules if hasattr(module, "PAGE")), key=lambda page: page.order)


def tab_groups() -> list[list[Page]]:
    """A run's pages, with those of one question together."""
    groups: dict[str, list[Page]] = {}
    for page in all_pages():
        if page.of_run:
            groups.setdefault(page.question or page.slug, []).append(page)
    return list(groups.values())


def find_page(slug: str, *, of_run: bool) -> Page | None:
    return next((page for page in all_pages() if (page.slug, page.of_run) == (slug, of_run)), None)
