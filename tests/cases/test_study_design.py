"""Tables whose study design is easy to misread, through the command and the form."""

from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter

import pathtracer_core as core
from pathtracer_core.cli import main
from pathtracer_core.downstream.wording import methods_paragraph
from pathtracer_core.errors import InputError
from tests.test_command_line import flags, read

FILES = Path(__file__).with_name("files")
SETS = FILES / "label-null/sets.gmt"
GENES = sorted({gene for found in core.read_gene_sets(SETS).values() for gene in found.genes})


def said(run):
    return " ".join(map(str, run.findings))


@pytest.fixture
def case(run):
    def start(name, matrix, table=None, **settings):
        return run(FILES / name / matrix, table and FILES / name / table, SETS, method="zscore", **settings)

    return start


@pytest.fixture
def noise_with(run, save, request):
    """A run of noise with this phenotype table. The form takes the two survival columns one by one."""

    def start(table, **settings):
        values = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (len(GENES), len(table))), GENES, table.index)
        if request.node.callspec.params["run"] == "form":
            settings |= dict(zip(("time", "event"), settings.pop("survival", ",").split(","), strict=True))
        return run(save(values.round(2), "x.csv"), save(table, "p.csv"), SETS, method="zscore", **settings)

    return start


def test_tissue_adjacent_to_an_islet_is_not_normal(case):
    run = case("adjacent-is-not-normal", "x.csv.gz", "p.csv", outcome="disease")
    assert (run.study_design.normal, set(run.pathways["n"])) == ((), {36})


def test_a_column_that_numbers_the_libraries_is_no_batch(case):
    run = case("batch-is-the-library", "x.h5ad", aggregate_by=("sample", "cell_type"), reference="disease=ctrl")
    assert (run.study_design.patient, run.study_design.batches) == ("sample", ())
    assert run.pathways["p_reference"].notna().all()


@pytest.mark.parametrize(("table", "patient"), [("samp.txt", "SUBJID"), ("subj.txt", "SUBJID")])
def test_gtex_samples_count_by_donor(case, table, patient):
    run = case("gtex-donors", "x.gct.gz", table, outcome="SEX")
    assert (len(run.samples), run.study_design.patient, set(run.pathways["n"])) == (36, patient, {12})


def test_gtex_barcodes_name_the_donors_without_a_column(noise_with):
    table = pd.read_csv(FILES / "gtex-donors/samp.txt", sep="\t", index_col=0).drop(columns="SUBJID")
    assert set(noise_with(table, outcome="SEX").pathways["n"]) == {12}


def test_null_is_a_genotype(case):
    run = case("label-null", "x.csv.gz", "p.csv", reference="genotype=wt")
    assert (run.phenotype["genotype"] == "null").sum() == 4
    assert run.pathways.at["SET1", "auc"] == pytest.approx(0.69, abs=0.005)
    assert len(core.groups(run, "genotype").design.levels) == 3


def test_null_among_other_labels_is_a_gap_that_is_reported(noise_with):
    run = noise_with(pd.DataFrame({"smoker": ["yes", "no", "null"] * 4}, [f"S{at}" for at in range(12)]))
    assert run.phenotype["smoker"].isna().sum() == 4
    assert "has 'null' among its labels" in said(run)


def test_a_complete_response_is_the_case_unless_the_user_says_otherwise(case):
    run = case("pcr-is-the-control", "x2.csv.gz", "p2.csv", outcome="response")
    assert run.pathways.at["SET1", "coef"] > 0
    assert "with pCR as the case" in methods_paragraph(run)
    turned = case("pcr-is-the-control", "x2.csv.gz", "p2.csv", outcome="response", cases="response=RD")
    np.testing.assert_allclose(turned.pathways["coef"], -run.pathways["coef"], rtol=1e-5)
    np.testing.assert_allclose(core.associate(turned, outcome="response")["coef"], turned.pathways["coef"])


def test_subjects_numbered_afresh_in_each_group_are_asked_about(case):
    files, settings = (
        ("subjects-numbered-per-group", "x.csv.gz", "p.csv"),
        {"reference": "group=healthy", "outcome": "age"},
    )
    with pytest.raises(InputError, match="Does each ID name one person"):
        case(*files, **settings)
    apart = case(*files, **settings, patient="none")
    assert (set(apart.pathways["n"]), "p_paired" in apart.pathways) == ({24}, False)
    assert "p_paired" in case(*files, **settings, patient="subject").pathways


def associated(folder, name, table, **options):
    files = {"scores": FILES / name / "scores.tsv", "phenotype": FILES / name / table, "out": folder / "out"}
    return None if main(["associate", *flags(files | options), "--overwrite"]) else read(folder / "out/pathways.tsv")


def test_an_age_of_999_is_missing(tmp_path, capsys):
    options = {"survival": "os_days,dead", "covariate": "age"}
    found = associated(tmp_path, "covariate-999", "age999.csv", **options).loc["SET1"]
    assert found[["n", "coef", "p"]].tolist() == pytest.approx([76, 0.126, 0.68], abs=0.006)  # R's coxph, as rounded
    assert "age = 999 stands for a missing value" in capsys.readouterr().err
    assert set(associated(tmp_path, "covariate-999", "age999.csv", **options, **{"missing-code": "none"})["n"]) == {80}


def test_a_run_reads_the_code_as_a_gap_and_keeps_it(noise_with):
    run = noise_with(
        pd.read_csv(FILES / "covariate-999/age999.csv", index_col=0), survival="os_days,dead", covariates="age"
    )
    assert (set(run.pathways["n"]), run.phenotype["age"].count(), run.cohort.phenotype["age"].max()) == ({76}, 76, 999)


def test_associate_refuses_dates_as_times(tmp_path, capsys):
    assert associated(tmp_path, "dates-as-times", "serial.csv", survival="date_of_last_contact,dead") is None
    assert "seems to hold dates" in capsys.readouterr().err


@pytest.mark.parametrize("as_dates", [lambda day: day, lambda day: 1900 + day // 365, lambda day: 20000000 + day])
def test_dates_of_any_kind_are_no_times_unless_given_a_unit(noise_with, as_dates):
    table = pd.read_csv(FILES / "dates-as-times/serial.csv", index_col=0)
    table = table.assign(seen=as_dates(table["date_of_last_contact"]))
    with pytest.raises(InputError, match="seems to hold dates"):
        noise_with(table, survival="seen,dead")
    assert set(noise_with(table, survival="seen,dead", time_unit="days").pathways["n"]) == {80}


_RANDOM = np.random.default_rng(0)
_SCORE = _RANDOM.normal(size=200)
_UNTIL, _CENSORED = (
    _RANDOM.exponential(900 * np.exp(-0.6 * _SCORE)).round() + 1,
    _RANDOM.uniform(200, 2000, 200).round(),
)
FOLLOWED = pd.DataFrame(
    {"followup_days": np.minimum(_UNTIL, _CENSORED), "event": (_UNTIL <= _CENSORED) * 1},
    [f"S{at}" for at in range(200)],
)
DAYS, DEAD = FOLLOWED["followup_days"], FOLLOWED["event"] == 1
GDC = pd.DataFrame(
    {
        "days_to_death": DAYS.where(DEAD),
        "days_to_last_follow_up": DAYS.where(~DEAD),
        "vital_status": np.where(DEAD, "Dead", "Alive"),
    }
)


def assert_is_the_plain_model(run):
    score = run.scores.loc["SET1"].astype(float)
    expected = CoxPHFitter().fit(FOLLOWED.assign(score=score / score.std()), "followup_days", "event").params_["score"]
    assert run.pathways.loc["SET1", ["n", "coef"]].tolist() == pytest.approx(
        [200, expected], abs=1e-3
    )  # its stopping rule


@pytest.mark.parametrize(
    ("table", "survival", "unused"),
    [
        (FOLLOWED, "followup_days,event", {"soft_tissue_invasion": _RANDOM.choice(["Y", "N"], 200, p=[0.3, 0.7])}),
        (FOLLOWED, "followup_days,event", {"days_to_death": (DAYS + _RANDOM.integers(100, 3000, 200)).where(DEAD)}),
        (GDC, "days_to_death,vital_status", {"years_since_last_period": _RANDOM.integers(1, 30, 200)}),
        (FOLLOWED, "followup_days,event", {"growth_plate": np.where(_SCORE > 0, "open", "closed")}),
    ],
    ids=["tissue", "death", "last", "plate"],
)
def test_an_unused_column_leaves_the_model_alone(noise_with, table, survival, unused):
    assert_is_the_plain_model(noise_with(table.assign(**unused), survival=survival))


def test_a_named_time_is_never_replaced_and_a_conflict_is_asked_about(noise_with):
    table = GDC.assign(days_to_last_follow_up=DAYS, days_to_death=(DAYS + 300).where(DEAD))
    with pytest.raises(InputError, match="differs from 'days_to_death'"):
        noise_with(table, survival="days_to_last_follow_up,vital_status")
    assert_is_the_plain_model(noise_with(table, survival="days_to_last_follow_up,vital_status", other_times="none"))


def test_any_column_can_fill_the_gaps_of_a_time_in_its_own_unit(noise_with):
    table = GDC.drop(columns="days_to_last_follow_up").assign(weeks_in_study=DAYS / 7)
    with pytest.raises(InputError, match=r"no time for .* censored samples"):
        noise_with(table, survival="days_to_death,vital_status")
    assert_is_the_plain_model(noise_with(table, survival="days_to_death,vital_status", other_times="weeks_in_study"))


@pytest.mark.parametrize(
    ("column", "values", "setting", "hint"),
    [
        ("growth_plate", ["open", "closed"], "batch", "--batch 'growth_plate'"),
        ("enrolled_patient", [f"P{at}" for at in range(50)], "patient", "--patient 'enrolled_patient'"),
        ("what", ["tumour", "normal"], "normal", "--normal 'what=normal'"),
    ],
)
def test_a_weak_sign_is_only_a_hint_until_the_user_takes_it(noise_with, column, values, setting, hint):
    table = FOLLOWED.assign(**{column: np.resize(values, 200)})
    hinted = noise_with(table, survival="followup_days,event")
    assert_is_the_plain_model(hinted)
    assert hint in said(hinted)
    taken = noise_with(table, survival="followup_days,event", **{setting: hint.split("'")[1]})
    assert not np.allclose(taken.pathways["coef"], hinted.pathways["coef"])
    assert hint not in said(taken)
    assert column in methods_paragraph(taken)


def test_patients_and_normal_tissue_have_an_option_each(noise_with):
    table = FOLLOWED.assign(patient=[f"P{at // 2:04}" for at in range(200)], tissue=["tumour"] * 180 + ["normal"] * 20)
    choices = {}, {"patient": "none"}, {"normal": "none"}, {"patient": "none", "normal": "none"}
    counts = [noise_with(table, survival="followup_days,event", **each).pathways["n"].max() for each in choices]
    assert counts == [90, 180, 100, 200]


def test_two_patient_columns_that_disagree_are_asked_about(noise_with):
    table = FOLLOWED.assign(
        patient=[f"P{at // 2:04}" for at in range(200)], donor=[f"D{at // 4:04}" for at in range(200)]
    )
    with pytest.raises(InputError, match="Both 'donor' and 'patient'"):
        noise_with(table)
    assert noise_with(table, survival="followup_days,event", patient="donor").pathways["n"].max() == 50


def test_tcga_controls_and_cell_lines_are_no_tumours(noise_with):
    codes = ["01"] * 188 + ["11"] * 6 + ["20"] * 3 + ["50"] * 3
    table = FOLLOWED.set_axis([f"TCGA-AB-{1000 + at}-{code}A" for at, code in enumerate(codes)])
    run = noise_with(table, survival="followup_days,event")
    kinds = {"tumour": 188, "normal": 6, "control analyte": 3, "cell line": 3}
    assert (run.phenotype["sample_type"].value_counts().to_dict(), run.pathways["n"].max()) == (kinds, 188)


@pytest.mark.parametrize("heading", ["orig.ident", "sample", "donor_id"])
def test_cells_count_by_the_donors_that_a_column_names(heading):
    random, donor = np.random.default_rng(0), np.arange(600) // 100
    values = random.normal(8, 1, (600, 300)) + random.normal(0, 0.4, (6, 300))[donor]
    genes, cells = [f"G{at}" for at in range(300)], [f"c{at}" for at in range(600)]
    obs = pd.DataFrame(
        {heading: [f"D{at}" for at in donor], "condition": np.where(donor < 3, "control", "treated")}, cells
    )
    sets = {f"P{at}": genes[15 * at : 15 * at + 15] for at in range(20)}
    run = core.zscore(anndata.AnnData(pd.DataFrame(values, cells, genes), obs=obs), sets, reference="condition=control")
    assert core.groups(run, "condition", against="control").contrasts["fdr"].min() > 0.05
    assert run.pathways["fdr_reference"].min() > 0.05
    assert "pool them with --aggregate-by" in said(run)
