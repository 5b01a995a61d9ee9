"""A methods section, written from the settings that the study ran with."""

import platform
import re
from importlib.metadata import version

from adgraph.atlases.columns import feature_type
from adgraph.report import wording
from adgraph.report.blocks import Blocks, Items, Text
from adgraph.report.results import Results
from adgraph.report.wording import counted, listed
from adgraph.scoring import confound_check

_LIBRARIES = ("numpy", "scipy", "pandas", "torch", "scikit-learn", "numba", "nibabel", "matplotlib")

# Keyed by a pattern for the names of the methods that they concern.
_DEPARTURES = {
    "idgcn(-np|-ni|-l2)?": [
        "IDGCN's losses are averaged over subjects and not summed, so that their balance does not "
        "depend on the cohort's size. Its learned graph is already row-stochastic, and is not "
        "normalised again.",
        "IDGCN's proximal step thresholds by step size × λ1 × λ. The printed threshold, λ, erases "
        "W when λ is 1 or more.",
        "IDGCN's paper gives no hidden size, dropout, weight decay or start for W. W starts at 0.1 "
        "times the identity, and the others are in the table of settings. The weight of the "
        "graph's norm, which the paper also calls λ1, is a setting of its own.",
        "IDGCN's ranking comes from the setting with the best pre-classifier among those that keep "
        "enough regions, since the GCN's loss hardly depends on W.",
    ],
    "idgcn-plus": [
        "IDGCN-plus is adgraph's own variant. It learns its features in closed form, rebuilds the "
        "graph among them, and gives each subject's own features a direct path to the output."
    ],
    "glcn": ["GLCN follows its paper's equations, from which its published code differs."],
    "rfslda": [
        "RFS-LDA's η is held fixed, since its adaptive form diverges with fewer labels than "
        "features."
    ],
    "gm-(ct|gmv|com|concat)": [
        "Graph matching's sums over pairs and triples are divided by N and N², so that one grid "
        "serves any cohort."
    ],
    "(gm|lasso)-(ct|gmv|com|concat)": [
        "In LASSO and graph matching, λ1 is a fraction of the value that selects nothing. Each "
        "linear kernel is divided by its number of features, and a feature type that selects "
        "nothing drops out."
    ],
    "logistic|svm|demographics": ["The linear baselines are in neither paper."],
    ".+": [
        "Balanced accuracy is reported beside accuracy, and the tests allow for overlapping splits "
        "and for multiple comparisons.",
        "The grids are those in the table of settings, which need not be the papers' own.",
    ],
}


def methods(results: Results) -> Blocks:
    spec = results.spec
    data = "The data were simulated. " if spec["simulated"] else ""
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    yield Text(
        f"{data}The analysis used adgraph {version('adgraph')} (Python "
        f"{platform.python_version()}, {libraries}) with the {spec['protocol']} protocol and seed "
        f"{spec['seed']}. Within a task all methods had the same splits, and test labels played no "
        f"part in scaling, selection, stopping, tuning or ranking. {_corrections(results)}"
    )
    if results.runs("label-ratio"):
        yield Text(_label_ratio(results), "Few labels.")
    if results.runs("nested-cv"):
        yield Text(_nested_cv(results), "Nested cross-validation.")
    yield Text(_statistics(results), "Statistics.")


def departures(results: Results) -> Blocks:
    ran = {run["method"] for run in results.spec["runs"]}
    patterns = [key for key in _DEPARTURES if any(re.fullmatch(key, method) for method in ran)]
    yield Items(
        "Departures from the papers", [text for key in patterns for text in _DEPARTURES[key]]
    )
    yield Items(
        "References",
        [
            "Zhu Y, Ma J, Yuan C, Zhu X (2022). Interpretable learning based Dynamic Graph "
            "Convolutional Networks for Alzheimer's Disease analysis. Information Fusion.",
            "Liu F, Suk H-I, Wee C-Y, Chen H, Shen D (2013). High-order graph matching based "
            "feature selection for Alzheimer's disease identification. MICCAI.",
            "Nadeau C, Bengio Y (2003). Inference for the generalization error. "
            "Machine Learning 52.",
            "Nogueira S, Sechidis K, Brown G (2018). On the stability of feature selection "
            "algorithms. Journal of Machine Learning Research 18(174).",
        ],
    )


def _corrections(results: Results) -> str:
    settings = results.spec["settings"]
    confounds, steps = settings["confounds"], []
    if confounds["regress"]:
        names = listed(name.replace("head_size", "head size") for name in confounds["regress"])
        steps.append(f"The features were corrected for {names} by linear regression.")
    if confounds["harmonise"]:
        steps.append(
            f"Sites with at least {confounds['min_site_size']} subjects outside the test set were "
            "harmonised with ComBat. Unseen sites, and smaller ones (at most about a quarter of "
            "the subjects), were left as they were."
        )
    steps.append(
        "Corrections were fitted without the test subjects and without the diagnosis."
        if steps
        else "The features were not corrected for age, sex or site."
    )
    weights = "weighted equally" if settings["class_weights"] else "not reweighted"
    return " ".join([*steps, f"Classes were {weights} in training."])


def _features(results: Results, experiment: str) -> str:
    task = results.tasks(experiment)[0]
    columns = results.features[experiment, task["name"]]
    types = listed(dict.fromkeys(wording.MEASURES[feature_type(column)] for column in columns))
    return (
        f"{len(columns)} regional measures of {types} ({results.atlas_name(task['feature_set'])})"
    )


def _names(results: Results, experiment: str) -> str:
    return "; ".join(
        dict.fromkeys(results.label(run["method"]) for run in results.runs(experiment))
    )


def _label_ratio(results: Results) -> str:
    settings = results.spec["settings"]["label_ratio"]
    features = _features(results, "label-ratio")
    divided = settings["head_size_correction"] and "volume" in features
    neighbours = settings["neighbours"] or "round(√n)"
    # Graph models, and they alone, record their device.
    on_gpu = results.rows("diagnostics", metric="gpu")["mean"]
    graph = (
        f" Graph models began with a graph of each subject's {neighbours} nearest neighbours, and "
        f"were trained on {'a GPU' if on_gpu.any() else 'the CPU'}."
    )
    return (
        f"The design is that of Zhu et al. (2022). The features were {features}, "
        f"{'divided by' if divided else 'not divided by'} head size. In "
        f"{counted(settings['splits'], 'stratified split')} at each label ratio, "
        f"{listed(map(wording.ratio, settings['ratios']))} of the subjects were labelled for "
        "training, and the rest were halved into validation and test sets. The experiment is "
        "transductive: steps that use no label, such as z-scoring, saw every subject's features."
        f"{graph * (not on_gpu.empty)} Validation labels chose the settings and the stopping "
        "epoch, and no method was refitted on them. They are supervision all the same, so more "
        "labels were used than the ratio says. "
        f"The methods were: {_names(results, 'label-ratio')}."
    )


def _nested_cv(results: Results) -> str:
    settings = results.spec["settings"]["nested_cv"]
    features, repeats = _features(results, "nested-cv"), settings["repeats"]
    sentences = [
        f"The design is that of Liu et al. (2013). The features were {features}.",
        "Volumes were divided by head size."
        * (settings["head_size_correction"] and "volume" in features),
        "Thickness was divided by the subject's own standard deviation in the region."
        * (settings["thickness_scale"] == "own" and "thickness" in features),
        f"Stratified {settings['folds']}-fold cross-validation was run "
        f"{'once' if repeats == 1 else f'{repeats} times'}, with settings chosen in "
        f"{settings['inner_folds']} inner folds.",
        "Z-scoring, selection and tuning saw the training fold only.",
        "Classes were sampled down to equal size in each repeat." * settings["balance"],
    ]
    if targets := settings["clinical_targets"]:
        sentences.append(f"Feature selection had {listed(targets)} as targets beside the label.")
    if results.runs("leave-site-out"):
        sentences.append("The procedure was repeated with each site that has every class held out.")
    if results.runs("permutation"):
        sentences.append(
            f"It was tested against {settings['permutations']} shuffles of the labels."
        )
    sentences.append(f"The methods were: {_names(results, 'nested-cv')}.")
    return " ".join(filter(None, sentences))


def _statistics(results: Results) -> str:
    confounds = (
        " Whether demographics or site alone predict the label was tested with a cross-validated "
        f"least-squares classifier and {confound_check.PERMUTATIONS} shuffles of the labels."
    )
    return (
        "Scores are means over splits. Confidence intervals and paired t-tests use the variance "
        "correction of Nadeau and Bengio (2003), with Holm's correction over all pairs of methods "
        "in a task. Balanced accuracy was tested against chance in the same way, one-sided. "
        f"Regions were ranked by the share of splits in which they were in the top {results.top} "
        "or, for LASSO and graph matching, were selected; the stability of that choice is the "
        "index of Nogueira et al. (2018)." + confounds * (not results.rows("confounds").empty)
    )
