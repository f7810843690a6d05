"""The Validate page's panels and buttons, called as the server calls them."""

import zipfile
from pathlib import Path
from urllib.parse import urlencode

import pytest

import pathtracer_core as core
from callbacks.components.panels import PANELS
from pages.components.view import View
from pathtracer_core.runs.cohorts.attached import attached_cohorts
from pathtracer_core.worker.tasks import carry_out
from tests.browser.crawl import visit

pytestmark = pytest.mark.slow
