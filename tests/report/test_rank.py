import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from adgraph.analyses.catalog import TABLES
from adgraph.files import read_tsv
from tests.report.fabricated import AAL


def summary(study, name, **wanted):
    rows = read_tsv(study.path(f"summary/{name}.tsv"), ("group",))
    for column, value in wanted.items():
        rows = rows[rows[column] == value]
    return rows


def written(study, run, name="predictions"):
    return pd.concat(map(read_tsv, sorted(study.path(f"fits/{run}").glob(f"*/{name}.tsv"))))


def by_split(study, run, score):
    splits = written(study, run).groupby("split")
    return np.array([score(rows["truth"], rows["prediction"]) for _, rows in splits])


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("scores", "experiment task positive method label_ratio metric mean sd n"),
        ("regions", "experiment task method region rank frequency"),
        ("cost", "method fits epochs"),
    ],
)
def test_public_tables_begin_with_their_public_columns(whole, name, columns):
    assert " ".join(summary(whole, name).columns).startswith(columns)


def test_every_table_has_rows_and_says_that_it_is_simulated(whole):
    for name in TABLES.keys() - {"coefficients", "risk_groups"}:  # of real models, and of events
        assert set(summary(whole, name)["data"]) == {"simulated"}, name


def test_the_docs_list_every_column():
    docs = (Path(__file__).parents[2] / "docs" / "outputs.md").read_text()
    for name, columns in TABLES.items():
        [listed] = re.findall(rf"^\| `{name}.tsv` \|.*\|(.*)\|$", docs, re.MULTILINE)
        assert re.findall("`(.+?)`", listed) == columns.split()


def test_a_score_is_the_mean_over_the_splits_of_its_label_ratio(whole):
    scores = by_split(whole, "label-ratio/01/gcn", metrics.accuracy_score)[:6]
    [row] = summary(whole, "scores", method="gcn", label_ratio=0.1, metric="accuracy").itertuples()
    assert (row.task, row.n) == ("01", 6)
    assert (row.mean, row.sd) == pytest.approx((scores.mean(), scores.std(ddof=1)))
    assert row.ci_low < row.mean < row.ci_high


def test_unseen_sites_are_scored_together(whole):
    rows = written(whole, "leave-site-out/01/gm-com")
    [row] = summary(whole, "overall", experiment="leave-site-out").itertuples()
    pooled = metrics.balanced_accuracy_score(rows["truth"], rows["prediction"])
    assert (row.mean, row.n, row.tested) == pytest.approx((pooled, 3, 80))
    assert row.ci_low < row.mean < row.ci_high


def test_the_best_of_two_close_methods_is_corrected_and_a_clear_winner_is_not(whole):
    best = summary(whole, "best").set_index("experiment")
    assert best["corrected"]["label-ratio"] == best["mean"]["label-ratio"]
    assert best["corrected"]["nested-cv"] < best["mean"]["nested-cv"] - 0.002


def test_an_ablation_is_paired_with_the_same_splits(whole):
    full, ablated = (
        by_split(whole, f"label-ratio/01/{name}", metrics.accuracy_score)[-6:]
        for name in ("idgcn", "idgcn-np")
    )
    rows = summary(whole, "comparisons", method="idgcn", other="idgcn-np", metric="accuracy")
    [row] = rows.itertuples()
    assert (row.label_ratio, row.difference) == pytest.approx((0.4, np.mean(full - ablated)))
    assert row.p_plain == pytest.approx(stats.ttest_rel(full, ablated).pvalue)
    assert row.p_plain <= row.p_corrected <= row.p_holm


def test_ablations_do_not_compete_with_means_over_all_ratios(whole):
    assert list(summary(whole, "overall", experiment="label-ratio")["method"]) == ["idgcn", "gcn"]


def test_regression_scores_are_means_over_folds(whole):
    rmse = by_split(whole, "regression/01/gm-com", metrics.root_mean_squared_error)
    r = by_split(whole, "regression/01/gm-com", lambda *pair: stats.pearsonr(*pair).statistic)
    assert list(summary(whole, "regression")["mean"]) == pytest.approx([rmse.mean(), r.mean()])


def test_a_shuffle_that_ties_counts_against_the_true_labels(whole):
    assert list(summary(whole, "permutation")["p"]) == [2 / 20]


def test_cost_sums_over_all_analyses(whole):
    # Nested CV, regression, permutation and the frozen model have 6 splits, and the sites 3.
    [row] = summary(whole, "cost", method="gm-com").itertuples()
    assert (row.fits, row.epochs) == (27 * 2, 27 * 30)


def test_dvc_metrics_hold_each_methods_balanced_accuracy(whole):
    headline = json.loads(whole.path("summary/metrics.json").read_text())
    scores = by_split(whole, "nested-cv/01/gm-com", metrics.balanced_accuracy_score)
    assert headline["nested-cv"]["01"]["gm-com"] == {"balanced_accuracy": round(scores.mean(), 4)}


def test_subgroups_count_each_person_once(whole):
    predictions = written(whole, "label-ratio/01/gcn").merge(whole.people)
    rows = predictions[predictions["site"] == "01"]
    weights = 1 / rows.groupby("participant_id")["split"].transform("size")
    expected = metrics.balanced_accuracy_score(rows.truth, rows.prediction, sample_weight=weights)
    [row] = summary(whole, "subgroups", method="gcn", by="site", group="01").itertuples()
    assert (row.people, row.balanced_accuracy) == pytest.approx((weights.sum(), expected))
    assert row.ci_low < expected < row.ci_high


def test_a_small_subgroup_joins_another_so_that_no_total_gives_it_away(study):
    made = study(site=["tiny"] * 4 + ["patients"] * 20 + ["large"] * 53 + [None] * 3)
    made.classify(made.task("label-ratio"), "gcn", repeats=30)
    rows = made.rank()["subgroups"].query("by == 'site'").set_index("group")
    assert rows["people"].dropna().to_dict() == {"large": 53, "(others)": 24, "(not given)": 3}
    assert rows.loc[["tiny", "patients", "(not given)"], "accuracy"].isna().all()
    assert rows["balanced_accuracy"].dropna().index.tolist() == ["large"]


def ranked(made, name, selects, importance, separation):
    task = made.task("nested-cv", columns=AAL[:4], name=name)
    tables = {
        key: pd.DataFrame(values, columns=AAL[:4], index=[0, 1]).assign(split=[0, 1])
        for key, values in {"importance": importance, "separation": [separation] * 2}.items()
    }
    made.add("nested-cv", task, "any", selects, splits=made.splits(task, repeats=2), **tables)


@pytest.mark.parametrize(
    ("selects", "order", "frequency"),
    [(False, [1, 0, 2, 3], [1, 0.5, 0, 0]), (True, [2, 0, 1, 3], [0.5, 0.5, 1, 0])],
)
def test_regions_rank_by_frequency_or_if_selected_by_separation(study, selects, order, frequency):
    made = study()
    made.procedure = replace(made.procedure, top=2)
    ranked(made, "t", selects, [[9, 2, 1, 0], [0, 1, 0, 0]], [0.2, 0.01, 0.3, 0.4])
    regions = made.rank()["regions"]
    assert list(regions["region"]) == [AAL[place] for place in order]
    assert list(regions["frequency"]) == frequency
    assert list(regions["rank"]) == [1, 2, 3, 4]
    assert set(regions["direction"]) == {"lower"}


def test_tasks_at_chance_do_not_lead_the_ranking_over_tasks(study):
    made = study()
    ranked(made, "clear", False, [[1, 0, 0, 0]] * 2, [0.3, 0, 0, 0])
    for name in ("noise", "more"):
        ranked(made, name, False, [[0, 1, 0, 0]] * 2, [0, 0.02, 0, 0])
    regions = made.rank()["regions_over_tasks"]
    assert list(regions["region"][:2]) == AAL[:2]
    assert list(regions["frequency"][:2]) == pytest.approx([1 / 3, 2 / 3])
