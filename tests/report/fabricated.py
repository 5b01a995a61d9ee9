"""A made-up results folder in the pipeline's layout, with scores whose strength is known."""

import json
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd

from adgraph.atlases import aal, desikan
from adgraph.files import read_tsv, write_json, write_tsv
from adgraph.pipeline.stages import rank, report

AAL = list(aal.REGIONS)
DESIKAN = [f"{name}_{kind}" for kind in ("volume", "thickness") for name in desikan.REGIONS]
SETTINGS = {
    "label_ratio": {
        "ratios": [0.1, 0.4],
        "splits": 6,
        "feature_set": "aal90",
        "feature_type": "volume",
        "head_size_correction": False,
        "neighbours": None,
    },
    "nested_cv": {
        "repeats": 2,
        "folds": 3,
        "inner_folds": 5,
        "feature_set": "desikan68",
        "thickness_scale": "cohort",
        "head_size_correction": True,
        "balance": False,
        "clinical_targets": [],
        "clinical_scores": [],
        "leave_site_out": False,
        "permutations": 0,
    },
    "confounds": {"regress": [], "harmonise": False, "min_site_size": 5},
    "class_weights": False,
    "desikan68": {"parcellation": "desikan"},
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
        self.spec = {
            "simulated": True,
            "protocol": "quick",
            "seed": 1,
            "top": 15,
            "feature_sets": [],
            "labels": {},
            "tasks": [],
            "runs": [],
            "left_out": [],
            "settings": json.loads(json.dumps(SETTINGS)),
        }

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
        subjects = subjects.join(pd.DataFrame(values, subjects.index, columns))
        folder = f"cohort/tasks/{experiment}/{name}"
        write_tsv(subjects, self.path(f"{folder}/subjects.tsv"))
        write_json({"features": list(columns)}, self.path(f"{folder}/task.json"))
        feature_set = "aal90" if columns[0] in AAL else "desikan68"
        self.spec["feature_sets"] = sorted({*self.spec["feature_sets"], feature_set})
        task = {"experiment": experiment, "name": name, "classes": list(classes)}
        task |= {"feature_set": feature_set, "folder": f"results/{folder}"}
        self.spec["tasks"].append(task)
        return task | {"subjects": subjects, "columns": list(columns)}

    def add(self, analysis, task, method, selects=False, **tables):
        """Write `tables` in two parts, as a long run is."""
        folders = [f"fits/{analysis}/{task['name']}/{method}/part{part}" for part in (0, 1)]
        for name, table in tables.items():
            half = len(table) // 2
            for folder, rows in zip(folders, (table[:half], table[half:]), strict=True):
                write_tsv(rows, self.path(f"{folder}/{name}.tsv"))
        self.spec["labels"][method] = method.upper()
        self.spec["runs"].append(
            {"analysis": analysis, "task": task["name"], "method": method, "selects": selects}
            | {"folders": [f"results/{folder}" for folder in folders], "grid": {"C": [0.1, 1]}}
        )

    def splits(self, task, ratios=(0.1, 0.4), repeats=6, **further):
        count = len(task["subjects"])
        ratios = ratios if task["experiment"] == "label-ratio" else [np.nan]
        table = pd.DataFrame(
            [(ratio, repeat) for ratio in ratios for repeat in range(repeats)],
            columns=["label_ratio", "repeat"],
        )
        table.insert(0, "split", (table["label_ratio"] == 0.4) * repeats + table["repeat"])
        n_train = (table["label_ratio"] * count).fillna(count - count // 4).astype(int)
        constant = {"n_test": count // 4, "setting": '{"C": 1}', "fits": 2, "epochs": 30}
        return table.assign(n_train=n_train, **constant, **further)

    def classify(self, task, method, signal=2.0, analysis=None, keep=None, **design):
        """`signal` is added to the true class's score. With `keep`, that many are selected."""
        splits, classes, columns = self.splits(task, **design), task["classes"], task["columns"]
        predictions = []
        for split in splits["split"]:
            test = task["subjects"].groupby("label").sample(frac=0.25, random_state=split)
            scores = self.random.normal(size=(len(test), len(classes)))
            scores += signal * (test["label"].to_numpy()[:, None] == np.array(classes))
            rows = {
                "split": split,
                "participant_id": test["participant_id"],
                "truth": test["label"],
            }
            rows["prediction"] = np.array(classes)[scores.argmax(axis=1)]
            rows |= {f"score_{name}": scores[:, index] for index, name in enumerate(classes)}
            predictions.append(pd.DataFrame(rows))
        importance = self.random.random((len(splits), len(columns))) + self.random.random(
            len(columns)
        )
        importance[:, :5] += 2
        if keep is not None:
            importance[(-importance).argsort().argsort() >= keep] = 0
        tables = {"splits": splits}
        if method != "anova":
            tables["predictions"] = pd.concat(predictions)
        if method not in ("gcn", "demographics"):
            tables["importance"] = splits[["split"]].join(pd.DataFrame(importance, columns=columns))
        self.add(analysis or task["experiment"], task, method, keep is not None, **tables)

    def freeze(self, task, method):
        folder = f"fits/frozen/{task['name']}/{method}/{task['experiment']}"
        write_tsv(self.splits(task), self.path(f"{folder}/splits.tsv"))
        model = {"method": method, "experiment": task["experiment"], "task": task["name"]}
        model["validation"] = {"balanced_accuracy": 0.8, "auc": 0.9, "brier": 0.13, "log_loss": 0.4}
        write_json(model, self.path(f"{folder}/model.json"))
        run = {"analysis": "frozen", "task": task["name"], "method": method, "selects": False}
        self.spec["runs"].append(run | {"folders": [f"results/{folder}"], "grid": {}})

    def maps(self, atlas):
        """A mean map that is the atlas's own outline."""
        labels = np.asarray(atlas.dataobj)[::3, ::3, ::3]
        affine = atlas.affine @ np.diag([3, 3, 3, 1])
        nib.save(nib.Nifti1Image(labels, affine), self.path("features/aal90_atlas.nii.gz"))
        mean = (labels > 0) * np.float32(0.6)
        nib.save(nib.Nifti1Image(mean, affine), self.path("features/aal90_mean.nii.gz"))
        similarity = self.people[["participant_id"]].assign(similarity=0.9)
        write_tsv(similarity, self.path("features/aal90_similarity.tsv"))

    def rank(self):
        out = self.path("summary/scores.tsv").parent
        rank.run(self.spec, out)
        return {path.stem: read_tsv(path, ("group",)) for path in out.glob("*.tsv")}

    def report(self):
        self.rank()
        subjects = self.people.copy()
        for name in self.spec["feature_sets"]:
            subjects[name], subjects[f"{name}_outlier"] = True, subjects.index == 3
            provenance = {"software": {"FreeSurfer 6.0": 30, "FreeSurfer 7.4": 50}, "notes": []}
            write_json(provenance, self.path(f"features/{name}_provenance.json"))
        write_tsv(subjects, self.path("cohort/subjects.tsv"))
        excluded = {"participant_id": "sub-Q9999", "reason": "sub-Q9999.nii is empty"}
        excluded |= {"feature_set": "all", "category": "unreadable features", "lost": True}
        write_tsv(pd.DataFrame([excluded]), self.path("cohort/exclusions.tsv"))
        counts = {"people": len(subjects) + 1, "used": len(subjects), "excluded": 1}
        write_json(counts | {"not_selected": 0}, self.path("cohort/counts.json"))
        out = self.path("report/report.html").parent
        report.run(self.spec, out)
        return out


def with_everything(study, first="AD", second="NC", name=None):
    """Add both experiments and every further analysis for one pair of classes."""
    task = study.task("label-ratio", (first, second), name=name)
    for method, signal in {"idgcn": 2.5, "gcn": 0.3, "anova": 0}.items():
        top = {} if method == "gcn" else {"top_accuracy": study.random.uniform(0.6, 0.9, 12)}
        study.classify(task, method, signal, **top)
    study.classify(task, "idgcn-np", ratios=[0.4])
    splits = study.splits(task, [0.4])
    grid = pd.MultiIndex.from_product(
        [splits["split"], ["lambda0", "lambda2"], [0.001, 1, 1000]],
        names=["split", "parameter", "value"],
    ).to_frame(index=False)
    scores = study.random.uniform(0.6, 0.9, len(grid))
    sensitivity = grid.assign(accuracy=scores, balanced_accuracy=scores)
    study.add("sensitivity", task, "idgcn", splits=splits, sensitivity=sensitivity)

    task = study.task("nested-cv", (first, second), DESIKAN, name)
    for method, signal in {"gm-com": 2.5, "lasso-com": 2.4}.items():
        study.classify(task, method, signal, keep=20, n_selected=20, reconstruction_error=0.6)
    study.classify(task, "gm-com", analysis="leave-site-out", repeats=2)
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
    study.spec["left_out"] = [
        {"experiment": "nested-cv", "method": "gm-ct", "reason": "it needs thickness"}
    ]
    return study
