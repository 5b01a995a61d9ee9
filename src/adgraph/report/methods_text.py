"""A methods section, written from the settings that the study ran with."""

import platform
from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import version

from adgraph.analyses.analysis import Run, Task
from adgraph.analyses.final import FinalSettings
from adgraph.analyses.label_ratio import LabelRatioSettings
from adgraph.analyses.multimodal import MultimodalSettings
from adgraph.analyses.nested_cv import NestedCvSettings
from adgraph.data.outcome_columns import in_years
from adgraph.params import CLASS, EVENT, HOLD_OUT, NUMBER
from adgraph.report import wording
from adgraph.report.blocks import Blocks, Items, Text
from adgraph.report.primary import primaries
from adgraph.report.results import Results
from adgraph.report.wording import counted, listed
from adgraph.scoring import confound_check

_LIBRARIES = ("numpy", "scipy", "pandas", "torch", "scikit-learn", "numba", "nibabel", "matplotlib")
_DEPARTURES = [
    "Balanced accuracy is reported beside accuracy, and the tests allow for overlapping splits and "
    "for multiple comparisons.",
    "The grids are those in the table of settings, which need not be the papers' own.",
]


_EVENTS = (
    "Times were right-censored, and censoring, death included, was taken to say nothing of the "
    "risk. Folds were stratified by the event. The models are Cox's, with Efron's rule for ties "
    "and a ridge penalty; fusion has one penalty for each block, chosen by the marginal "
    "likelihood. The C-index is Harrell's, and decided between methods and blocks. The AUC "
    "(cumulative cases, dynamic controls) and the Brier score at the horizon were weighted by the "
    "inverse of the Kaplan-Meier chance of being followed. Effects are hazard ratios from a Cox "
    "model of each feature alone."
)
_NUMBERS = (
    "Folds were stratified by bands of the outcome. Fusion's prediction was bent by a rising curve "
    "of five straight pieces, fitted to leave-one-out predictions. R² is against the variance of "
    "all who were tested, and decided between methods and blocks. Effects are correlations."
)


def methods(results: Results) -> Blocks:
    procedure = results.procedure
    data = "The data were simulated. " if procedure.simulated else ""
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    yield Text(
        f"{data}The analysis used adgraph {version('adgraph')} (Python "
        f"{platform.python_version()}, {libraries}) with the {procedure.protocol} protocol and "
        f"seed {procedure.seed}. Within a task all methods had the same splits, and test labels "
        "played no part in scaling, selection, stopping, tuning or ranking. "
        + _corrections(results)
    )
    yield Text(_participants(results), "Participants and outcomes.")
    if own := primaries(results):
        yield Text(_primary(results, own), "Primary method.")
    if results.runs("multimodal"):
        yield Text(_multimodal(results), "All blocks.")
    if results.runs("label-ratio"):
        yield Text(_label_ratio(results), "Few labels.")
    if results.runs("nested-cv"):
        yield Text(_nested_cv(results), "Nested cross-validation.")
    if results.of(EVENT).all_runs:
        yield Text(_EVENTS, "Time to an event.")
    if results.of(NUMBER).all_runs:
        yield Text(_NUMBERS, "Continuous outcomes.")
    if results.procedure.visit_window is not None:
        yield Text(_visits(results), "Visits.")
    if results.runs("frozen"):
        yield Text(_final_models(results), "Final models.")
    if results.runs(HOLD_OUT):
        yield Text(_held_out(results), "Held-out cohorts.")
    if further := " ".join(_further_tests(results)):
        yield Text(further, "Further tests.")
    yield Text(_statistics(results), "Statistics.")


def _participants(results: Results) -> str:
    tasks = {task.name: task for task in results.all_tasks}.values()
    outcomes = "; ".join(f"{task.name}, {_outcome(results, task)}" for task in tasks)
    withheld = dict.fromkeys(name for names in results.withheld.values() for name in names)
    return (
        "Everyone in the inputs who had an outcome and usable features took part, and no sample "
        "size was calculated. People were excluded for features that were unreadable, out of "
        "range, in another unit or a copy of someone else's, and for a label from another visit. "
        "Relatives, and brains that looked like one person's, stayed on one side of every split. "
        f"The outcomes were: {outcomes}."
    ) + (
        f" The diagnosis rests on {listed(withheld)}, which did not predict it." if withheld else ""
    )


def _outcome(results: Results, task: Task) -> str:
    if task.kind == CLASS:
        return " against ".join(task.classes)
    horizon = f"scored at {in_years(results.horizon(task.name))}" if task.kind == EVENT else ""
    return f"a {task.kind} {horizon}".strip()


def _primary(results: Results, runs: list[Run]) -> str:
    tasks = defaultdict(list)
    for run in runs:
        tasks[f"{run.method.label} ({wording.lower_first(wording.ANALYSES[run.analysis])})"].append(
            run.task.name
        )
    which = "; ".join(f"{method} in {listed(names)}" for method, names in tasks.items())
    classes = (
        " The predicted class was that with the highest score, which for two classes is a "
        "threshold of 50% on the probability. For calibration and decision curves, probabilities "
        "were moved from the class shares that they assume to those of the people tested."
    )
    return (
        f"By the study's settings, it was {which}. Its calibration was "
        "judged on each person's mean prediction over the repeats, in groups and by the slope and "
        "intercept of a regression of the outcome on it, with Wald's intervals. Net benefit is "
        "that of Vickers and Elkin (2006). Scores were also given by age, sex and site, and no "
        "step was taken to make them equal."
    ) + classes * any(run.task.classes for run in runs)


def _final_models(results: Results) -> str:
    return (
        "Each was tuned and then refitted on all of its task's people. The same procedure was "
        f"cross-validated in {results.procedure.section(FinalSettings).folds} folds, and any "
        "probabilities were calibrated on those predictions by Platt scaling. A model whose "
        "predictions there did not clearly beat chance gives everyone the same answer."
    )


def _held_out(results: Results) -> str:
    adapted = (
        f" Each model was also tested after {results.procedure.adapt_on} controls of each site, "
        "drawn by chance, had adapted it: their mean difference from the study's norms for age, "
        "sex and head size was shrunk within each block, and taken off the other people's imaging "
        "features."
    )
    return (
        "These people took no part in any fit, scaling or choice, and were predicted once by the "
        "final models. Anyone who had the ID or the family of a training subject, or a brain like "
        "theirs, was not tested. The intervals use the variance over people of each person's part "
        "in the score, and hold for the model as it was fitted."
    ) + adapted * bool(results.procedure.adapt_on)


def _visits(results: Results) -> str:
    halved = (
        " For a time to an event, each visit weighed half as much as the one before, since the "
        "number of a person's later visits would reveal their outcome."
    )
    first = " The experiment with few labels took each person's first visit."
    return (
        (
            "Each visit was a row with its own outcome. Measures were joined to it by the visit's "
            f"name or else by date, and none that was dated over {results.procedure.visit_window} "
            "days from it was used. A person's visits stayed on one side of every split, and "
            "shared one person's weight in training, in scores and in intervals."
        )
        + halved * bool(results.of(EVENT).all_runs)
        + first * bool(results.runs("label-ratio"))
    )


def _further_tests(results: Results) -> Iterator[str]:
    if results.runs("leave-site-out"):
        yield (
            "The procedure was repeated with each site held out in turn, and these predictions "
            "were pooled. Their intervals come from a jackknife over sites, if that is wider."
        )
    if shuffles := list(results.rows("permutation")["permutations"]):
        yield f"The whole procedure was tested against {shuffles[0]} shuffles of the labels."


def departures(results: Results) -> Blocks:
    ran = {run.method.name for run in results.all_runs}
    notes = (
        note for name in results.methods if name in ran for note in results.methods[name].notes
    )
    yield Items("Departures from the papers", [*dict.fromkeys(notes), *_DEPARTURES])
    yield Items(
        "References",
        [
            "Zhu Y, Ma J, Yuan C, Zhu X (2022). Interpretable learning based Dynamic Graph "
            "Convolutional Networks for Alzheimer's Disease analysis. Information Fusion.",
            "Liu F, Suk H-I, Wee C-Y, Chen H, Shen D (2013). High-order graph matching based "
            "feature selection for Alzheimer's disease identification. MICCAI.",
            "Collins GS, Moons KGM, Dhiman P, et al. (2024). TRIPOD+AI statement. BMJ 385:e078378.",
            "Vickers AJ, Elkin EB (2006). Decision curve analysis: a novel method for evaluating "
            "prediction models. Medical Decision Making 26.",
            "Nadeau C, Bengio Y (2003). Inference for the generalization error. "
            "Machine Learning 52.",
            "Tsamardinos I, Greasidou E, Borboudakis G (2018). Bootstrapping the out-of-sample "
            "predictions for efficient and accurate cross-validation. Machine Learning 107.",
            "Nogueira S, Sechidis K, Brown G (2018). On the stability of feature selection "
            "algorithms. Journal of Machine Learning Research 18(174).",
        ],
    )


def _corrections(results: Results) -> str:
    confounds, steps = results.procedure.confounds, []
    if confounds.regress:
        names = listed(name.replace("head_size", "head size") for name in confounds.regress)
        steps.append(f"The features were corrected for {names} by linear regression.")
    if confounds.harmonise:
        steps.append(
            f"The features were harmonised by {listed(confounds.batch).replace('_', ' ')} with "
            f"ComBat (Johnson et al. 2007). Batches with fewer than {confounds.min_site_size} "
            "subjects outside the test set (at most about a quarter of the subjects), and unseen "
            "ones, were left as they were."
        )
    steps.append(
        "Corrections were fitted without the test subjects and without the diagnosis."
        if steps
        else "The features were not corrected for age, sex or site."
    )
    weights = "weighted equally" if results.procedure.class_weights else "not reweighted"
    steps += [f"Classes were {weights} in training."] * bool(results.of(CLASS).all_tasks)
    return " ".join(steps)


def _features(results: Results, experiment: str) -> str:
    described = []
    for block in results.used[results.tasks(experiment)[0].folder]:
        kind = "regional measures" if block.columns[0].atlas else "measures"
        types = listed(part.title for part in block.parts)
        where = f" ({block.title})" * (block.title != types)
        described.append(f"{len(block.columns)} {kind} of {types}{where}")
    gaps = any(column.optional for column in results.columns(experiment).values())
    return "; ".join(described) + " (any gap was filled from the person's other values)" * (
        gaps and experiment != "multimodal"
    )


def _names(results: Results, experiment: str) -> str:
    return "; ".join(dict.fromkeys(run.method.label for run in results.runs(experiment)))


def _divided(results: Results, experiment: str) -> list[str]:
    """The feature sets whose volumes were divided by head size."""
    task = results.tasks(experiment)[0]
    divided = {design.feature_set for design in task.designs if design.head_size_correction}
    blocks = (block for block in results.used[task.folder] if block.name in divided)
    return [
        b.title for b in blocks if any(c.measure.head_size == "proportional" for c in b.columns)
    ]


def _multimodal(results: Results) -> str:
    settings = results.procedure.section(MultimodalSettings)
    divided = _divided(results, "multimodal")
    times = "once" if settings.repeats == 1 else f"{settings.repeats} times"
    sentences = [
        "Everyone who had any block took part.",
        f"The features were: {_features(results, 'multimodal')}.",
        f"In {listed(divided)}, volumes and areas were divided by head size." if divided else "",
        f"Stratified {settings.folds}-fold cross-validation was run {times}. A missing value was "
        "replaced by its mean given the person's other values, under the training fold's shrunk "
        "covariance. Z-scoring and tuning also saw the training fold only.",
        "Fusion is a Gaussian process with one linear kernel for each block. The kernels' weights "
        "maximised the marginal likelihood, and leave-one-out predictions calibrated its "
        "probabilities. It was fitted anew on each block alone, without each block, and on each "
        "block with age, sex and site, and compared (classes by AUC) among the people who had "
        "that block. "
        "These comparisons were not corrected for their number." * bool(results.runs("blocks")),
        f"The methods were: {_names(results, 'multimodal')}.",
    ]
    return " ".join(filter(None, sentences))


def _label_ratio(results: Results) -> str:
    settings = results.procedure.section(LabelRatioSettings)
    features = _features(results, "label-ratio")
    divided = _divided(results, "label-ratio")
    neighbours = settings.neighbours or "round(√n)"
    # Graph models, and they alone, record their device.
    on_gpu = results.rows("diagnostics", metric="gpu")["mean"]
    graph = (
        f" Graph models began with a graph of each subject's {neighbours} nearest neighbours, and "
        f"were trained on {'a GPU' if on_gpu.any() else 'the CPU'}."
    )
    return (
        f"The design is that of Zhu et al. (2022). The features were {features}, "
        f"{'divided by' if divided else 'not divided by'} head size. In "
        f"{counted(settings.splits, 'stratified split')} at each label ratio, "
        f"{listed(map(wording.ratio, settings.ratios))} of the subjects were labelled for "
        "training, and the rest were halved into validation and test sets. The experiment is "
        "transductive: steps that use no label, such as z-scoring, saw every subject's features."
        f"{graph * (not on_gpu.empty)} Validation labels chose the settings and the stopping "
        "epoch, and no method was refitted on them. They are supervision all the same, so more "
        "labels were used than the ratio says. "
        f"The methods were: {_names(results, 'label-ratio')}."
    )


def _nested_cv(results: Results) -> str:
    settings = results.procedure.section(NestedCvSettings)
    features, repeats = _features(results, "nested-cv"), settings.repeats
    sentences = [
        f"The design is that of Liu et al. (2013). The features were {features}.",
        "Volumes were divided by head size." * bool(_divided(results, "nested-cv")),
        "Thickness was divided by the subject's own standard deviation in the region."
        * (settings.thickness_scale == "own" and "thickness" in features),
        f"Stratified {settings.folds}-fold cross-validation was run "
        f"{'once' if repeats == 1 else f'{repeats} times'}, with settings chosen in "
        f"{settings.inner_folds} inner folds.",
        "Z-scoring, selection and tuning saw the training fold only.",
        "Classes were sampled down to equal size in each repeat." * settings.balance,
    ]
    if targets := settings.clinical_targets:
        sentences.append(f"Feature selection had {listed(targets)} as targets beside the label.")
    sentences.append(f"The methods were: {_names(results, 'nested-cv')}.")
    return " ".join(filter(None, sentences))


def _statistics(results: Results) -> str:
    confounds = (
        " Whether demographics, the scans' origin or the gaps alone predict the label was tested "
        f"with a cross-validated least-squares classifier and {confound_check.PERMUTATIONS} "
        "shuffles of the labels."
    )
    return (
        "Scores are means over splits. Their confidence intervals (Wilson's, for shares) and the "
        "paired t-tests use the variance over people of each person's part in the score, doubled "
        "because the same people also train the models. Holm's correction covers all pairs of "
        "methods in a task. The main score was tested against chance in the same way, "
        "one-sided. The best method's score was corrected for its choice by bootstrap "
        "(Tsamardinos et al. 2018). Other intervals over splits use the variance of "
        "Nadeau and Bengio (2003). "
        f"A split chose the regions in its top {results.top} or, for LASSO and graph matching, "
        "those that it selected; the stability of that choice is the index of Nogueira et al. "
        "(2018). Regions were ranked by how often they were chosen. For LASSO and graph matching, "
        "and over tasks, each choice was weighted by the share of the region's variance that lay "
        "between the classes in that split's labelled subjects. Effect sizes between classes are "
        "Hedges' g, with Welch's t-tests corrected by the method of Benjamini and Hochberg."
    ) + confounds * (not results.rows("confounds").empty)
