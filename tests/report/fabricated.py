"""A made-up results folder in the pipeline's layout, with scores whose strength is known."""

import shutil
from dataclasses import replace
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from scipy.special import softmax

from adgraph.analyses.added_value import comparisons
from adgraph.analyses.analysis import Run, Task
from adgraph.analyses.final import FinalSettings
from adgraph.analyses.label_ratio import LabelRatioSettings
from adgraph.analyses.multimodal import MultimodalSettings
from adgraph.analyses.nested_cv import NestedCvSettings
from adgraph.atlases import aal, desikan
from adgraph.data import stored
from adgraph.data.design import Design
from adgraph.files import read_tsv, write_json, write_tsv
from adgraph.methods.catalog import METHODS
from adgraph.params import Confounds
from adgraph.pipeline.stages.rank import Rank
from adgraph.pipeline.stages.report import Report
from adgraph.pipeline.stages.subset import LACKING, CountClasses
from adgraph.pipeline.stages.train import ListRuns
from adgraph.report.results import Procedure
from tests.data.people import block_of, dataset_of

SAVED_MODEL = Path(__file__).parents[1] / "study/saved/format1/gm-com"
AAL = list(aal.REGIONS)
DESIKAN = [f"{name}_{kind}" for kind in ("volume", "thickness") for name in desikan.REGIONS]
SECTIONS = {
    "label_ratio": LabelRatioSettings(ratios=[0.1, 0.4], splits=6),
    "multimodal": MultimodalSettings(repeats=2, folds=3),
    "final_models": FinalSettings(),
    "nested_cv": NestedCvSettings(repeats=2, folds=3),
}


class Fabricated:
    """Add tasks and runs, then call `rank` or `report` with `folder` as the working directory."""

    def __init__(self, folder, classes=("AD", "NC"), size=40, sites=("north", "south"), **known):
        self.folder = Path(folder)
        self.random = np.random.default_rng(0)
        count = size * len(classes)
        self.people = pd.DataFrame(
            {
                "participant_id": [f"sub-Q{number:04}" for number in range(count)],
                "label": np.repeat(classes, size),
                "age": np.tile(self.random.normal(72, 7, size).round(1), len(classes)),
                "sex": np.resize(["F", "F", "M", "M"], count),
                "site": np.resize(sites, count),
                "mmse": self.random.integers(20, 31, count),
            }
        ).assign(**known)
        self.people = self.people.dropna(axis=1, how="all")
        self.procedure = Procedure(True, "quick", 1, 15, False, Confounds(), SECTIONS)
        self.titles = {"aal90": "AAL-90", "desikan68": "Desikan-68"}
        self.tasks, self.runs, self.blocks, self.labels = [], [], {}, {}

    def path(self, name):
        path = self.folder / "results" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def task(self, experiment, classes=("AD", "NC"), columns=AAL, name=None):
        """The first five columns are 1 SD lower in the first class."""
        name = name or "-".join(classes)
        subjects = self.people[self.people["label"].isin(classes)]
        values = self.random.normal(10, 1, (len(subjects), len(columns)))
        values[subjects["label"] == classes[0], :5] -= 1
        people = subjects.set_index("participant_id")
        labels = pd.Index(classes).get_indexer(people.pop("label"))
        dataset = dataset_of(classes, labels, pd.DataFrame(values, people.index, columns), people)
        kind = "aal90" if columns[0] in AAL else "desikan68"
        self.blocks[kind] = block_of(columns, kind, self.titles[kind])
        task = Task(experiment, name, list(classes), [Design(kind, "all", kind == "desikan68")])
        Path(task.folder).mkdir(parents=True)
        stored.write_dataset(replace(dataset, blocks=(self.blocks[kind],)), Path(task.folder), {})
        write_tsv(people[:0][[]], Path(task.folder, LACKING))
        self.tasks.append(task)
        return vars(task) | {"task": task, "subjects": subjects, "columns": list(columns)}

    def add(self, analysis, task, method, selects=False, parts=("part0", "part1"), **tables):
        """Write `tables` in two parts, as a long run is. Returns their folders."""
        folders = [f"results/fits/{analysis}/{task['name']}/{method}/{part}" for part in parts]
        for name, table in tables.items():
            for folder, rows in zip(
                folders, np.array_split(range(len(table)), len(parts)), strict=True
            ):
                Path(folder).mkdir(parents=True, exist_ok=True)
                write_tsv(table.iloc[rows], Path(folder, f"{name}.tsv"))
        label = self.labels.get(method, method.upper())
        declared = METHODS.get(method, METHODS["svm"])
        made = declared.but(name=method, label=label, selects=selects, grid={"C": [0.1, 1]})
        self.runs.append(Run(analysis, task["task"], made, folders))
        return folders

    def splits(self, task, ratios=(0.1, 0.4), repeats=6, **further):
        count = len(task["subjects"])
        ratios = ratios if task["experiment"] == "label-ratio" else [np.nan]
        table = pd.DataFrame(
            [(ratio, repeat) for ratio in ratios for repeat in range(repeats)],
            columns=["label_ratio", "repeat"],
        ).assign(held_out_site=None)
        table.insert(0, "split", (table["label_ratio"] == 0.4) * repeats + table["repeat"])
        n_train = (table["label_ratio"] * count).fillna(count - count // 4).astype(int)
        constant = {"n_test": count // 4, "setting": '{"C": 1}', "fits": 2, "epochs": 30}
        return table.assign(n_train=n_train, **constant, **further)

    def classify(self, task, method, signal=2.0, analysis=None, keep=None, **design):
        """`signal` is added to the true class's score. With `keep`, that many are selected."""
        splits, columns = self.splits(task, **design), task["columns"]
        importance = self.random.random((len(splits), len(columns))) + self.random.random(
            len(columns)
        )
        importance[:, :5] += 2
        if keep is not None:
            importance[(-importance).argsort().argsort() >= keep] = 0
        if analysis == "leave-site-out":
            splits["held_out_site"] = task["subjects"]["site"].unique()
        tables = {"splits": splits}
        if method != "anova":
            tables["predictions"] = self.predictions(task, splits, signal)
        if method not in ("gcn", "demographics"):
            for name, values in {"importance": importance, "separation": importance / 5}.items():
                tables[name] = splits[["split"]].join(pd.DataFrame(values, columns=columns))
        if method in ("idgcn", "anova"):
            tables["top_predictions"] = self.predictions(task, splits, 1)
        self.add(analysis or task["experiment"], task, method, keep is not None, **tables)

    def predictions(self, task, splits, signal):
        subjects, classes, predictions = task["subjects"], task["classes"], []
        for split, site in zip(splits["split"], splits["held_out_site"], strict=True):
            test = subjects.groupby("label").sample(frac=0.25, random_state=split)
            test = subjects[subjects["site"] == site] if site else test
            scores = self.random.normal(size=(len(test), len(classes)))
            scores += signal * (test["label"].to_numpy()[:, None] == np.array(classes))
            rows = {
                "split": split,
                "participant_id": test["participant_id"],
                "truth": test["label"],
            }
            rows["prediction"] = np.array(classes)[scores.argmax(axis=1)]
            scores = softmax(scores, axis=1)
            rows |= {f"score_{name}": scores[:, index] for index, name in enumerate(classes)}
            predictions.append(pd.DataFrame(rows))
        return pd.concat(predictions)

    def freeze(self, task, method):
        [folder] = self.add(
            "frozen", task, method, True, [task["experiment"]], splits=self.splits(task)
        )
        shutil.copytree(SAVED_MODEL, folder, dirs_exist_ok=True)

    def maps(self, atlas):
        """A mean map that is the atlas's own outline."""
        labels = np.asarray(atlas.dataobj)[::3, ::3, ::3]
        affine = atlas.affine @ np.diag([3, 3, 3, 1])
        nib.save(nib.Nifti1Image(labels, affine), self.path("features/aal90_atlas.nii.gz"))
        mean = (labels > 0) * np.float32(0.6)
        nib.save(nib.Nifti1Image(mean, affine), self.path("features/aal90_mean.nii.gz"))
        similarity = self.people[["participant_id"]].assign(similarity=0.9)
        write_tsv(similarity, self.path("features/aal90_similarity.tsv"))

    def run(self, step):
        Path(step.folder).mkdir(parents=True, exist_ok=True)
        step.run(Path(step.folder))
        return self.folder / step.folder

    def rank(self):
        own = self.procedure
        self.run(ListRuns(self.runs))
        out = self.run(
            Rank(
                self.tasks,
                self.runs,
                own.confounds,
                own.top,
                own.seed,
                own.simulated,
                own.class_weights,
            )
        )
        return {path.stem: read_tsv(path, ("group",)) for path in out.glob("*.tsv")}

    def report(self):
        self.rank()
        self.run(CountClasses(self.tasks))
        blocks = stored.BLOCKS.dump_python(tuple(self.blocks.values()))
        write_json(blocks, self.path("features/blocks.json"))
        write_tsv(pd.DataFrame({"region": AAL[:5]}), self.path("features/simulated_atrophy.tsv"))
        subjects = self.people.assign(split_group=self.people["participant_id"])
        for name in self.blocks:
            subjects[f"has_{name}"], subjects[f"{name}_outlier"] = True, subjects.index == 3
            provenance = {"software": {"FreeSurfer 6.0": 30, "FreeSurfer 7.4": 50}, "notes": []}
            write_json(provenance, self.path(f"features/{name}_provenance.json"))
        write_tsv(self.people, self.path("features/participants.tsv"))
        write_json({"text": []}, self.path("features/participants.json"))
        write_tsv(subjects, self.path("cohort/subjects.tsv"))
        excluded = {"participant_id": "sub-Q9999", "reason": "sub-Q9999.nii is empty"}
        excluded |= {"feature_set": "all", "category": "unreadable features", "lost": True}
        write_tsv(pd.DataFrame([excluded]), self.path("cohort/exclusions.tsv"))
        counts = {"people": len(subjects) + 1, "used": len(subjects), "excluded": 1}
        write_json(counts | {"not_selected": 0}, self.path("cohort/counts.json"))
        return self.run(Report(self.tasks, self.runs, self.procedure))


def with_everything(study, first="AD", second="NC", name=None):
    """Add both experiments and every further analysis for one pair of classes."""
    task = study.task("label-ratio", (first, second), name=name)
    graph = {"graph_shift": 0.4, "graph_shift_to_self": 0.3, "within_class_chance": 0.5}
    for figure, before, after in (("self_weight", 0.1, 0.4), ("within_class", 0.6, 0.7)):
        graph |= {f"{figure}_before": before, f"{figure}_after": after}
    study.classify(task, "idgcn", 2.5, **graph)
    study.classify(task, "gcn", 0.3)
    study.classify(task, "anova")
    study.classify(task, "idgcn-np", ratios=[0.4])
    splits = study.splits(task, [0.4])
    predictions = pd.concat(
        study.predictions(task, splits, 1).assign(parameter=parameter, value=value)
        for parameter in ("lambda0", "lambda2")
        for value in (0.001, 1, 1000)
    )
    study.add("sensitivity", task, "idgcn", splits=splits, predictions=predictions)

    task = study.task("multimodal", (first, second), DESIKAN, name)
    study.classify(task, "fusion", 2)
    splits, rows = study.splits(task), comparisons(stored.read_dataset(task["task"].folder))
    models = dict.fromkeys(model for models in rows.values() for model in models)
    predictions = pd.concat(
        study.predictions(task, splits, len(used) / 2).assign(model=number)
        for number, used in enumerate(models)
    )
    study.add("blocks", task, "fusion", splits=splits, predictions=predictions)

    task = study.task("nested-cv", (first, second), DESIKAN, name)
    for method, signal in {"gm-com": 2.5, "lasso-com": 2.4}.items():
        study.classify(task, method, signal, keep=20, n_selected=20, reconstruction_error=0.6)
    study.classify(
        task, "gm-com", analysis="leave-site-out", repeats=study.people["site"].nunique()
    )
    splits = study.splits(task)
    scores = study.people.loc[task["subjects"].index, ["participant_id", "mmse"]]
    predictions = scores.rename(columns={"mmse": "truth"}).assign(
        split=np.resize(splits["split"], len(scores)),
        score="mmse",
        prediction=scores["mmse"] + study.random.normal(0, 2, len(scores)),
    )
    study.add("regression", task, "gm-com", splits=splits, predictions=predictions)
    null = np.r_[0.9, study.random.uniform(0.4, 0.6, 18), 0.9]
    permutations = pd.DataFrame({"permutation": range(20), "balanced_accuracy": null})
    study.add("permutation", task, "gm-com", splits=splits, permutations=permutations)
    study.freeze(task, "gm-com")
    [folder] = study.add("nested-cv", task, "gm-ct", parts=["part0"], splits=splits[:0])
    write_json({"reason": "it needs thickness"}, Path(folder, "left_out.json"))
    return study
