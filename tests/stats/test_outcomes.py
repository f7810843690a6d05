import numpy as np
import pandas as pd
import pytest

from pathtracer_core.errors import InputError
from pathtracer_core.inputs.clinical.patients import matched_pairs, one_per_patient
from pathtracer_core.inputs.clinical.resolving import resolve
from pathtracer_core.modelling.outcomes import build_design
from pathtracer_core.settings import Settings
from pathtracer_core.stats.models.association import associate
from tests.stats.r_results import COHORT, model

SURVIVAL = Settings(survival="time,event")


def said(design):
    return "\n".join(map(str, design.findings))


def propose_endpoints(table):
    return [endpoint.name for endpoint in resolve(table, Settings()).endpoints]


def test_no_outcome_is_no_design():
    assert build_design(COHORT, Settings()) is None


@pytest.mark.parametrize(
    ("censored", "event"),
    [
        (0, 1),
        (1, 2),
        ("1", "2"),
        (False, True),
        ("FALSE", "TRUE"),
        ("Alive", "Dead"),
        ("no", "Yes"),
        ("0:LIVING", "1:DECEASED"),
        ("0:ALIVE OR DEAD TUMOR FREE", "1:DEAD WITH TUMOR"),
        ("Living", "Died of Disease"),
        ("Not Recurred", "Recurred"),
        ("DiseaseFree", "Recurred/Progressed"),
        ("Progression-free", "Progression"),
        ("Recurrence: no", "Recurrence: yes"),
        ("censored", "event"),
        ("Censored", "Not censored"),
        ("1=alive", "2=dead"),
    ],
)
def test_every_coding_gives_the_same_events(censored, event):
    design = build_design(COHORT.assign(event=COHORT["event"].map({0: censored, 1: event})), SURVIVAL)
    assert design.response.tolist() == COHORT["event"].tolist()
    assert f"{COHORT['event'].sum()} events in 150 samples" in said(design)
    assert isinstance(event, bool) or f"'{event}' as event and '{censored}' as censored" in said(design)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("event", ["A", "B"]),
        ("event", [0, 1, 2]),
        ("event", [1]),
        ("censored", [0, 1]),
        ("relapse_free", ["yes", "no"]),
        ("event", ["Died of disease", "Died of other causes"]),
        ("is_alive", ["yes", "no"]),
        ("event", ["Alive", "Dead of disease", "Lost"]),
    ],
)
def test_an_ambiguous_coding_is_asked_about(name, values):
    cohort = COHORT.assign(**{name: np.resize(values, 150)})
    with pytest.raises(InputError, match=f"'{name}' holds") as refusal:
        build_design(cohort, Settings(survival=f"time,{name}"))
    assert refusal.value.setting == "event_value"
    design = build_design(cohort, Settings(survival=f"time,{name}", event_value=str(values[0])))
    assert design.response.tolist() == (cohort[name] == values[0]).tolist()


def test_a_filter_does_not_change_the_coding():
    with pytest.raises(InputError, match="'event' has no events"):
        build_design(COHORT.assign(event=COHORT["event"] + 1), SURVIVAL, keep=COHORT["event"].to_numpy() == 0)


def test_zero_is_kept_bad_times_are_counted_and_a_cap_censors():
    cohort = pd.DataFrame(
        {
            "time": ["0", "-3", "[Not Available]", "5", "10", "11", "4", None, "2"],
            "event": ["Dead"] * 6 + ["Not known", "Alive", "Alive"],
        },
        list("abcdefghi"),
    )
    design = build_design(cohort, SURVIVAL, cap=10)
    assert (design.rows.tolist(), design.time.tolist()) == ([0, 3, 4, 5, 8], [0, 5, 10, 10, 2])
    assert design.response.tolist() == [1, 1, 1, 0, 0]
    assert [finding.names for finding in design.findings[1:]] == [("c", "h"), ("b",), ("g",)]
    assert "negative time" in design.findings[2].reason


@pytest.mark.parametrize(
    ("control", "case"), [("normal", "cancer"), ("wild-type", "mutated"), ("Alive", "Dead"), (1, 2), ("A", "B")]
)
def test_the_case_of_a_binary_outcome(control, case):
    design, _ = model("binary", COHORT.assign(response=COHORT["response"].map({0: control, 1: case})))
    assert design.response.tolist() == COHORT["response"].tolist()
    assert f"'{case}' as case" in said(design)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"outcome": "same"}, "'same' has only one value"),
        ({"outcome": "sex", "covariates": "of_men"}, "'sex' has only one value"),
        ({"outcome": "empty"}, "No sample is left to test against 'empty'"),
        ({"outcome": "stage"}, "'stage' has 3 values"),
        ({"outcome": "size", "covariates": "size"}, "'size' is the outcome"),
        ({"outcome": "age", "covariates": "months"}, "'age' is collinear with 'months'"),
        ({"survival": "time,zero"}, "'zero' has no events"),
        ({"survival": "event,time"}, "time column first"),
        ({"survival": "sex,event"}, "'sex' holds .* not numbers"),
        ({"survival": "time"}, "TIME,EVENT"),
        ({"survival": "time,evnt"}, "Did you mean 'event'"),
        ({"survival": "time,event", "covariates": ("age", "sex", "months")}, "'months' is collinear with 'age':"),
        ({"survival": "time,event", "covariates": ("stage", "late")}, "'late' is collinear with 'stage'"),
        ({"survival": "time,event", "covariates": "same"}, "'same' is 'x' for all 150"),
        ({"survival": "time,event", "covariates": "typed"}, "correct '>79'"),
        ({"survival": "time,event", "interaction": "copy"}, "'copy' = '0' has no events"),
        ({"covariates": "age"}, "need an outcome"),
    ],
)
def test_refusals_name_the_column(settings, message):
    cohort = COHORT.assign(
        same="x",
        zero=0,
        empty=np.nan,
        copy=COHORT["event"],
        months=COHORT["age"] * 12,
        late=(COHORT["stage"] == "III").astype(float),
        of_men=COHORT["age"].where(COHORT["sex"] == "m"),
        typed=COHORT["age"].astype(str).mask(COHORT["age"] > 79, ">79"),
    )
    with pytest.raises(InputError, match=message):
        build_design(cohort, Settings(**settings))


def test_an_event_value_picks_one_group_and_leaves_a_number_alone():
    design = build_design(COHORT, Settings(outcome="stage", event_value="iii"))
    assert design.response.tolist() == (COHORT["stage"] == "III").tolist()
    assert build_design(COHORT, Settings(outcome="age", event_value="60")).kind == "continuous"


def test_empty_levels_vanish_and_tiny_ones_leave_an_interaction():
    cohort = COHORT.assign(stage=["IV", *COHORT["stage"][1:]])
    settings = Settings(survival="time,event", interaction="stage")
    design = build_design(cohort, settings, keep=(cohort["stage"] != "I").to_numpy())
    assert (design.covariate_names, design.interacting) == (("stage=III",), (0,))
    assert design.findings[-1].names == ("S001",)


def chosen(table, **settings):
    return sorted(table.index[one_per_patient(table, resolve(table, Settings(**settings)))])


def test_barcodes_prefer_the_primary_tumour_in_any_order():
    names = ["TCGA-AA-0001-11", "TCGA-AA-0001-06", "TCGA.AA.0001.01A", "TCGA-AA-0002-11", "TCGA-AA-0002-06", "other"]
    for table in pd.DataFrame(index=names), pd.DataFrame(index=names[::-1]):
        assert chosen(table) == ["TCGA-AA-0002-06", "TCGA.AA.0001.01A", "other"]
        assert chosen(table, patient="none") == sorted(names)


PAIRED = pd.DataFrame(
    {
        "Patient ID": [1, 1, 1, 2, 2, 3, np.nan, np.nan],
        "Sample Type": ["Normal", "Metastasis", "Primary", "Non-Tumor", "Primary", "Normal", "Primary", "Primary"],
        "tissue": ["normal", "tumour", "tumour", "normal", "tumour", "normal", "tumour", "tumour"],
        "tp53": [None, "wild-type", "wild-type", None, "wild-type", None, "mutated", "mutated"],
        "age": [50, 50, 50, 60, 60, 70, 80, 90],
    },
    list("abcdefgh"),
)


@pytest.mark.parametrize("reference", [None, "tissue=normal", "tp53=wild-type"])
def test_normals_lose_whatever_the_reference(reference):
    assert chosen(PAIRED, reference=reference) == list("cefgh")
    assert chosen(PAIRED.drop(columns="tissue")) == list("cefgh")


def test_a_reference_loses_to_another_tumour():
    table = pd.DataFrame({"who": ["p", "p"], "when": ["before", "after"]}, ["a", "b"])
    assert chosen(table, patient="who", reference="when=before") == ["b"]


def test_a_column_of_patients_and_controls_names_nobody():
    assert len(chosen(pd.DataFrame({"patient": ["yes", "no"] * 3}))) == 6


def test_pairs():
    assert matched_pairs(PAIRED, resolve(PAIRED, Settings(reference="tissue=normal"))).tolist() == [[0, 2], [3, 4]]
    assert matched_pairs(PAIRED, resolve(PAIRED, Settings(reference="tissue=normal", patient="none"))).shape == (0, 2)


def test_a_patient_counts_once_for_each_value_of_the_outcome():
    assert build_design(PAIRED, Settings(outcome="age")).rows.tolist() == [2, 4, 6, 7]  # f is normal tissue
    design = build_design(PAIRED, Settings(outcome="tissue"))
    assert design.rows.tolist() == [0, 2, 3, 4, 5, 6, 7]
    assert design.findings[-1].names == tuple("acde")


@pytest.mark.parametrize(
    ("time", "event"),
    [
        ("time", "status"),
        ("OS.time", "OS"),
        ("futime", "fustat"),
        ("overall_survival", "vital_status"),
        ("SurvivalMonths", "Death"),
        ("OS (days, censored)", "OS event"),
    ],
)
def test_endpoints_are_proposed_and_usable(time, event):
    cohort = COHORT.assign(pfs_months=COHORT["time"], pfs_status=COHORT["event"], er_status=COHORT["response"])
    cohort = cohort.assign(age_years=COHORT["age"]).rename(columns={"time": time, "event": event})
    assert propose_endpoints(cohort) == [f"{time},{event}", "pfs_months,pfs_status"]
    assert build_design(cohort, Settings(survival=f"{time},{event}")).columns == (time, event)


def test_days_to_death_alone_is_no_endpoint():
    table = pd.DataFrame({"days_to_death": COHORT["time"].where(COHORT["event"] == 1), "vital_status": COHORT["event"]})
    assert propose_endpoints(table) == []


@pytest.mark.parametrize(
    ("file", "first", "count", "events"),
    [
        ("cohorts/tcga_brca/phenotype.tsv", "os_months,os_event", 3, 151),
        ("cohorts/tcga_luad/phenotype.tsv", "os_days,os_event", 1, 179),
        ("cohorts/ovarian_cnv/phenotype.tsv", "os_days,os_event", 1, 334),
        ("formats/xena_TCGA-BRCA.survival.tsv", "_OS,_OS_IND", 2, 152),
        ("formats/cbioportal_metabric_data_clinical_patient.txt", "OS_MONTHS,OS_STATUS", 2, 163),
        (
            "formats/cbioportal_web_export_brca_clinical_data.tsv",
            "Overall Survival (Months),Overall Survival Status",
            4,
            29,
        ),
    ],
)
def test_real_clinical_files(shared, file, first, count, events):
    table = pd.read_csv(shared / "data" / file, sep="\t", comment="#", index_col=0)
    proposed = propose_endpoints(table)
    assert (proposed[0], len(proposed)) == (first, count)
    assert build_design(table, Settings(survival=first)).response.sum() == events


def test_a_code_that_contradicts_its_words_is_not_guessed():
    phenotype = COHORT.assign(event=np.where(COHORT["event"] == 1, "0:Dead", "1:Alive"))
    with pytest.raises(InputError, match="not clear which value marks an event"):
        build_design(phenotype, SURVIVAL)


def test_an_interaction_on_few_events_is_marked():
    phenotype = pd.DataFrame({"time": np.arange(40.0), "event": [1] * 24 + [0] * 16, "arm": ["a"] * 20 + ["b"] * 20})
    text = said(build_design(phenotype, Settings(survival="time,event", interaction="arm")))
    assert ("'b' has only 4 event(s)" in text, "'a' has only" in text) == (True, False)


DEAD = COHORT["event"] == 1
VITAL = DEAD.map({True: "Dead", False: "Alive"})


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"time": COHORT["time"].where(DEAD)}, "no time for .* censored samples"),
        ({"time": COHORT["time"].where(DEAD, 0)}, "no time for .* censored samples"),
        ({"time": COHORT["time"].where(DEAD), "last_contact_days": 9}, "in a known unit"),
        ({"time": COHORT["time"].mask(DEAD & (COHORT["age"] > 45))}, "samples with an event"),
        ({"event": VITAL.where(DEAD)}, "marks nobody as censored"),
        ({"event": 1 - COHORT["event"], "seen": VITAL.mask(COHORT["age"] > 65, "Alive")}, "'seen' suggests that '0'"),
    ],
)
def test_an_endpoint_that_would_be_biased_is_refused(columns, message):
    with pytest.raises(InputError, match=message):
        build_design(COHORT.assign(**columns), SURVIVAL)


def test_an_endpoint_without_censoring_or_with_gaps_in_both_kinds_is_fitted():
    assert build_design(COHORT.assign(event=VITAL.where(DEAD)), SURVIVAL, keep=DEAD.to_numpy()).response.all()
    few = COHORT.assign(time=COHORT["time"].where(COHORT["stage"] == "I"), last_contact=9)
    assert len(build_design(few, SURVIVAL).rows) == few["time"].count()


def test_other_columns_overrule_only_a_code_that_mirrors_them():
    stale = COHORT.assign(seen=VITAL.mask(COHORT["age"] > 60, "Alive"))
    assert build_design(stale, SURVIVAL).response.tolist() == DEAD.tolist()
    mirrored = COHORT.assign(event=1 - COHORT["event"], discharged=1 - COHORT["event"], vital_status=VITAL)
    assert build_design(mirrored, SURVIVAL).response.tolist() == DEAD.tolist()
    assert build_design(mirrored, Settings(survival="time,event", event_value=1)).response.tolist() == (~DEAD).tolist()
    with pytest.raises(InputError, match="'vital_status' suggests"):
        build_design(mirrored, Settings(survival="time,discharged"))
    with pytest.raises(InputError, match="'seen' suggests"):  # A column with an unknown heading decides nothing.
        build_design(mirrored.rename(columns={"vital_status": "seen"}), SURVIVAL)


@pytest.mark.parametrize(
    ("name", "third", "counted"),
    [
        ("os", "Dead, other cause", True),
        ("dss", "Dead, other cause", False),
        ("dss", "Non-cancer death", False),
        ("dss", "Dead of unknown cause", None),
        ("rfs", "Dead, other cause", None),
        ("pfs", "Alive with disease", None),
    ],
)
def test_which_deaths_count_depends_on_the_endpoint(name, third, counted):
    cohort = COHORT.assign(**{name: np.resize(["Alive", "Dead of disease", third], 150)})
    if counted is None:
        with pytest.raises(InputError, match="several with commas"):
            build_design(cohort, Settings(survival=f"time,{name}"))
    else:
        assert build_design(cohort, Settings(survival=f"time,{name}")).response.sum() == 50 + 50 * counted
    both = Settings(survival=f"time,{name}", event_value=f"{third}, dead of disease")
    assert build_design(cohort, both).response.sum() == 100


def test_an_open_ended_time_is_censored():
    design = build_design(COHORT.assign(time=COHORT["time"].astype(str).mask(COHORT["time"] > 20, ">20")), SURVIVAL)
    capped = build_design(COHORT, SURVIVAL, cap=20)
    assert (design.time.tolist(), design.response.tolist()) == (capped.time.tolist(), capped.response.tolist())


@pytest.mark.parametrize(
    ("name", "values", "coefficients"),
    [
        ("batch", [1, 2, 3, 4, 5], 4),
        ("SequencingPlate", range(100, 190, 6), 14),
        ("grade", [1, 2, 3], 2),
        ("x", range(1, 13), 11),
        ("lymph_nodes", [0, 1, 2, 3], 1),
        ("number of lesions", [1, 2, 3], 1),
        ("karnofsky", range(10, 101, 10), 1),
        ("ploidy", [1.5, 2, 3], 1),
    ],
)
def test_numbers_that_code_groups_are_groups_unless_given_as_slopes(name, values, coefficients):
    cohort = COHORT.assign(**{name: np.resize(values, 150)})
    assert model("survival", cohort, covariates=name)[0].covariates.shape[1] == coefficients
    assert len(model("survival", cohort, interaction=name)[0].interacting) == coefficients
    assert model("survival", cohort, covariates=name, slopes=name)[0].covariates.shape[1] == 1


def test_coded_groups_are_no_linear_outcome():
    cohort = COHORT.assign(cluster=np.resize([1, 2, 3], 150))
    with pytest.raises(InputError, match="'cluster' has 3 values"):
        build_design(cohort, Settings(outcome="cluster"))
    assert build_design(cohort, Settings(outcome="cluster", event_value="2,3")).response.sum() == 100
    assert build_design(cohort, Settings(outcome="cluster", slopes="cluster")).kind == "continuous"


def test_an_ordered_category_keeps_its_baseline_and_an_interval_is_a_level():
    bands = pd.Categorical(np.resize(["young", "[40,60]", "unknown"], 150), ["young", "[40,60]", "unknown"], True)
    assert model("survival", COHORT.assign(band=bands), covariates="band")[0].terms == (("band", ("young", "[40,60]")),)


@pytest.mark.parametrize(
    ("heading", "values", "n"),
    [
        ("tissue", ["Solid_Tissue_Normal", "liver"], 75),
        ("group", ["N", "T"], 75),
        ("group", ["control", "treated"], 150),
        ("class", ["normal karyotype", "inv(16)"], 150),
        ("tissue", ["abnormal", "tumour"], 150),
        ("pam50", ["Normal", "LumA"], 150),
        ("tissue", ["normal"], 150),
    ],
)
def test_only_normal_tissue_beside_tumours_is_left_out(heading, values, n):
    assert len(build_design(COHORT.assign(**{heading: np.resize(values, 150)}), SURVIVAL).rows) == n


@pytest.mark.parametrize(("patients", "outcome"), [(12, "size"), (80, "size"), (30, "response")])
def test_several_samples_of_a_patient_hold_the_level(patients, outcome):
    random, who = np.random.default_rng(0), np.repeat(np.arange(patients), 5)
    scores, size = np.split(
        random.normal(size=(2001, patients))[:, who] * 2 + random.normal(size=(2001, len(who))), [2000]
    )
    table = pd.DataFrame({"patient": who.astype(str), "size": size[0], "response": 1 * (size[0] > 0)})
    settings = Settings(outcome=outcome)
    level = (associate(pd.DataFrame(scores), build_design(table, settings), settings)["p"] < 0.05).mean()
    print(f"{patients} patients, {outcome}: {level:.1%}")
    assert (0.03 if outcome == "size" else 0) <= level <= 0.07  # Being both case and control makes the test cautious.


def test_an_interaction_on_few_events_holds_its_level():
    random, settings = np.random.default_rng(0), Settings(survival="time,event", interaction="arm")
    table = pd.DataFrame({"event": [1, 0] * 40 + [1] * 8 + [0] * 2, "arm": ["a"] * 80 + ["b"] * 10})
    designs = [build_design(table.assign(time=random.exponential(size=90)), settings) for _ in range(20)]
    p = [
        associate(pd.DataFrame(random.normal(size=(200, 90))), design, settings)["p_interaction"] for design in designs
    ]
    print(f"8 events in 10 samples: {np.mean(np.less(p, 0.05)):.1%}")
    assert 0.03 <= np.mean(np.less(p, 0.05)) <= 0.07
