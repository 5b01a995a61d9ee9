"""The feature learning of `idgcn-plus`: class scores from few labels and many unlabelled subjects.

With X the subjects' features and T their centred class indicators, W minimises

    sum_i weight_i |t_i - x_i W - b|^2 + shrinkage tr(W' P^-1 W)

P is the prior covariance of W's columns. It favours the directions in which all subjects vary,
equal weights in the two hemispheres, and the regions in which the predicted classes differ.
"""

from dataclasses import dataclass

import numpy as np

from adgraph.methods.interface import Floats, Ints, Setting

_COVARIANCE_SHRINKAGE = 0.3
_FOCUS_ROUNDS = 3
# Scores have unit variance; times this they are the logits of the unlabelled subjects' classes.
_SHARPNESS = 2.0
_MATCHING_STEPS = 10
_DAMPING_POWER = 2
_TINY = 1e-12


@dataclass(frozen=True)
class Cohort:
    """What is learned from all subjects' features, with no label.

    Attributes:
        features: (subjects, features), centred.
        homologues: (features,) the same region's column in the other hemisphere.
        root: The fourth root of the shrunk covariance, so that P starts as its square root.
        global_axis: The first principal axis: in brain data, everything larger or smaller.
        local_variance: Each feature's variance off that axis.
    """

    features: Floats
    homologues: Ints
    root: Floats
    global_axis: Floats
    local_variance: Floats


@dataclass(frozen=True)
class Discriminant:
    """`features @ weights + bias` scores the classes as if they were equally common.

    `features @ embedding` is the space whose inner product is the learned prior P.
    `importance` is a feature's difference between the predicted classes times that between the
    labelled ones, and zero where the two disagree.
    """

    weights: Floats
    bias: Floats
    embedding: Floats
    importance: Floats


def describe(features: Floats, homologues: Ints | None) -> Cohort:
    centred = features - features.mean(axis=0, dtype=np.float64)
    n, d = centred.shape
    variances, axes = np.linalg.eigh(centred.T @ centred / n)
    shrunk = (1 - _COVARIANCE_SHRINKAGE) * variances + _COVARIANCE_SHRINKAGE
    return Cohort(
        features=centred,
        homologues=np.arange(d) if homologues is None else homologues,
        root=axes * shrunk**0.25 @ axes.T,
        global_axis=axes[:, -1],
        local_variance=axes[:, :-1] ** 2 @ variances[:-1].clip(min=0),
    )


def learn(cohort: Cohort, known: Floats, setting: Setting) -> Discriminant:
    """Alternate between fitting W, guessing the unlabelled subjects' classes and focusing P.

    `known` is (subjects, classes): one-hot for the labelled, and zero for the others. Every class
    needs a labelled subject.
    """
    x, symmetry = cohort.features, setting["symmetry"]
    labelled = known.any(axis=1, keepdims=True)
    shares = known.sum(axis=0) / known.sum()

    def fit(memberships: Floats, factor: Floats) -> Floats:
        return _ridge(x, memberships, factor, setting["shrinkage"])

    def guess(weights: Floats, trust: float = setting["self_training"]) -> Floats:
        logits = _SHARPNESS * x @ weights
        guessed = _softmax(logits + _offsets(logits, shares))
        return np.where(labelled, known, trust * guessed)

    # Left-right differences keep 1 - symmetry of their prior variance.
    mixing = (1 - np.sqrt(1 - symmetry)) / 2
    start = (1 - mixing) * cohort.root + mixing * cohort.root[cohort.homologues]
    factor = np.column_stack([start, np.zeros(len(start))])  # As wide as a gated one.
    memberships = guess(fit(known, factor))
    for _ in range(_FOCUS_ROUNDS if setting["focus"] else 0):
        relevance = _local_effects(cohort, memberships)
        relevance += symmetry / 2 * (relevance[cohort.homologues] - relevance)
        gates = 1 + setting["focus"] * (relevance / (relevance.mean() + _TINY) - 1)
        factor = _gated(start, np.sqrt(gates), cohort.global_axis)
        memberships = guess(fit(known, factor))
    weights = fit(memberships, factor)
    bias = _offsets(x @ weights, shares) - np.log(shares)
    # W also weighs regions that only cancel noise, so rank by what sets its classes apart.
    agreement = _class_differences(x, guess(weights, trust=1)) * _class_differences(x, known)
    return Discriminant(weights, bias, factor, agreement.mean(axis=0).clip(min=0))


def _ridge(x: Floats, memberships: Floats, factor: Floats, shrinkage: float) -> Floats:
    """W for P = factor factor', with classes weighed equally, scaled to scores of variance 1."""
    members = memberships.any(axis=1)
    n_classes = memberships.shape[1]
    balanced = memberships[members] * (memberships.sum() / n_classes / memberships.sum(axis=0))
    weights = balanced.sum(axis=1)
    design = (x[members] - weights @ x[members] / weights.sum()) @ factor
    gram = design.T * weights @ design + shrinkage * np.eye(factor.shape[1])
    solution = np.linalg.solve(gram, design.T @ balanced)
    # Stages of one disease lie near a line, so the lesser directions are mostly noise.
    fitted = design @ solution
    strengths, directions = np.linalg.eigh(fitted.T @ fitted)
    damping = directions * (strengths / (strengths[-1] + _TINY)) ** _DAMPING_POWER @ directions.T
    coefficients = factor @ solution @ damping
    return np.asarray(coefficients / (np.std(x @ coefficients) + _TINY))


def _offsets(logits: Floats, shares: Floats) -> Floats:
    """What to add to the logits for the mean probabilities to equal the classes' shares."""
    probabilities, factors = _softmax(logits), shares
    for _ in range(_MATCHING_STEPS):
        factors = shares * len(logits) / (1 / (probabilities @ factors) @ probabilities)
    return np.log(factors)


def _local_effects(cohort: Cohort, memberships: Floats) -> Floats:
    """Each feature's squared effect size, once the shift that most regions share is taken off."""
    differences, axis = _class_differences(cohort.features, memberships), cohort.global_axis
    ratios = np.divide(differences, axis, out=np.zeros_like(differences), where=axis != 0)
    # A median, since a mean would pass a few regions' effects on to all the others.
    shift = np.quantile(ratios, 0.5, axis=1, weights=np.abs(axis), method="inverted_cdf")
    local = differences - np.outer(shift, axis)
    return np.asarray(np.square(local).mean(axis=0) / (cohort.local_variance + 1e-6))


def _gated(factor: Floats, gates: Floats, axis: Floats) -> Floats:
    """Scale each feature's prior by its gate, leaving the prior along the global axis alone."""
    gated = gates[:, None] * factor
    along = np.linalg.norm(axis @ factor) * axis
    return np.column_stack([gated - np.outer(axis, axis @ gated), along])


def _class_differences(x: Floats, memberships: Floats) -> Floats:
    means = (memberships / memberships.sum(axis=0)).T @ x
    return np.asarray(means - means.mean(axis=0))


def _softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))
