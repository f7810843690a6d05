"""Outcomes as clinical tables really hold them: through the command, the form, and the Survival and Outcomes pages."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from flask import Flask
from lifelines import CoxPHFitter
from playwright.sync_api import expect

import pathtracer_core as core
from pages.components.view import View
from pages.new import form
from pathtracer_core.cli import main
from pathtracer_core.workspace.deferred import when_ready
from tests.browser.dashboard import chromium
from tests.browser.test_new_run import finished, start_button, stored
from tests.serving import serving
from tests.test_command_line import flags, read

pytestmark = pytest.mark.slow

FILES = Path(__file__).with_name("files")
SETS = FILES / "label-nat/sets.gmt"
GENES = read(FILES / "label-nat/x.tsv").index

#: Sixty made-up patients, of whom each table below tells in its own way.
_RANDOM = np.random.default_rng(0)
TRUTH = pd.DataFrame(
    {
        "days": _RANDOM.integers(40, 3000, 60),
        "fate": _RANDOM.choice(["alive", "disease", "other"], 60, p=[0.5, 0.3, 0.2]),
    },
    pd.Index([f"TCGA-AB-{1000 + at}" for at in range(60)], name="patient"),
).assign(stain=_RANDOM.integers(3, size=60))
DAYS, DEAD, OF_DISEASE = TRUTH["days"], TRUTH["fate"] != "alive", TRUTH["fate"] == "disease"
TUMOURS = [f"{patient}-01A" for patient in TRUTH.index]


def said(mask, yes, no):
    return mask.map({True: yes, False: no})


def fates(alive, disease, other):
    return TRUTH["fate"].map({"alive": alive, "disease": disease, "other": other})


def tissues(heading, tumour, normal):
    """Rows for 54 tumours, and for the normal tissue of six further patients."""
    return {heading: [tumour] * 54 + [normal] * 6, "os_days": DAYS, "os_event": DEAD.astype(int)}


@dataclass(frozen=True)
class Case:
    #: The table's file and its columns, which are None for a case that has a folder in `FILES`.
    file: str
    columns: dict | None
    options: dict
    #: For each patient in the model, whether they had the event; or just the counts of patients and events.
    events: pd.Series | tuple[int, int]
    #: The matrix's samples, if they are not the table's IDs.
    samples: list | None = None
    references: tuple[str, int] | None = None

    @property
    def counts(self):
        return self.events if isinstance(self.events, tuple) else (len(self.events), int(self.events.sum()))


OS = {"survival": "os_days,os_event"}
CASES = {
    "days-to-death": Case("clinical.tsv", None, {"survival": "days_to_death,vital_status"}, (90, 41)),
    "last contact, which for the dead is too early": Case(
        "follow-up.csv",
        {
            "demographic.vital_status": said(DEAD, "Dead", "Alive"),
            "demographic.year_of_death": said(DEAD, 2019, None),
            "demographic.days_to_death": DAYS.where(DEAD),
            "diagnoses.days_to_last_follow_up": (DAYS - 30 * DEAD).mask(DEAD & (DAYS % 2 == 0)),
        },
        {"survival": "demographic.days_to_death,demographic.vital_status"},
        DEAD,
    ),
    "relapses in days, visits in weeks, gaps as 0": Case(
        "relapses.xlsx",
        {
            "Relapse": said(OF_DISEASE, "yes", "no"),
            "Days to relapse": DAYS * OF_DISEASE,
            "Last visit (weeks)": ((DAYS + 100 * OF_DISEASE) / 7).mask(DEAD),
            "Days to death": (DAYS + 200 * OF_DISEASE).where(DEAD),
        },
        {"survival": "Days to relapse,Relapse"},
        OF_DISEASE,
    ),
    "one-means-alive": Case("clinical.tsv", None, {"survival": "overall_survival_months,overall_survival"}, (60, 38)),
    "two means alive": Case(
        "registry.csv",
        {"Vital status": said(DEAD, "deceased", "alive").mask(DAYS < 300), "futime": DAYS, "status": 2 - DEAD},
        {"survival": "futime,status"},
        DEAD,
    ),
    "a censoring flag beside dates of death": Case(
        "trial.xlsx",
        {"OS.time": DAYS, "CNSR_OS": 1 - DEAD, "Date of death": said(DEAD, "2021-03-04", None)},
        {"survival": "OS.time,CNSR_OS"},
        DEAD,
    ),
    "other-cause": Case("clinical.tsv", None, {"survival": "dss_months,dss_status"}, (60, 26)),
    "causes as initials": Case(
        "sarcoma.csv",
        {"Outcome": fates("NED", "DOD", "DOC"), "Disease-specific survival (days)": DAYS},
        {"survival": "Disease-specific survival (days),Outcome"},
        OF_DISEASE,
    ),
    "the cause in a column of its own": Case(
        "causes.xlsx",
        {"Cause of death": fates(None, "Breast cancer", "Other"), "BCSS_days": DAYS, "dead": DEAD.astype(int)},
        {"survival": "BCSS_days,dead"},
        OF_DISEASE,
    ),
    "minus-as-missing": Case("clinical.tsv", None, {"outcome": "ER"}, (90, 54)),
    "a long dash beside grades": Case(
        "stains.csv",
        {"HER2 score": TRUTH["stain"].map({0: "–", 1: "1+", 2: "3+"}), "os_days": DAYS, "os_event": DEAD},
        {**OS, "covariate": "HER2 score"},
        DEAD,
    ),
    "a dash beside a lone label": Case(
        "mutations.xlsx", {"KRAS": said(TRUTH["stain"] > 0, "G12D", "-")}, {"outcome": "KRAS"}, TRUTH["stain"] > 0
    ),
    "tcga-patient-rows": Case(
        "clinical.tsv", None, {"survival": "OS_MONTHS,OS_STATUS"}, (30, 9), references=("sample_type=normal", 8)
    ),
    "aliquots as R spells them": Case(
        "patients.csv",
        {"os_days": DAYS, "os_event": said(DEAD, "1:DECEASED", "0:LIVING")},
        OS,
        DEAD[:55],
        [f"{name.replace('-', '.')}.11R.A41B.07" for name in (*TUMOURS[:55], *(TRUTH.index[52:] + "-11A"))],
        ("sample_type=normal", 8),
    ),
    "a patient's sample type, which is not the normal's": Case(
        "export.xlsx",
        {"Sample Type": "Primary", "os_days": DAYS, "os_event": DEAD.astype(int)},
        OS,
        DEAD[:56],
        [*TUMOURS[:56], *(TRUTH.index[54:] + "-11B")],
        ("barcode_sample_type=normal", 6),
    ),
    "label-nat": Case("p.tsv", None, {"outcome": "Type"}, (24, 18), references=("Type=NAT", 6)),
    "nat in lower case": Case("tissue.csv", tissues("tissue", "tumor", "nat"), OS, DEAD[:54], None, ("tissue=nat", 6)),
    "NAT under any heading": Case(
        "cases.xlsx", tissues("Pathology", "Tumor", "NAT"), OS, DEAD[:54], None, ("Pathology=NAT", 6)
    ),
}
FOLDERS = [name for name, case in CASES.items() if case.columns is None]


def write(name, folder):
    """The case's matrix and table. Where only scores are given, the matrix is noise."""
    case = CASES[name]
    table, matrix = folder / case.file, folder / "x.tsv"
    if case.columns is None:
        shutil.copytree(FILES / name, folder, dirs_exist_ok=True)
        samples = read(table).index
    else:
        frame, samples = pd.DataFrame(case.columns, TRUTH.index), case.samples or TRUTH.index
        frame.to_excel(table) if table.suffix == ".xlsx" else frame.to_csv(table)
    if not matrix.exists():
        values = np.random.default_rng(1).normal(8, 1, (len(GENES), len(samples))).round(2)
        pd.DataFrame(values, GENES, list(samples)).to_csv(matrix, sep="\t")
    return {"expression": matrix, "phenotype": table, "gene_sets": SETS}


def by_command(name, folder):
    case, files = CASES[name], {role.replace("_", "-"): path for role, path in write(name, folder).items()}
    reference = {"reference": case.references[0]} if case.references else {}
    assert main(["run", *flags({**files, **case.options, **reference, "method": "aespca", "out": folder / "run"})]) == 0
    return core.load_run(folder / "run")


@pytest.mark.parametrize("name", CASES)
def test_the_command_counts_the_right_patients_and_events(name, tmp_path):
    case, run = CASES[name], by_command(name, tmp_path)
    assert tuple(run.pathways.loc["A", ["n", "events"]]) == case.counts
    assert case.references is None or run.references.sum() == case.references[1]
    if case.columns and "survival" in case.options:
        score = run.scores.loc["A"].to_numpy(float)[: len(case.events)]
        clean = pd.DataFrame({"days": DAYS, "event": case.events}).dropna().assign(score=score / score.std(ddof=1))
        if "covariate" in case.options:
            clean = clean.join(pd.get_dummies(TRUTH["stain"], prefix="stain", drop_first=True))
        expected = CoxPHFitter().fit(clean.astype(float), "days", "event").params_["score"]
        assert run.pathways.at["A", "coef"] == pytest.approx(expected, abs=1e-3)  # lifelines' stopping rule


@pytest.mark.parametrize(
    ("name", "options", "coef"),
    [
        ("days-to-death", {"survival": "days_to_death,vital_status"}, 0.780),
        ("days-to-death", {"survival": "days_to_last_follow_up,vital_status"}, 0.780),
        ("minus-as-missing", {"survival": "days,event", "covariate": "IHC"}, 0.789),
    ],
)
def test_associate_gives_the_known_coefficient(name, options, coef, tmp_path):
    files = {"scores": FILES / name / "scores.tsv", "phenotype": FILES / name / "clinical.tsv"}
    assert main(["associate", *flags({**files, **options, "out": tmp_path})]) == 0
    assert read(tmp_path / "pathways.tsv").loc["P1", ["n", "events", "coef"]].tolist() == pytest.approx(
        [90, 41, coef], abs=5e-4
    )


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


def counted(case):
    return "{1} {kind} in {0} samples".format(*case.counts, kind="events" if "survival" in case.options else "cases")


def form_query(name, folder, server):
    """The case's files and outcome. Its survival columns and its reference group are left for the form to propose."""
    case = CASES[name]
    chosen = {"method": "aespca", "outcome": case.options.get("outcome", "")}
    if name in ("causes as initials", "the cause in a column of its own"):  # No pair of their names is an endpoint's.
        chosen |= dict(zip(("time", "event"), case.options["survival"].split(","), strict=True))
    return f"{stored(server, **write(name, folder))}&{urlencode(chosen)}"


@pytest.mark.parametrize("name", [name for name in CASES if name not in FOLDERS])
def test_the_form_proposes_the_endpoint_and_the_references(name, server, tmp_path, monkeypatch):
    case, query = CASES[name], form_query(name, tmp_path, server)
    monkeypatch.setattr(form, "workspace", lambda: server.workspace)
    with Flask(__name__).app_context():
        study = when_ready(lambda: form.checked_draft(View(None, query)).study())
    assert counted(case) in str(study.design.findings[0])
    assert case.references is None or study.references.sum() == case.references[1]


@pytest.mark.parametrize("name", FOLDERS)
def test_the_form_and_the_pages_count_alike(name, dashboard, server, tmp_path):
    case = CASES[name]
    dashboard.open(f"/new?{form_query(name, tmp_path, server)}")
    expect(dashboard.panel("new-check")).to_contain_text(counted(case))
    if case.references:
        expect(dashboard.panel("new-check")).to_contain_text(f"{case.references[1]} references")
    start_button(dashboard).click()
    finished(dashboard, server)
    expect(dashboard.tab("Outcomes").panel("outcome-summary")).to_contain_text(counted(case))
    assert dashboard.rows("outcome-tests")[0]["n"] == str(case.counts[0])
    if "survival" in case.options:
        groups = pd.DataFrame(dashboard.tab("Survival").rows("survival-groups"))
        assert tuple(groups[["n", "events"]].astype(int).sum()) == case.counts


def publish(run, server, run_id):
    core.save_run(run, server.data_dir / "runs" / run_id)
    return f"/runs/{run_id}"


def test_the_event_value_can_always_be_changed(dashboard, server, tmp_path):
    dashboard.open(publish(by_command("other-cause", tmp_path / "a"), server, "causes") + "/survival")
    dashboard.choose("Event value", "Dead of other cause").page.reload()
    expect(dashboard.settle().panel("endpoint-summary")).to_contain_text("38 events in 60 samples")
    dashboard.open(publish(by_command("minus-as-missing", tmp_path / "b"), server, "plain") + "/survival")
    expect(dashboard.choose("Event value", "0").panel("endpoint-summary")).to_contain_text("49 events in 90 samples")


def test_menus_say_why_a_column_is_left_off_and_codes_can_be_slopes(dashboard, server, tmp_path):
    columns = {
        "os_days": DAYS,
        "os_event": DEAD,
        "batch": DAYS % 5 + 1,
        "age": DAYS.astype(str).mask(DAYS < 200, ">89"),
    }
    files = write("days-to-death", tmp_path)
    matrix = read(files["expression"]).iloc[:, :60].set_axis(TRUTH.index, axis=1)
    run = core.aespca(matrix, SETS, pd.DataFrame(columns), survival="os_days,os_event", covariates="batch")
    address = publish(run, server, "codes")
    expect(dashboard.open(f"{address}/outcomes").panel("outcome-summary")).to_contain_text("modelled as 5 groups")
    dashboard.field("Covariates").click()
    expect(dashboard.page.get_by_role("option", name="age ('>89' is not a number)")).to_be_visible()
    expect(dashboard.choose("As a slope", "batch").panel("outcome-summary")).to_contain_text("modelled as a slope")
    assert len(dashboard.open(f"{address}/survival").traces("cox-model")[0]["y"]) == 6
    assert len(dashboard.choose("As a slope", "batch").traces("cox-model")[0]["y"]) == 2


def test_metabric_however_its_status_is_coded(shared):
    table = core.read_phenotype(shared / "data/formats/cbioportal_metabric_data_clinical_patient.txt")
    scores = pd.DataFrame(np.random.default_rng(0).normal(size=(1, len(table))), ["P"], table.index)
    # As it is shared for machine learning: 1 is living, and the status is named after the cause.
    table = table.assign(
        overall_survival=1 * (table["OS_STATUS"] == "0:LIVING"), death_from_cancer=table["VITAL_STATUS"]
    )
    fits = {
        event: core.associate(scores, table, survival=f"OS_MONTHS,{event}").loc["P", ["n", "events", "coef"]].tolist()
        for event in ("OS_STATUS", "VITAL_STATUS", "overall_survival", "death_from_cancer")
    }
    assert fits["OS_STATUS"] == fits["VITAL_STATUS"] == fits["overall_survival"]
    assert (
        fits["death_from_cancer"][1] == (table["VITAL_STATUS"] == "Died of Disease")[table["OS_MONTHS"].notna()].sum()
    )
