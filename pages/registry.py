"""The pages. A module of this package that has a `PAGE` is one."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

import pages
from pages.components.view import View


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


@cache
def all_pages() -> list[Page]:
    modules = (import_module(found.name) for found in pkgutil.walk_packages(pages.__path__, "pages."))
    return sorted((module.PAGE for module in modules if hasattr(module, "PAGE")), key=lambda page: page.order)


def find_page(slug: str, *, of_run: bool) -> Page | None:
    return next((page for page in all_pages() if (page.slug, page.of_run) == (slug, of_run)), None)
