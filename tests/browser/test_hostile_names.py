"""Names that hold markup, formulas, quotes and ../ stay text wherever the dashboard shows or saves them."""

import csv
import io
import re
import zipfile
from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest

import pathtracer_core as core
from tests.browser.crawl import panel_names
from tests.browser.dashboard import Dashboard
from tests.browser.test_new_run import finished, start_button
from tests.browser.test_run_list import ENVIRONMENT, logged_in
from tests.serving import serving

#: Short, so that it is still whole in a shortened label. Plotly would draw <s> as a line through the text.
MARK = "<s>%{x}"
TAIL = "<img src=x onerror=alert()></script><b><a href='//x'>$x$ \"q\" &lt; ../.."

#: What has become an element or a style, and labels that show an escape or have lost part of the mark uncut.
_MISREAD = """() => [
    ...[...document.querySelectorAll('s, img[src=x], [onerror], a[*|href="//x"], [style*=line-through]')]
        .map(element => element.outerHTML),
    ...[...document.querySelectorAll('svg text, h1, h2, p, td, dd, dt, .ag-cell')].map(element => element.textContent)
        .filter(text => /&lt;s|&#123|&amp;|<s>[^%… ]|(?<!<s>|… ?s?>?)%\\{x/.test(text)),
]"""
#: The label of the first point of every trace that has one.
_HOVER = """plot => plot._fullData.flatMap((trace, curveNumber) => {
    if (['skip', 'none'].includes(trace.hoverinfo)) return [];
    // A label in 3D needs the pointer, so its source is checked instead.
    if (plot._fullLayout.scene) return [trace.hovertext, trace.text, trace.name].flat().filter(text => /<s>/.test(text))
        .map(text => `line-through ${text}`);
    Plotly.Fx.unhover(plot); // or Plotly would put off a hover that follows another
    Plotly.Fx.hover(plot, [{curveNumber, pointNumber: 0}], (trace.xaxis ?? '') + (trace.yaxis ?? '') || 'polar');
    return [...plot.querySelectorAll('.hovertext')].map(label => label.outerHTML);
})"""
_SHEET = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"


def hostile(name):
    return f"={MARK}{name}+SUM(A1){TAIL}"


TISSUE, SEX, AGE, TIME, EVENT = map(hostile, ["tissue", "sex", "age", "os_months", "os_event"])
RUN_NAME = "../" + hostile("run")


@pytest.fixture(scope="module")
def hostile_files(tmp_path_factory):
    """A cohort in which every name is hostile, as files to drop on the form."""
    cohort = core.simulate_cohort(60, 6, seed=1)
    traits = cohort.phenotype.rename(index=hostile)
    for column in ("patient", "tissue", "subtype", "sex"):
        traits[column] = traits[column].map(hostile, na_action="ignore")
    lines = [map(hostile, [name, found.description, *found.genes]) for name, found in cohort.gene_sets.items()]
    texts = {
        "expression": cohort.expression.rename(index=hostile, columns=hostile).to_csv(sep="\t"),
        "phenotype": traits.rename(columns=hostile).to_csv(sep="\t"),
        "gene_sets": "".join("\t".join(line) + "\n" for line in lines),
    }
    names = {
        role: f"../{MARK}<img src=x onerror=alert(1)>{role}.{'gmt' if 'sets' in role else 'tsv'}" for role in texts
    }
    return {role: {"name": names[role], "mimeType": "text/plain", "buffer": texts[role].encode()} for role in texts}


def check_page(page):
    """The page shows a hostile name, and has read none of it as markup."""
    assert page.evaluate(_MISREAD) == [], page.url
    assert MARK in page.locator("body").text_content(), page.url


def check_hover(tab):
    """How many labels held a hostile name."""
    labels = [label for plot in tab.page.locator(".js-plotly-plot:visible").all() for label in plot.evaluate(_HOVER)]
    shown = [re.sub(r'data-unformatted="[^"]*"', "", label) for label in labels]
    assert [label for label in shown if re.search(r"line-through|<a |&amp;lt;s|&lt;s&gt;[^%… ]", label)] == []
    return sum("&lt;s&gt;%{x}" in label for label in shown)


def is_formula(cell):
    return bool(re.match(r"\s*[=+\-@]", cell)) and not re.fullmatch(r"[+-]?([\d.]+(e[+-]?\d+)?|inf)", cell)


def check_tables(tab, run_id, query):
    """Which panels gave a table that holds a hostile name."""
    holding = set()
    for name in panel_names():
        address = f"{tab.url}/runs/{run_id}/download/{name}.{{}}?{urlencode(query, doseq=True)}"
        answer = tab.page.request.get(address.format("tsv"))
        assert answer.status in (200, 400), name
        if answer.ok:
            assert re.fullmatch(r"attachment; filename=[\w.-]+", answer.headers["content-disposition"])
            cells = [cell for row in csv.reader(io.StringIO(answer.text()), delimiter="\t") for cell in row]
            assert list(filter(is_formula, cells)) == [], name
            book = zipfile.ZipFile(io.BytesIO(tab.page.request.get(address.format("xlsx")).body()))
            sheet = ElementTree.fromstring(book.read("xl/worksheets/sheet1.xml"))
            assert [*sheet.iter(f"{_SHEET}f"), *sheet.iter(f"{_SHEET}hyperlink")] == [], name
            texts = ElementTree.fromstring(book.read("xl/sharedStrings.xml")).itertext()
            named = {text for text in texts if MARK in text}
            assert {cell.removeprefix("'") for cell in cells if MARK in cell} == named, name
            holding |= {name} if named else set()
    return holding


def test_hostile_names_stay_text_behind_a_prefix_and_a_token(browser, hostile_files, tmp_path):
    with serving(tmp_path / "data", ENVIRONMENT) as server:
        reference = f"{TISSUE}={hostile('normal')}"
        choices = {"reference": reference, "time": TIME, "event": EVENT, "run_name": RUN_NAME}
        tab = logged_in(browser, server, f"/new?{urlencode(choices)}")
        page = tab.page
        page.on("dialog", lambda dialog: tab.faults.append("a script ran"))
        for role, file in hostile_files.items():
            tab.upload(role, file)
        check_page(tab.settle().page)
        assert check_hover(tab)
        form = tab.query
        start_button(tab).click()
        run = finished(tab, server)
        run_id = page.locator("main").get_attribute("data-run")
        assert (run.settings.reference, server.workspace.entry(run_id).name) == (reference, RUN_NAME)
        assert all(MARK in name for name in [*run.samples, *run.pathways.index, *run.phenotype, *run.loadings["gene"]])
        other = core.aespca(run.cohort.expression, run.cohort.gene_sets, run.phenotype, survival=run.settings.survival)
        core.save_run(other, server.data_dir / "runs" / "other")

        query = {
            "sample": run.samples[0],
            "within": SEX,
            "covariates": [SEX, AGE],
            "interaction": SEX,
            "survival": "true",
            "first": run_id,
            "second": "other",
        }
        visits = [(f"/runs/{run_id}/{slug}", {}) for slug in ("pathways", "pathway", "loops", "heatmap", "details")]
        visits += [
            (f"/runs/{run_id}/loops", {"part": "arms", "selected": "zz"}),
            (f"/runs/{run_id}/loops", {"part": "scores", "trait": f"column:{AGE}"}),
            (f"/runs/{run_id}/survival", {"by": f"column:{hostile('subtype')}"}),
            (f"/runs/{run_id}/outcomes", {}),
            (f"/runs/{run_id}/groups", {"group": hostile("subtype")}),
            (f"/runs/{run_id}/map", {}),
            ("/runs/other/pathway", {"colour": "gene"}),
            ("/runs/other/samples", {}),
            ("/compare", {}),
            ("/", {}),
            (f"/runs/{run_id}/samples", {"new": form["expression"]}),
        ]
        hovered = 0
        for path, extra in visits:
            page.evaluate("href => pathtracer.open(href)", f"{tab.url}{path}?{urlencode(query | extra, doseq=True)}")
            check_page(tab.settle().page)
            hovered += check_hover(tab)
            links = page.locator("a[href^='/']").evaluate_all("links => links.map(link => link.pathname)")
            assert all(link.startswith("/lab/") for link in links), path
        assert hovered

        drawing = ElementTree.fromstring(tab.download("sample-place", "svg"))
        assert any(MARK in text for text in drawing.itertext())
        with page.expect_popup() as opened:
            page.get_by_role("link", name="Printable profile").click()
        opened.value.locator(".annotation").first.wait_for()
        check_page(opened.value)

        with page.expect_download() as started:
            page.get_by_role("button", name="Report").click()
        started.value.save_as(tmp_path / "report.html")
        report = Dashboard(browser, "file://")
        report.page.goto((tmp_path / "report.html").as_uri())
        report.page.locator(".ytick").first.wait_for()
        check_page(report.page)
        assert report.page.locator("h1").text_content() == RUN_NAME

        assert len(check_tables(tab, run_id, form | query) | check_tables(tab, "other", query)) > 30

        archive = page.request.get(f"{tab.url}/api/runs/{run_id}/archive")
        assert re.fullmatch(r"attachment; filename=\w[\w.-]+", archive.headers["content-disposition"])
        members = zipfile.ZipFile(io.BytesIO(archive.body())).namelist()
        stored = [str(path.relative_to(server.data_dir)) for path in server.data_dir.rglob("*")]
        assert [path for path in members + stored if re.search(r"""[<>"%=\\]|\.\.|^/""", path)] == []
        assert len(list(server.data_dir.glob("uploads/*/file/*onerror*"))) == len(hostile_files)
        assert {path.name for path in tmp_path.iterdir()} == {"data", "report.html"}
        assert (tab.faults, report.faults, server.logged_a_fault) == ([], [], False), server.log
        for closing in (tab, report):
            closing.page.context.close()
