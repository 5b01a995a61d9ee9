"""A time to an event, a number and every visit, from `init` to `predict`."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import adgraph
from adgraph.errors import StudyError
from adgraph.sources.simulator.cohort import simulate
from tests.pipeline.studies import init, methods_trained
from tests.sources.adni_samples import history, scan, visit, write_download
from tests.sources.desikan_samples import measurements

QUICK = ("--protocol", "quick", "--method", "fusion", "--method", "logistic")


def write_cohort(folder, seed, n=120):
    """Yearly visits until one after the event. Spinal fluid has dates alone, and APOE no time."""
    random, people, fluid = np.random.default_rng(seed), [], []
    for number in range(n):
        name, severity, age = f"Q{seed}{number:03}", random.normal(), random.normal(72, 6)
        onset, last = random.exponential(6 * np.exp(-1.3 * severity)), random.uniform(2, 7)
        end = min(onset, last) * (number > 1)
        for year in range(min(int(end) + 1 + (onset <= last), 4)):
            day = pd.Timestamp("2015-03-01") + pd.Timedelta(days=365 * year)
            row = {"id": name, "visit": f"m{12 * year:02}", "date": day.date(), "age": age + year}
            row |= {"site": "ab"[number % 2], "diagnosis": "AD" if year > onset else "NC"}
            row |= {"months": 12 * (end - year), "dementia": int(onset <= last)}
            row |= {"adas": 15 + 4 * severity + random.normal(0, 2)}
            people.append(row | {"recall": random.normal(-severity, 0.7)})
            markers = dict(zip(["tau", "ptau", "nfl"], random.normal(severity, 1, 3), strict=True))
            fluid += [{"id": name, "date": day.date() + pd.Timedelta(days=20)} | markers] * (
                number % 4 > 0
            )
    folder.mkdir(exist_ok=True)
    genes = pd.DataFrame({"id": [f"Q{seed}{k:03}" for k in range(n)]})
    genes["APOE"] = random.choice(["3/3", "3/4"], n)
    for name, table in {"people": people, "csf": fluid, "genes": genes}.items():
        pd.DataFrame(table).to_csv(folder / f"{name}.csv", index=False, float_format="%.3f")
    tables = {name: folder / f"{name}.csv" for name in ("csf", "genes")}
    return {"participants": folder / "people.csv", "tables": tables}


def study_in(folder, *options):
    inputs = write_cohort(folder, 0)
    return init(
        folder / "study",
        *("--participants", inputs["participants"], "--block", "tests=recall,adas", *QUICK),
        *(f"--table={name}={path}" for name, path in inputs["tables"].items()),
        *("--time-to-event", "months:dementia", "--continuous", "adas", *options),
    )


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    options = ("--all-visits", "--task", "AD:NC", "--method", "gm-com", "--method", "demographics")
    study = study_in(tmp_path_factory.mktemp("visits"), *options)
    study.set(nested_cv__leave_site_out=True, nested_cv__permutations=2, nested_cv__tasks=["adas"])
    study.set(experiments=["multimodal", "nested-cv"], nested_cv__inner_folds=2, nested_cv__folds=3)
    study.snakemake()
    return study


def text_of(page):
    return re.sub(r"<[^>]+>", "", page.read_text())


def test_each_outcome_has_its_metrics_and_its_methods(study):
    scores = study.table("summary/scores").query("experiment != 'leave-site-out'")
    assert set(scores.query("task == 'dementia'")["metric"]) == {"c_index", "auc", "brier"}
    assert set(scores.query("task == 'adas'")["metric"]) == {"mae", "rmse", "r2"}
    assert "gm-com" in set(scores.query("task == 'adas'")["method"])
    overall = study.table("summary/overall").query("method == 'fusion'")
    assert len(overall) == 6
    assert overall.query("experiment == 'multimodal'")["p_chance"].max() < 0.01
    assert overall.groupby("task")["tested"].max().to_dict() == {
        "AD-NC": 120,
        "adas": 120,
        "dementia": 118,
    }
    assert overall.query("task == 'adas'")["mean"].max() < 0.9  # it does not predict itself
    blocks = study.table("summary/blocks").set_index(["task", "block"])
    assert blocks.loc["dementia", "people"].to_dict() == {"csf": 89, "genes": 118, "tests": 118}
    assert set(study.table("summary/permutation")["metric"]) == {
        "balanced_accuracy",
        "c_index",
        "r2",
    }


def test_a_person_is_on_one_side_and_those_without_time_at_risk_are_named(study):
    splits = study.table("cohort/tasks/multimodal/dementia/splits_multimodal")
    assert splits["at_visit"].nunique() == 4
    assert splits.groupby(["split", "participant_id"])["role"].nunique().max() == 1
    idle = study.table("cohort/exclusions").query("category == 'no time at risk'")
    assert {"Q0000", "Q0001"} <= set(idle["participant_id"])


def test_the_report_has_each_figure_and_no_person(study):
    page = study / "results/report/report.html"
    figures = {path.stem for path in page.parent.glob("figures/*.png")}
    assert {"event_risk_groups_dementia", "event_calibration", "event_blocks"} <= figures
    assert {"continuous_predicted_against_observed", "continuous_blocks", "blocks"} <= figures
    text, scores = (
        text_of(page),
        study.table("summary/overall").set_index(["experiment", "task", "method"]),
    )
    assert (
        f"Fusion, had a C-index of {100 * scores['mean']['multimodal', 'dementia', 'fusion']:.1f}%"
        in text
    )
    assert "Another 2 had no time at risk" in text
    assert all(
        name in text for name in ("Penalised Cox model", "Ridge regression", "Logistic regression")
    )
    published = [*study.folder.glob("results/summary/*"), *page.parent.glob("tables/*"), page]
    assert not any(re.search(r"\bQ0\d{3}\b", text_of(path)) for path in published)


@pytest.mark.parametrize("method", ["fusion", "logistic"])
def test_new_people_get_a_risk_by_each_year_and_validate_it(study, tmp_path, method):
    inputs = write_cohort(tmp_path, 1, 60)
    table = adgraph.predict(study.folder, "dementia", **inputs, method=method)
    assert len(table) == len(pd.read_csv(inputs["participants"]))
    yearly = table.filter(like="risk_year_")
    assert (np.diff(yearly) >= 0).all()
    assert list(table["prediction"]) == list(table[f"risk_year_{table['horizon_years'][0]:g}"])
    assert table.attrs["validation"]["n"] == 58
    assert table.attrs["validation"]["c_index"] > 0.7
    with pytest.raises(StudyError, match="--prevalence is for classes"):
        adgraph.predict(study.folder, "dementia", **inputs, prevalence=0.1)


@pytest.mark.parametrize(("task", "said"), [("dementia", "is the risk by"), ("adas", "mae ")])
def test_the_command_predicts_each_outcome_with_its_deviations(study, tmp_path, task, said):
    inputs = write_cohort(tmp_path, 1, 20)
    options = [f"--table={name}={path}" for name, path in inputs["tables"].items()]
    options += [f"--participants={inputs['participants']}", f"--task={task}"]
    assert said in study.call("adgraph", "predict", ".", *options, "-o", tmp_path / "o.tsv")
    table, deviations = (
        pd.read_csv(tmp_path / f"o{end}.tsv", sep="\t") for end in ("", "_deviations")
    )
    assert table["prediction"].between(table["ci_low"], table["ci_high"]).all()
    assert deviations[["participant_id", "visit"]].equals(table[["participant_id", "visit"]])
    assert deviations["tau"].std() == pytest.approx(1, abs=0.4)


def test_new_people_need_no_outcome_and_get_a_sheet(study, tmp_path):
    inputs = write_cohort(tmp_path, 1, 6)
    known = {task: adgraph.predict(study.folder, task, **inputs) for task in ("dementia", "adas")}
    people = pd.read_csv(inputs["participants"]).drop(columns=["months", "dementia", "diagnosis"])
    people.to_csv(inputs["participants"], index=False)
    for task, heading in {"dementia": "Risk by", "adas": "Predicted value"}.items():
        table = adgraph.predict(study.folder, task, **inputs, sheets=tmp_path / task)
        assert list(table["prediction"]) == list(known[task]["prediction"])
        assert heading in (tmp_path / task / "Q1002 @ bl.html").read_text()
    alone = adgraph.predict(study.folder, "adas", tables=inputs["tables"], method="fusion")
    assert len(alone) == len(pd.read_csv(inputs["tables"]["csf"])) + 2  # who have APOE alone


def test_training_people_validate_nothing(study):
    inputs = {"participants": study / "data/raw/participants.csv"}
    table = adgraph.predict(study.folder, "adas", **inputs, method="fusion")
    assert table["in_training"].all()
    assert not table.attrs["validation"]


def test_one_known_visit_makes_a_training_person_of_all_their_rows(study, tmp_path):
    people, fluid = (pd.read_csv(study.folder.parent / n) for n in ("people.csv", "csf.csv"))
    people = people[people["id"].isin(fluid["id"])]
    genes = pd.read_csv(study.folder.parent / "genes.csv").merge(people["id"].drop_duplicates())
    for name, table in {"p": people, "csf": fluid.drop_duplicates("id"), "genes": genes}.items():
        table.assign(id="new" + table["id"]).to_csv(tmp_path / f"{name}.csv", index=False)
    inputs = {
        "participants": tmp_path / "p.csv",
        "tables": {n: tmp_path / f"{n}.csv" for n in ("csf", "genes")},
    }
    table = adgraph.predict(study.folder, "adas", **inputs, method="fusion")
    assert table["in_training"].all()
    one = adgraph.predict(study.folder, "adas", **inputs, method="fusion", visit="m12")
    assert list(one["prediction"]) == pytest.approx(
        list(table.query("visit == 'm12'")["prediction"])
    )


def test_check_accepts_a_table_without_visits_and_counts_people(study):
    said = study.call("adgraph", "check", ".")
    assert re.search(r"120 people: 120 used at \d+ visits", said)
    assert (
        list(
            study.table("summary/risk_groups")
            .query("years == 0")
            .groupby("method")["at_risk"]
            .sum()
        )
        == [118] * 3
    )


def with_scans(folder):
    return "--participants", folder / "people.csv", "--desikan68", folder / "fs.csv", *QUICK


def test_a_scan_from_long_after_the_visit_is_not_used(tmp_path):
    people = pd.read_csv(write_cohort(tmp_path, 0, 60)["participants"]).drop_duplicates("id")
    people.drop(columns="visit").to_csv(tmp_path / "people.csv", index=False)
    scans = pd.DataFrame({name: measurements(name) for name in people["id"]}).T.rename_axis("id")
    scans.assign(scandate=np.resize(["2015-03-09", "2015-04-01", "2017-03-01"], 60)).to_csv(
        tmp_path / "fs.csv"
    )
    options = with_scans(tmp_path)
    study = init(tmp_path / "study", *options, "--time-to-event", "months:dementia")
    assert "dementia: 38 people" in study.call("adgraph", "check", ".")


def test_longitudinal_output_may_not_foretell_an_event(tmp_path):
    people = pd.read_csv(write_cohort(tmp_path, 0, 60)["participants"]).drop_duplicates("id")
    people.drop(columns="visit").to_csv(tmp_path / "people.csv", index=False)
    rows = {f"{name}_tp1.long.{name}": measurements(name) for name in people["id"]}
    pd.DataFrame(rows).T.rename_axis("id").to_csv(tmp_path / "fs.csv")
    options = with_scans(tmp_path)
    refused = init(tmp_path / "a", *options, "--time-to-event", "months:dementia")
    said = refused.call("adgraph", "check", ".", fails=True)
    assert "predicts later events, but 58 of its scans" in said
    assert "No problems" in init(tmp_path / "b", *options, "--continuous", "adas").call(
        "adgraph", "check", "."
    )


def test_adni_gives_conversion_by_itself_and_counts_whom_the_two_classes_miss(tmp_path):
    courses = [{0: 2, 24: 3}, {0: 2, 48: 2}, {0: 2, 12: 2}, {0: 1, 12: 2, 30: 3}, {0: 2}]
    people = {rid: courses[rid % 5] for rid in range(1, 61)}
    write_download(
        tmp_path / "adni",
        UCSFFSX7=[scan(rid, m, name=f"{rid} {m}") for rid in people for m in (0, 12)],
        DXSUM=[row for rid, course in people.items() for row in history(rid, course)],
        PTDEMOG=[visit(rid, PTGENDER=1 + rid % 2, PTDOB=f"03/194{rid % 7}") for rid in people],
    )
    study = init(tmp_path / "study", "--adni", tmp_path / "adni", *QUICK[:4])
    with study.params() as params:
        params["tasks"] = {name: params["tasks"][name] for name in ("MCIn-MCIp", "conversion")}
    study.snakemake()
    text = text_of(study / "results/report/report.html")
    assert "48 people, 24 with the event" in text
    assert "Another 12 had no time at risk" in text
    assert "It leaves out 24 of the 48 people with MCI" in text
    assert "24 of them were followed for less than 3 years" in text
    assert "The task conversion keeps all who were followed" in text
    table = adgraph.predict(study.folder, "conversion", adni=tmp_path / "adni")
    assert (len(table), (table["visit"] != "").sum()) == (60, 12)
    assert set(table.attrs["excluded"].values()) == {
        "not at risk: the model is for people with MCI"
    }
    assert "Those used have" not in text
    assert "visit" not in adgraph.predict(study.folder, "MCIn-MCIp", adni=tmp_path / "adni")
    with study.params() as params:
        params["tasks"]["age"] = {"continuous": "age"}
    assert not re.search("no outcome|Warning", study.call("adgraph", "check", "."))


@pytest.mark.slow
def test_dvc_runs_each_outcome_and_reruns_what_an_edit_concerns(tmp_path):
    study = study_in(tmp_path)
    assert methods_trained(study.dvc("repro")) == {"fusion", "logistic"}
    assert "c_index" in (study / "results/summary/metrics.json").read_text()
    study.set(tasks__dementia__horizon=2.5)
    tasks = {step.split("/")[2] for step in study.dvc("repro") if step.startswith("fits/")}
    assert tasks == {"dementia"}
    study.assert_equals_a_fresh_run()
    inputs = write_cohort(tmp_path / "new", 1, 9)
    assert set(adgraph.predict(study.folder, "dementia", **inputs)["horizon_years"]) == {2.5}
    assert len(adgraph.predict(study.folder, "adas", **inputs)) == 9
    study.set(data__all_visits=True)
    study.dvc("repro")
    assert "at_visit" in study.table("fits/multimodal/adas/fusion/part0/predictions")


@pytest.mark.slow
def test_dementia_in_paquid_from_the_first_visit(real_data, tmp_path):
    study = init(
        tmp_path / "study",
        *("--participants", real_data / "paquid/paquid.csv", "--method", "fusion"),
        *("--column", "visit=age", "--column", "sex=male"),
        *("--time-to-event", "agedem:dem", "--time-since", "age", "--block", "daily=HIER,CESD"),
        *("--block", "cognition=MMSE,BVRT,IST", "--block", "people=age,male,CEP"),
    )
    study.snakemake()
    [row] = study.table("summary/overall").itertuples()
    assert row.tested == 420
    assert 0.76 <= row.mean <= 0.82
    text = text_of(study / "results/report/report.html")
    assert re.search(r"cognition alone has a C-index of \S+ To age and sex \S+ it adds \d", text)


@pytest.mark.slow
def test_age_in_ixi(real_data, tmp_path):
    inputs = (
        "--participants",
        real_data / "ixi/participants.tsv",
        "--desikan68",
        real_data / "ixi",
    )
    study = init(tmp_path / "study", *inputs, "--continuous", "age", "--method", "fusion")
    study.snakemake("rank")
    assert study.table("summary/scores").set_index("metric")["mean"]["mae"] <= 7.0
    assert "age" not in " ".join(study.table("summary/confounds")["variables"])


def test_every_visit_of_folders_and_maps_is_read_as_its_own(tmp_path):
    sizes = {"AD": 12, "NC": 12}
    cohort = simulate(2, maps=sizes, freesurfer=sizes)
    by_label = cohort.participants.sort_values("diagnosis", kind="stable").index
    names = {old: f"sub-{k // 2:02}_ses-M{12 * (k % 2):02}" for k, old in enumerate(by_label)}
    people, maps, folders = (
        table.rename(index=names) for table in (cohort.participants, cohort.aal90, cohort.desikan68)
    )
    cohort = replace(cohort, participants=people[["diagnosis"]], aal90=maps, desikan68=folders[1:])
    for name in ("participants.tsv", "maps", "freesurfer"):
        cohort.write(tmp_path / name)
    study = init(
        tmp_path / "study",
        *("--participants", tmp_path / "participants.tsv", "--all-visits", *QUICK[:4]),
        *("--aal90", tmp_path / "maps", "--desikan68", tmp_path / "freesurfer"),
    )
    study.snakemake("subset")
    rows = study.table("cohort/tasks/multimodal/AD-NC/subjects")
    rows.index = rows["participant_id"] + rows["at_visit"].map(
        {"bl": "_ses-M00", "m12": "_ses-M12"}
    )
    assert list(rows["Hippocampus_L"]) == pytest.approx(
        list(maps["Hippocampus_L"][rows.index]), rel=0.002
    )
    expected = folders["lh_cuneus_thickness"][1:].reindex(rows.index)
    assert list(rows["lh_cuneus_thickness"]) == pytest.approx(
        list(expected), abs=0.001, nan_ok=True
    )
    assert len(rows) == 24
