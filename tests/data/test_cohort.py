import numpy as np
import pandas as pd
import pytest

from adgraph.data.assembly import build_dataset
from adgraph.data.cohort import build_cohort, check_loss
from adgraph.data.design import Design
from adgraph.data.extraction import Extraction
from adgraph.data.identity import match_key
from adgraph.data.labels import PAPER_TASKS, label_names, paper_tasks
from adgraph.data.members import Rules
from adgraph.errors import StudyError
from adgraph.params import Selection
from tests.data.people import block_of

VOLUME, THICKNESS = "lh_insula_volume", "lh_insula_thickness"


def people(labels, **columns):
    return pd.DataFrame({"label": labels}).assign(**columns).rename_axis("participant_id")


def measures(ids, **changes):
    table = pd.DataFrame({VOLUME: 5000.0 + np.arange(len(ids)), THICKNESS: 2.5, "eTIV": 1.5e6}, ids)
    for subject, values in changes.items():
        table.loc[subject, list(values)] = list(values.values())
    return table


def join(participants, extractions, **changes):
    """Also holds every case to the rule that people in equals people used plus people excluded."""
    if not isinstance(extractions, dict):
        extractions = {"desikan68": Extraction(extractions)}
    own = {key: changes.pop(key) for key in ("where", "leave_out") if key in changes}
    changes.setdefault("classes", {name: [["AD", "NC"]] for name in extractions})
    blocks = {name: block_of(found.features.columns) for name, found in extractions.items()}
    cohort = build_cohort(participants, extractions, blocks, Rules(Selection(**own), **changes))
    given = [
        *participants.index,
        *(s for e in extractions.values() for s in (*e.features.index, *e.excluded)),
    ]
    accounted = {*cohort.subjects.index, *cohort.exclusions["participant_id"]}
    counts = cohort.counts()
    assert sorted(map(match_key, accounted)) == sorted(set(map(match_key, given)))
    assert len(accounted) == counts["used"] + counts["not_selected"] + counts["excluded"]
    return cohort


def reasons(cohort):
    return dict(zip(cohort.exclusions["participant_id"], cohort.exclusions["reason"], strict=True))


def test_people_without_a_label_or_features_are_excluded_by_name():
    participants = people({"sub-01": "AD", "b": None, "c": "NC", "d": "MCI"})
    cohort = join(participants, measures(["01", "b", "d", "e"]))
    assert list(cohort.subjects.index) == ["sub-01"]
    assert reasons(cohort) == {
        "b": "no label: the cell is empty",
        "c": "no features: no file or row has this ID",
        "d": "not selected: the label MCI is in no task on their features",
        "e": "no label: not in the participants table",
    }
    assert cohort.counts() == {"people": 5, "used": 1, "not_selected": 1, "excluded": 3}


def test_failed_runs_are_excluded():
    failures = {"b": {VOLUME: 0}, "c": {"eTIV": 1e4}, "d": {"eTIV": 5e6}, "e": {THICKNESS: 2307}}
    cohort = join(people(dict.fromkeys("abcde", "AD")), measures(list("abcde"), **failures))
    assert reasons(cohort) == {
        "b": "lh_insula_volume is not above 0",
        "c": "head size of 0.01 litres is outside 0.8 to 2.4",
        "d": "head size of 5 litres is outside 0.8 to 2.4",
        "e": "lh_insula_thickness is over 10 mm",
    }


def test_one_scan_under_two_ids_is_used_at_most_once():
    features = measures(list("abcd"), b={VOLUME: 5000.0}, d={VOLUME: 5002.0})
    cohort = join(people({"a": "AD", "b": "AD", "c": "AD", "d": "NC"}), features)
    assert reasons(cohort) == {
        "b": "same features as a",
        "c": "same features as d, but another label",
        "d": "same features as c, but another label",
    }


def test_each_feature_set_has_its_own_cohort():
    extractions = {
        "aal90": Extraction(pd.DataFrame({"Insula_L": [1.0, 2.0]}, ["a", "b"]), {"c": "truncated"}),
        "desikan68": Extraction(measures(["b", "c"])),
    }
    cohort = join(people(dict.fromkeys("abc", "AD")), extractions)
    assert cohort.subjects[["has_aal90", "has_desikan68"]].to_numpy().tolist() == [
        [True, False],
        [True, True],
        [False, True],
    ]
    assert reasons(cohort) == {"c": "truncated"}
    with pytest.raises(StudyError, match="1 of 3 people in the aal90 cohort would be lost"):
        check_loss(cohort, list(extractions), 0.2)


def test_losing_over_a_fifth_stops_unless_allowed():
    participants = people(dict.fromkeys("abcde", "AD"))
    check_loss(join(participants, measures(list("abcd"))), ["desikan68"], 0.2)
    cohort = join(participants, measures(list("abc")))
    with pytest.raises(StudyError, match=r"2 of 5 people .* no features: 2, such as d .*max_loss"):
        check_loss(cohort, ["desikan68"], 0.2)
    check_loss(cohort, ["desikan68"], 0.4)


def test_people_filtered_out_on_purpose_are_no_loss():
    ids = ["002_S_0001", "381_S_0002", "sub-ADNI381S0003", "002_S_0004"]
    participants = people(dict(zip(ids, ["AD", "AD", "AD", "SMC"], strict=True)), site=list("aaab"))
    cohort = join(participants, measures(ids), where={"site": ["a"]})
    assert cohort.counts() == {"people": 4, "used": 1, "not_selected": 3, "excluded": 0}


def test_a_covariate_that_a_setting_uses_is_never_filled_in():
    participants = people({"a": "AD", "b": "NC"}, age=[70, np.nan])
    assert reasons(join(participants, measures(["a", "b"]), needed=["age"])) == {
        "b": "no age, which params.yaml uses"
    }
    with pytest.raises(StudyError, match="uses the column 'site', which the participants table"):
        join(participants, measures(["a", "b"]), needed=["site"])


def test_synonyms_are_one_class_and_mci_includes_its_kinds():
    written = ["cn", "Control", "HC", "Dementia", "pMCI", "sMCI", "EMCI", "LMCI"]
    ids = list("abcdefgh")
    tasks = {"desikan68": list(PAPER_TASKS.values())}
    cohort = join(people(dict(zip(ids, written, strict=True))), measures(ids), classes=tasks)
    design = Design("desikan68", "first", head_size_correction=True)
    found, blocks = Extraction(measures(ids)), {"desikan68": block_of(measures(ids).columns)}
    tasks = {
        name: build_dataset(
            cohort.subjects, {"desikan68": found}, blocks, classes, [design], standard_labels=True
        )
        for name, classes in PAPER_TASKS.items()
    }
    assert tasks["3class"].outcome.sizes() == {"AD": 1, "MCI": 4, "NC": 3}
    assert tasks["MCIn-MCIp"].outcome.sizes() == {"MCIp": 1, "MCIn": 1}
    assert tasks["AD-NC"].features.to_dict("list") == {
        VOLUME: [(5000 + n) / 1.5e6 for n in range(4)]
    }


def test_an_unknown_label_is_named_and_never_guessed():
    with pytest.raises(StudyError, match="unknown label 'SMC'"):
        label_names(["AD", "SMC"], standard=True, rename={}, classes=["AD", "NC"])
    assert label_names(["SMC"], standard=True, rename={"SMC": "CN"}, classes=[]) == {"SMC": "NC"}


def test_own_labels_are_taken_as_written():
    own = {"standard": False, "rename": {}, "classes": ["CN", "old"]}
    assert label_names(["CN", "HC"], **own) == {"CN": "CN", "HC": "HC"}
    with pytest.raises(StudyError, match="the label 'Old', and a task has the class 'old'"):
        label_names(["Old"], **own)


def test_the_default_tasks_are_those_that_the_labels_allow():
    assert list(paper_tasks({"AD", "NC"})) == ["AD-NC"]
    assert list(paper_tasks({"AD", "NC", "MCI"})) == ["AD-NC", "AD-MCI", "NC-MCI", "3class"]
    assert paper_tasks({"AD", "NC", "MCIp", "MCIn"}) == PAPER_TASKS


def test_thickness_can_be_scaled_by_the_subjects_own_sd():
    table = measures(["a"]).assign(lh_insula_thicknessstd=0.5)
    design = Design("desikan68", "all", head_size_correction=False, thickness_scale="own")
    features = design.features(table, pd.DataFrame(), design.narrow(block_of(table.columns)))
    assert features.to_dict("list") == {VOLUME: [5000], THICKNESS: [5]}


def test_volumes_without_a_head_size_are_not_used_as_they_are():
    with pytest.raises(
        StudyError, match="divided by head size, but the desikan68 inputs have none"
    ):
        Design("desikan68", "all", True).features(
            measures(["a"]), pd.DataFrame(), block_of([VOLUME])
        )


def test_a_filter_that_matches_nobody_is_refused_and_ids_match_in_any_spelling():
    ids = ["0012", "sub-ADNI002S0295", "c"]
    participants = people(dict.fromkeys(ids, "AD"), site=["002", "002", "Guys"])
    with pytest.raises(StudyError, match=r"cohort\.where\.site has 2, which nobody has"):
        join(participants, measures(ids), where={"site": ["2"]})
    rules = {"where": {"site": ["002", "GUYS"]}, "leave_out": ["12", "002_S_0295"]}
    assert list(join(participants, measures(ids), **rules).subjects.index) == ["c"]


def test_the_tables_head_size_is_checked_only_where_it_is_used():
    ids = list("abcde")
    participants = people(dict.fromkeys(ids, "AD"), head_size=[1500, 1400, 1450, -4, np.nan])
    maps = pd.DataFrame({"Insula_L": np.arange(1.0, 6)}, ids)
    extractions = {"aal90": Extraction(maps), "desikan68": Extraction(measures(ids))}
    cohort = join(participants, extractions, use_head_size=["aal90", "desikan68"])
    assert cohort.subjects[["has_aal90", "has_desikan68"]].sum().tolist() == [3, 5]
    assert set(reasons(cohort)) == {"d", "e"}
