"""Cox's model, ridge regression and fusion's other outcomes, against independent libraries."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

from adgraph import FusionClassifier, FusionRegressor, FusionSurvival
from adgraph.errors import NotApplicable
from adgraph.methods.baselines import cox, estimator, ridge
from adgraph.methods.fusion.process import fit_process
from adgraph.methods.hazards import RiskSets, fit_cox, risk
from adgraph.methods.interface import Compute, Data, Split

SHAPES = pytest.mark.parametrize("features", [6, 150])


def sample(n=120, features=6, tied=True, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(n, features))
    onset = random.exponential(5 * np.exp(-x[:, :3] @ [0.8, -0.5, 0.3]))
    last = random.uniform(1, 9, n)
    onset, last = np.ceil([onset, last]) if tied else (onset, last)
    return x, np.minimum(onset, last), onset <= last


def everyone(values, events=None, weights=None):
    rows = np.ones(len(values), bool)
    labels = 0 * rows if events is None else 1 - events
    return [Split(labels, rows, ~rows, rows * 1.0 if weights is None else weights, 0, values)]


@SHAPES
@pytest.mark.parametrize("tied", [False, True])
def test_the_penalised_cox_model_is_scikit_survivals(features, tied):
    x, years, events = sample(features=features, tied=tied)
    data, settings = Data(x, 1, horizons=np.array([3.0])), [{"C": 1}, {"C": 0.01}]
    fits = cox.fit_grid(data, everyone(years, events), settings, Compute(keep_state=True))
    for state, setting in zip(fits.states[0], settings, strict=True):
        reference = CoxPHSurvivalAnalysis(1 / setting["C"], ties="efron", tol=1e-13)
        reference.fit(x, Surv.from_arrays(events, years))
        assert_allclose(state["weights"], reference.coef_, atol=1e-6)
    if not tied:  # its baseline hazard is Breslow's
        expected = [1 - curve(3.0) for curve in reference.predict_survival_function(x)]
        assert_allclose(risk(fits.scores[0, 1, :, 0]), expected, atol=1e-6)


@pytest.mark.filterwarnings("ignore:.*weights are not integers")
def test_weights_ties_and_the_information_are_those_of_lifelines():
    x, years, events = sample()
    weights = np.random.default_rng(1).uniform(0.3, 2, len(x))
    table = pd.DataFrame(x).rename(columns=str).assign(t=years, e=events, w=weights)
    reference = CoxPHFitter().fit(
        table, "t", "e", weights_col="w", fit_options={"precision": 1e-12}
    )
    sets = RiskSets(years, events, weights)
    slopes, converged = fit_cox(x, sets, 1e9)
    assert converged
    assert_allclose(slopes, reference.params_, atol=1e-5)
    assert_allclose(
        np.linalg.inv(sets.information(x, x @ slopes)), reference.variance_matrix_, atol=1e-6
    )
    assert sets.loss(x @ slopes) == pytest.approx(-reference.log_likelihood_)


def test_without_features_yearly_ties_still_give_the_share_who_had_the_event():
    years = np.repeat([1.0, 2, 3], [300, 200, 500])
    sets = RiskSets(years, years < 3, np.ones(1000))
    found = risk(sets.log_hazards(np.zeros(1000), np.array([0.5, 1, 2])))
    assert_allclose(found, [0, 0.3, 0.5], atol=1e-3)


@SHAPES
def test_ridge_regression_is_scikit_learns(features):
    x, values, _ = sample(features=features)
    weights = np.random.default_rng(1).uniform(0.3, 2, len(x))
    fits = ridge.fit_grid(Data(x, 1), everyone(values, None, weights), [{"C": 0.1}], Compute())
    assert_allclose(fits.scores[0, 0, :, 0], Ridge(10).fit(x, values, weights).predict(x))


def test_a_users_estimator_predicts_its_own_kind_of_outcome_only():
    x, years, events = sample(tied=False)
    timed, split = Data(x, 1, horizons=np.array([3.0])), everyone(years, events)
    theirs = [{"estimator": "sksurv.linear_model.CoxPHSurvivalAnalysis", "alpha": 10}]
    assert_allclose(
        estimator.fit_grid(timed, split, theirs, Compute()).scores,
        cox.fit_grid(timed, split, [{"C": 0.1}], Compute()).scores,
        atol=1e-4,
    )
    regressor = [{"estimator": "sklearn.linear_model.Ridge"}]
    found = estimator.fit_grid(Data(x, 1), everyone(years), regressor, Compute()).scores
    assert_allclose(found[0, 0, :, 0], Ridge().fit(x, years).predict(x))
    with pytest.raises(NotApplicable, match="does not predict a time to an event"):
        estimator.fit_grid(timed, split, regressor, Compute())


@SHAPES
def test_a_persons_visits_are_left_out_together(features):
    x, values, _ = sample(60, features)
    people, weights = np.arange(60) ** 2 % 23, np.linspace(0.3, 1, 60)
    people = np.unique(people, return_inverse=True)[1]
    found = fit_process(x, np.zeros(features, int), values[:, None], weights, 1.5, people)
    own = people == people[7]
    reference = Ridge(1 / found.variances[0]).fit(x[~own], values[~own], weights[~own])
    assert_allclose(found.left_out[own, 0], reference.predict(x[own]), atol=1e-6)


@pytest.mark.parametrize("kind", [FusionClassifier, FusionRegressor])
def test_further_copies_of_a_person_change_nothing(kind):
    x, values, _ = sample(80, 20)
    y, rows = (
        values > 3 if kind is FusionClassifier else values,
        np.r_[range(80), [3] * 30, [8] * 5],
    )
    x[::7, 0] = np.nan
    once, often = kind().fit(x, y), kind().fit(x[rows], y[rows], people=rows)
    predict = kind.predict_proba if kind is FusionClassifier else kind.predict
    assert_allclose(predict(often, x), predict(once, x), atol=1e-4)


def test_with_many_people_fusion_has_the_coefficients_of_cox():
    x, years, events = sample(4000)
    y = Surv.from_arrays(events, years)
    model = FusionSurvival().fit(x, y)
    expected = CoxPHSurvivalAnalysis(ties="efron").fit(x, y).coef_
    assert_allclose(model.coef_ / model.scale_, expected, atol=0.01)
    assert model.score(x, y) == pytest.approx(
        concordance_index_censored(events, years, model.predict(x))[0]
    )


def test_fusion_finds_the_block_that_foretells_the_event():
    (x, years, events), (new, *truth) = sample(150, 103), sample(2000, 103, seed=1)
    y, blocks = np.c_[years, events], ["markers"] * 3 + ["noise"] * 100
    weighted, flat = (FusionSurvival(each).fit(x, y) for each in (blocks, None))
    assert weighted.block_weights_["markers"] > 0.6
    assert weighted.score(new, np.transpose(truth)) > flat.score(new, np.transpose(truth)) + 0.03
    risks = weighted.predict_risk(new, [0.5, 1, 3, 5])
    assert (risks[:, 0] == 0).all()
    assert (np.diff(risks) > 0).all()
    assert_allclose(weighted.predict_risk(new, 3), risks[:, 2])
    assert cross_val_score(FusionSurvival(blocks), x, y, cv=3).min() > 0.6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda y: y[:, ::-1], "second column, the event, must be 0 or 1"),
        (lambda y: y[:, 0], "y needs two columns"),
        (lambda y: y * [1, 0], "no event"),
        (lambda y: y - [1, 0], "the time, must be above 0"),
        (lambda y: y[1:], "inconsistent numbers"),
    ],
)
def test_a_bad_outcome_is_named(change, message):
    x, years, events = sample()
    with pytest.raises(ValueError, match=message):
        FusionSurvival().fit(x, change(np.c_[years, events]))


def test_no_risk_is_given_beyond_the_follow_up():
    x, years, events = sample()
    with pytest.raises(ValueError, match="Nobody was followed beyond the time 9"):
        FusionSurvival().fit(x, np.c_[years, events]).predict_risk(x, 20)


def test_the_regressor_follows_a_ceiling_and_keeps_a_line():
    random = np.random.default_rng(0)
    x = random.normal(size=(3300, 10))
    line, noise = 3 * x[:, :4].sum(axis=1), random.normal(size=3300)
    for truth, most in ((line, 0.4), (line.clip(max=0), 0.5)):  # a line misses the second by 1.8
        model = FusionRegressor().fit(x[:300], (truth + noise)[:300])
        assert np.std(model.predict(x[300:]) - truth[300:]) < most


def test_the_regressor_passes_scikit_learns_checks():
    check_estimator(FusionRegressor(), on_skip=None)
