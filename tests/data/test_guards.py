import numpy as np
import pytest

from adgraph.data.guards import check_names, screened
from adgraph.errors import StudyError
from adgraph.params import Confounds, Predictors
from adgraph.scoring.confound_check import confound_rows
from adgraph.scoring.finished_runs import TaskCohort
from tests.data.people import random_task, with_block

RANDOM = np.random.default_rng(0)
DEFINING = ["MMSE", "NACCMMSE", "CDR-SB", "GlobalCDR", "CDGLOBAL", "LDELTOTAL", "folstein"]
FAIR = ["ADAS13", "CDR2", "CD40", "MoCA"]


def scores(classes):
    columns = {name: RANDOM.normal(size=60) for name in DEFINING + FAIR}
    return with_block(random_task(classes=classes), "tests", **columns)


def test_scores_that_define_the_diagnosis_predict_it_only_if_allowed():
    kept, withheld = screened(scores(("AD", "NC")), "t", Predictors(), "Folstein")
    assert (kept.blocks[1].features, withheld) == (FAIR, DEFINING)
    kept, _ = screened(scores(("AD", "NC")), "t", Predictors(allow=["cdr_sb"]), "Folstein")
    assert kept.blocks[1].features == ["CDR-SB", *FAIR]


def test_a_name_that_matches_nothing_is_refused():
    blocks = scores(("AD", "NC")).blocks
    check_names(Predictors(leave_out=["notes", "thickness"], allow=["CDR"]), blocks, ["Notes"])
    with pytest.raises(StudyError, match=r"leave_out names ADAS, .* Did you mean adas13"):
        check_names(Predictors(leave_out=["ADAS"]), blocks, [])


def test_they_are_fair_predictors_of_conversion():
    assert screened(scores(("pMCI", "sMCI")), "t", Predictors())[1] == []


def test_columns_and_blocks_can_be_left_out_but_not_all():
    kept, _ = screened(scores(("AD", "NC")), "t", Predictors(leave_out=["volume", "moca"]))
    assert [(part.name, len(part.columns)) for part in kept.parts] == [
        ("thickness", 10),
        ("tests", 4),
    ]
    with pytest.raises(StudyError, match=r"no predictor is left\. The diagnosis is made from MMSE"):
        screened(scores(("AD", "NC")).select(["MMSE"]), "t", Predictors())


@pytest.mark.parametrize(
    "disguise",
    [
        lambda labels: labels == 1,
        lambda labels: np.array([5, 1, 3])[labels] + 6 * (np.arange(150) % 2),
        lambda labels: 20 * labels + RANDOM.uniform(0, 20, 150),
        lambda labels: np.where(np.arange(150) < 60, labels, np.nan),
        lambda labels: np.r_[1, labels[1:]],
    ],
    ids=["indicator", "codes in no order", "what was cut into classes", "with gaps", "one error"],
)
def test_the_outcome_in_disguise_is_refused_unless_allowed(disguise):
    task = random_task(150, classes="abc")
    task = with_block(task, "own", x=disguise(task.outcome.labels))
    with pytest.raises(StudyError, match=r"'x' of the block own .* the outcome in disguise"):
        screened(task, "t", Predictors())
    screened(task, "t", Predictors(allow=["x"]))


def test_a_strong_marker_and_a_lucky_one_in_a_few_people_are_not():
    task = random_task(200)
    labels = task.outcome.labels
    lucky = np.where(np.arange(200) < 10, labels, np.nan)
    screened(
        with_block(task, "own", strong=3 * labels + RANDOM.normal(size=200), lucky=lucky),
        "t",
        Predictors(),
    )


@pytest.mark.parametrize(("shares", "found"), [((0.8, 0.3), True), ((0.5, 0.5), False)])
def test_who_has_a_block_enters_the_confound_check(shares, found):
    task, random = random_task(200), np.random.default_rng(1)
    has = random.random(200) < np.array(shares)[task.outcome.labels]
    task = with_block(task, "pet", x=np.where(has, random.normal(size=200), np.nan))
    rows = {
        row["predictor"]: row for row in confound_rows(TaskCohort("", "", task, Confounds()), 0)
    }
    assert (rows["gaps"]["p_holm"] < 0.05) == found
