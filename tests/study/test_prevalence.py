"""Probabilities at the class shares that the user states."""

import numpy as np
import pytest

from adgraph.analyses.analysis import Conditions
from adgraph.analyses.fitting.frozen import freeze
from adgraph.analyses.fitting.model_files import Description
from adgraph.analyses.fitting.probabilities import probability_metrics
from adgraph.errors import StudyError
from adgraph.methods.interface import Compute
from adgraph.prediction.prevalence import at_prevalence
from tests.analyses.methods import built_in
from tests.analyses.test_frozen import probabilities
from tests.data.people import random_task, unequal
from tests.study.test_saved_models import SAVED, predict

THREE = ("AD", "MCI", "NC")


def model_of(task):
    frozen, validation, _ = freeze(built_in("logistic"), task, 3, 0, Conditions(), Compute())
    classes = list(task.outcome.names)
    shares = dict.fromkeys(classes, 1 / len(classes))
    return frozen, Description.model_construct(classes=classes, class_shares=shares), validation


@pytest.fixture(scope="module")
def three():
    return model_of(random_task(classes=THREE))[:2]


def test_probabilities_are_calibrated_at_equal_shares_or_at_the_stated_one():
    frozen, model, validation = model_of(unequal(random_task(1600, 0.6), 4))
    assert validation["calibration_error"] < 0.05
    equal = random_task(9000, 0.6, seed=1)
    for prevalence, new in ((None, equal), (0.1, unequal(equal, 9))):
        own = probabilities(at_prevalence(frozen, model, prevalence)[0], new)
        assert own[:, 0].mean() == pytest.approx(prevalence or 0.5, abs=0.02)
        assert probability_metrics(new.outcome.labels, own)["calibration_error"] < 0.04


def test_a_model_of_noise_in_unequal_classes_gives_the_stated_shares_and_calls_nobody_ill():
    frozen, model, validation = model_of(unequal(random_task(120, 0), 6))
    np.testing.assert_allclose(probabilities(frozen, random_task()), 0.5, atol=1e-6)
    assert (validation["sensitivity"], validation["specificity"]) == (0, 1)
    rare = at_prevalence(frozen, model, 0.05)[0]
    np.testing.assert_allclose(probabilities(rare, random_task())[:, 0], 0.05, atol=1e-6)


def test_the_class_that_is_left_out_takes_the_rest(three):
    _, shares = at_prevalence(*three, {"NC": 0.7, "AD": 0.1})
    assert shares == pytest.approx({"AD": 0.1, "MCI": 0.2, "NC": 0.7})
    _, rounded = at_prevalence(*three, dict.fromkeys(THREE, 0.33))
    assert list(rounded.values()) == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize(
    ("prevalence", "message"),
    [
        (0.1, "a share for all but one of AD, MCI, NC"),
        (10, "write 10% as 0.1"),
        (float("nan"), "above 0 and below 1"),
        ({"CN": 0.5}, "names 'CN', but the task's classes are AD, MCI, NC"),
        ({"AD": 0.3, "MCI": 0.7}, "add up to 1, which leaves nothing for NC"),
        (dict.fromkeys(THREE, 0.2), "add up to 0.6, which is not 1"),
    ],
)
def test_mistakes_are_named(three, prevalence, message):
    with pytest.raises(StudyError, match=message):
        at_prevalence(*three, prevalence)


def test_a_model_of_format_1_does_not_guess_its_shares():
    assert set(predict(SAVED / "format1/logistic")["prevalence"]) == {"as weighted in training"}
    with pytest.raises(StudyError, match="does not record the class shares"):
        predict(SAVED / "format1/logistic", prevalence=0.1)
