"""A lab's server as docs/hosting.md sets it up: behind nginx, with TLS and a path prefix."""

import io
import json
import re
import ssl
from urllib.request import Request, urlopen

import pandas as pd
from playwright.sync_api import expect

from tests.browser.dashboard import Dashboard
from tests.browser.test_new_run import finished, start_button
from tests.hosting.nginx import behind_nginx
from tests.serving import BEARER, TOKEN, serving


def test_from_login_to_logout_behind_nginx(browser, simulated, files, tmp_path):
    # Past nginx's limit for one request, so that it gets through only in slices.
    large = tmp_path / "expression.tsv"
    simulated.expression.assign(description="a gene " * (12 * 2**20 // 7 // len(simulated.expression))).pipe(
        lambda table: table[["description", *simulated.expression]].to_csv(large, sep="\t")
    )
    assert large.stat().st_size > 11 * 2**20
    with (
        serving(tmp_path / "data", {"PATHTRACER_PATH_PREFIX": "/pathtracer"}) as server,
        behind_nginx(server, tmp_path / "nginx") as url,
    ):
        tab = Dashboard(browser, url, token=None, ignore_https_errors=True)
        page = tab.page
        page.goto(f"{url}/new?run_name=Proxied")
        page.get_by_label("Token").fill(TOKEN)
        assert tab.press("Log in").page.url.startswith(f"{url}/new?run_name=Proxied")
        (cookie,) = page.context.cookies()
        assert (cookie["secure"], cookie["httpOnly"], cookie["path"]) == (True, True, "/pathtracer")

        tab.upload("gene_sets", files["gene-sets"]).upload("phenotype", files["phenotype"]).upload("expression", large)
        assert server.workspace.uploads.uploaded("expression")[0].path.read_bytes() == large.read_bytes()
        start_button(tab.settle()).click()
        run = finished(tab, server)
        run_id = page.locator("main").get_attribute("data-run")
        page.locator(".ag-row").first.click()
        tab.plot("curve").wait_for()
        scores = page.request.get(f"{url}/runs/{run_id}/download/scores.tsv").body()
        assert pd.read_csv(io.BytesIO(scores), sep="\t", index_col=0).shape == run.scores.shape == (18, 120)

        trusting = ssl.create_default_context(cafile=tmp_path / "nginx" / "certificate.pem")
        with urlopen(Request(f"{url}/api/runs", headers=BEARER), context=trusting) as answer:
            assert [listed["name"] for listed in json.load(answer)["runs"]] == ["Proxied"]

        tab.settle().open("/").page.get_by_role("button", name="Log out").click()
        expect(page.get_by_label("Token")).to_be_visible()
        assert (tab.faults, server.logged_a_fault) == ([], False), server.log
        page.context.add_cookies([cookie])
        assert page.request.get(f"{url}/api/runs").status == 401
        page.context.close()
    requests = (tmp_path / "nginx" / "access.log").read_text()
    assert all(path.startswith("/pathtracer/") for path in re.findall(r'"[A-Z]+ (\S+)', requests))
    assert TOKEN not in requests
