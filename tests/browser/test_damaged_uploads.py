from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.serving import wait_for

pytestmark = pytest.mark.slow

FILES = Path(__file__).parents[1] / "cases/files"


def test_the_server_refuses_damaged_files_and_goes_on_answering(dashboard, server):
    dashboard.open("/new")
    for path in sorted(FILES.glob("damaged-h5ad/*.h5ad")):
        dashboard.upload("expression", path).settle()
        expect(dashboard.page.get_by_role("alert").filter(has_text=f"'{path.name}' is damaged")).to_be_visible()

    for reader in server.children("compute.isolation"):
        reader.kill()
    wait_for(lambda: not server.children("compute.isolation"), "the readers to end")
    dashboard.upload("gene_sets", FILES / "zip-with-two-kinds/sets.gmt")
    dashboard.upload("expression", FILES / "zip-with-two-kinds/samples.zip").settle()
    assert dashboard.facts("new-counts")["Samples"] == "8 of 8"
    assert not server.logged_a_fault
