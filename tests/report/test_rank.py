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
    for name in TABLES:
        assert set(summary(whole, name)["data"]) == {"simulated"}, name


def test_the_docs_list_every_column():
    docs = (Path(__file__).parents[2] / "docs" / "outputs.md").read_text()
    for name, columns in TABLES.items():
        [listed] = re.findall(rf"^\| `{name}.tsv` \|.*\|(.*)\|$", docs, re.MULTILINE)
        assert re.findall("`(.+?)`", listed) == columns.split()


def test_a_score_counts_validation_subjects_among_those_learnt_from(whole):
    scores = by_split(whole, "label-ratio/01/gcn", metrics.accuracy_score)[:6]
    [row] = summary(whole, "scores", method="gcn", label_ratio=0.1, metric="accuracy").itertuples()
    error = scores.std(ddof=1) * np.sqrt(1 / 6 + 20 / 60)
    assert (row.task, row.n) == ("01", 6)
    assert (row.mean, row.sd) == pytest.approx((scores.mean(), scores.std(ddof=1)))
    assert (row.ci_low, row.ci_high) == pytest.approx(stats.t.interval(0.95, 5, row.mean, error))


def test_an_ablation_is_paired_with_the_same_splits(whole):
    full, ablated = (
        by_split(whole, f"label-ratio/01/{name}", metrics.accuracy_score)[-6:]
        for name in ("idgcn", "idgcn-np")
    )
    rows = summary(whole, "comparisons", method="idgcn", other="idgcn-np", metric="accuracy")
    [row] = rows.itertuples()
    assert (row.label_ratio, row.difference) == pytest.approx((0.4, np.mean(full - ablated)))
    assert row.p_plain == pytest.approx(stats.ttest_rel(full, ablated).pvalue)
    assert row.p_plain < row.p_corrected <= row.p_holm


def test_ablations_do_not_compete_with_means_over_all_ratios(whole):
    assert list(summary(whole, "overall", experiment="label-ratio")["method"]) == ["idgcn", "gcn"]


def test_regression_scores_are_means_over_folds(whole):
    rmse = by_split(whole, "regression/01/gm-com", metrics.root_mean_squared_error)
    r = by_split(whole, "regression/01/gm-com", lambda *pair: stats.pearsonr(*pair).statistic)
    assert list(summary(whole, "regression")["mean"]) == pytest.approx([rmse.mean(), r.mean()])


def test_a_shuffle_that_ties_counts_against_the_true_labels(whole):
    assert list(summary(whole, "permutation")["p"]) == [2 / 20]


def test_cost_sums_over_all_analyses(whole):
    # Nested CV, regression, permutation and the frozen model have 6 splits, and the sites 2.
    [row] = summary(whole, "cost", method="gm-com").itertuples()
    assert (row.fits, row.epochs) == (26 * 2, 26 * 30)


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


def test_small_subgroups_are_suppressed(study):
    made = study(site=["tiny"] * 4 + ["patients"] * 20 + ["large"] * 56)
    made.classify(made.task("label-ratio"), "gcn", repeats=30)
    rows = made.rank()["subgroups"].set_index("group")[["people", "accuracy", "balanced_accuracy"]]
    assert rows.loc[["tiny", "patients", "large"]].notna().sum(axis=1).tolist() == [0, 2, 3]


@pytest.mark.parametrize(
    ("selects", "order", "frequency"),
    [(False, [1, 0, 2, 3], [1, 0.5, 0, 0]), (True, [1, 0, 2, 3], [1, 0.5, 0.5, 0])],
)
def test_regions_rank_by_frequency_then_importance(study, selects, order, frequency):
    made = study()
    made.procedure = replace(made.procedure, top=2)
    task = made.task("nested-cv", columns=AAL[:4])
    importance = pd.DataFrame([[9, 2, 1, 0], [0, 1, 0, 0]], columns=AAL[:4]).assign(split=[0, 1])
    splits = made.splits(task, repeats=2)
    made.add("nested-cv", task, "any", selects, splits=splits, importance=importance)
    regions = made.rank()["regions"]
    assert list(regions["region"]) == [AAL[place] for place in order]
    assert list(regions["frequency"]) == frequency
    assert list(regions["rank"]) == [1, 2, 3, 4]
    assert set(regions["direction"]) == {"lower"}
