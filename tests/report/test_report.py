import gzip
import html
import re
import shutil
import subprocess
from dataclasses import replace

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from adgraph.analyses.catalog import TABLES
from adgraph.atlases import desikan
from adgraph.files import read_tsv
from adgraph.report import page
from adgraph.report.blocks import Table
from adgraph.report.contents import SECTIONS
from adgraph.report.table_files import latex
from adgraph.sources.freesurfer.source import Desikan68
from tests.data.people import COLUMNS
from tests.report.conftest import AWKWARD
from tests.report.fabricated import AAL, DESIKAN


def text_of(out):
    markup = re.sub("<style>.*</style>", "", (out / "report.html").read_text(), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def contents(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.fixture
def text_in(monkeypatch):
    """The text of some sections of a study's report."""
    monkeypatch.setattr(page, "write_volumes", lambda results, folder: None)

    def read(made, *titles):
        monkeypatch.setattr(page, "SECTIONS", {title: SECTIONS[title] for title in titles})
        return text_of(made.report())

    return read


@pytest.fixture
def findings(text_in):
    return lambda made: text_in(made, "Findings")


def two_methods(made, first, second, **design):
    task = made.task("label-ratio")
    made.classify(task, "logistic", first, **design)
    made.classify(task, "svm", second, **design)
    return made


def test_the_opening_names_the_method_that_was_fixed_beforehand_and_not_the_winner(study, findings):
    made = two_methods(study(), 1.5, 4)
    text = findings(made)
    overall = read_tsv(made.path("summary/overall.tsv")).set_index("method")
    mean, low, high = 100 * overall.loc["logistic", ["mean", "ci_low", "ci_high"]]
    assert (
        "Among 80 people, 40 with Alzheimer’s disease (AD) and 40 normal controls (NC), the "
        f"primary method, LOGISTIC, had a balanced accuracy of {mean:.1f}% (95% confidence "
        f"interval {low:.1f} to {high:.1f}) on random splits with few labels, which is clearly "
        "above chance"
    ) in text
    assert "it was not tested at unseen sites or in another cohort" in text
    assert re.search("regions that it ranked highest.*gyrus.* lower in AD than NC", text)
    assert not re.search("SVM|alone predict|beats chance", text)
    made.procedure = replace(made.procedure, primary="svm")
    assert "the primary method, SVM," in findings(made)


@pytest.mark.parametrize(("first", "verdict"), [(0.5, "more than"), (3, "within")])
def test_a_papers_experiment_names_its_best_its_second_and_the_verdict(
    study, text_in, first, verdict
):
    text = text_in(two_methods(study(), first, 3), "The papers: few labels")
    assert re.search(
        rf"AD-NC: \w+ leads, .* points ahead of \w+. That lead is {verdict} noise", text
    )


def test_a_figure_says_which_of_its_tasks_are_at_chance(study, text_in):
    made = study(classes=("AD", "MCI", "NC"))
    for first, signal in (("AD", 3), ("MCI", 0)):
        made.classify(made.task("multimodal", (first, "NC")), "fusion", signal)
    text_in(made, "Regions and features")
    captions = re.findall(
        r"(?s)<b>Figure.*?</figcaption>", made.path("report/report.html").read_text()
    )
    assert ["above chance in MCI-NC" in caption for caption in captions] == [False, True]


def test_no_small_count_of_a_site_or_a_sex_follows_from_the_totals(study, text_in):
    site = np.repeat(["a", "b", "c", "a", "b", "c"], [2, 8, 30, 10, 10, 20])
    made = two_methods(study(site=site, sex=np.repeat(["F", "M", "F", "M"], [3, 37, 20, 20])), 2, 2)
    text_in(made, "Participants", "Quality and confounds", "Further checks")
    sites, cohort, groups = (
        read_tsv(made.path(f"report/tables/{name}.tsv"))
        for name in ("sites", "cohort", "subgroups_label-ratio")
    )
    assert sites.iloc[:, :3].to_numpy().tolist() == [["c", 30, 20], ["(others)", 10, 20]]
    assert cohort[["Women", "Men"]].fillna(-1).to_numpy().tolist() == [[-1, -1], [-1, -1]]
    assert list(groups["Subgroup"][~groups["Subgroup"].str.startswith("Age")]) == [
        "Site c",
        "Site (others)",
    ]


def test_exported_tables_have_one_number_a_cell_and_no_remark(whole):
    for path in whole.path("report/tables").glob("*.tsv"):
        cells = pd.read_csv(path, sep="\t", dtype=str).drop(
            columns=["Item", "Where"], errors="ignore"
        )
        figures = [cell for cell in cells.stack().dropna() if re.match(r"[-<+]?\d[\d.]* ", cell)]
        assert not [cell for cell in figures if not cell.startswith("01")], path  # the task's name
        assert not re.search(
            r"After (Table|sec)|[Qq]uote|params\.yaml|results/",
            path.with_suffix(".tex").read_text(),
        )
    scores = read_tsv(whole.path("report/tables/scores_nested-cv.tsv"))
    assert (scores["AUC (%), 95% CI low"] < scores["AUC (%)"]).all()


def test_chance_results_get_a_warning_and_no_regions(study, findings):
    text = findings(two_methods(study(), 0, 0))
    assert "Nothing clearly beats chance." in text
    assert "gyrus" not in text


def test_confounds_are_warned_of_in_the_opening(study, findings):
    site = np.repeat(["x", "y", "x", "y"], [32, 8, 8, 32])
    made = two_methods(study(site=site, age=np.linspace(90, 50, 80)), 2, 2)
    made.task("nested-cv")
    text = findings(made)
    assert text.count("80.0% (chance 50.0%") == 1
    warning = "Site alone predicts the label. From that alone, balanced accuracy is 80.0%"
    assert text.index("Demographics alone predict") < text.index(warning) < text.index("Table 1.")


def test_the_opening_has_the_verdict_on_unseen_sites(study, findings):
    verdicts = {3: "each clearly above chance", 0: "in cross-validation, but not at unseen sites"}
    for signal, verdict in verdicts.items():
        made = study(sites=("a", "b", "c"))
        task = made.task("nested-cv", name=f"t{signal}")
        made.classify(task, "svm")
        made.classify(task, "svm", signal, "leave-site-out", repeats=3)
        assert re.search(f"at 3 sites left out of training in turn, .*{verdict}", findings(made))
        rows = read_tsv(made.path("report/tables/main_results.tsv")).set_index("Tested in")
        assert rows["People"]["Unseen sites"] == 80


def test_a_mix_of_software_versions_is_warned_of(whole):
    assert "Software versions are mixed." in text_of(whole.path("report"))


def test_no_participant_id_is_in_any_output(whole):
    files = contents(whole.path("summary")) | contents(whole.path("report"))
    assert len(files) > len(TABLES) + 50
    for path, content in files.items():
        assert b"sub-Q" not in (gzip.decompress(content) if path.suffix == ".gz" else content), path


def test_every_table_and_map_says_simulated_but_never_of_the_papers_numbers(whole):
    for path, content in contents(whole.path("report")).items():
        if path.stem.startswith("published"):
            lines = (line for line in content.splitlines() if b"simulated" in line)
            assert all(b"This study (simulated data)" in line for line in lines)
        elif path.suffix in (".tsv", ".tex", ".html", ".gz"):
            assert b"simulated" in (gzip.decompress(content) if path.suffix == ".gz" else content)


def test_the_docs_name_only_files_that_the_report_writes(whole, request):
    docs = (request.config.rootpath / "docs" / "papers.md").read_text()
    named = set(re.findall(r"`((?:figures|tables)/[\w-]+)`", docs))
    made = {str(path.with_suffix("")) for path in contents(whole.path("report"))}
    assert named - made == {"figures/region_frequency_over_tasks"}, "which needs two tasks"


def test_users_text_stays_text(whole):
    out = whole.path("report")
    assert AWKWARD[0] in text_of(out)
    assert "<i>a_b" not in (out / "report.html").read_text()
    sites = (out / "tables/sites.tex").read_text()
    assert r"\textless{}i\textgreater{}a\_b\textless{}/i\textgreater{} \& \$x" in sites
    assert r"{[}50\%]" in sites
    assert list(read_tsv(out / "tables/sites.tsv", ("Site",))["Site"]) == ["01", "'=1+1", "[50%]"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_latex_table_compiles(whole, tmp_path):
    [long] = Table.of("long", "Title", "Caption", [{"Task": AWKWARD[0], "Rank": 1}] * 60)
    sources = [path.read_text() for path in whole.path("report/tables").glob("*.tex")]
    tables = "\\clearpage\n".join([*sources, latex(long, simulated=True)])
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx,longtable}\begin{document}"
    (tmp_path / "all.tex").write_text(f"{preamble}\n{tables}\\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "all.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert result.returncode == 0, result.stdout[-800:]


def test_the_methods_section_follows_the_settings(whole):
    text = text_of(whole.path("report"))
    assert "In 6 stratified splits at each label ratio, 10% and 40% of the subjects" in text
    assert "Stratified 3-fold cross-validation was run 2 times" in text
    assert "They are supervision all the same" in text
    assert f"numpy {np.__version__}" in text
    assert "RFS-LDA" not in text


@pytest.mark.parametrize(
    ("experiment", "name", "region", "millimetres"),
    [
        ("label-ratio", "idgcn_volume", "Precentral_R", (41, -8, 52)),
        ("nested-cv", "gm-com_volume", "lh_cuneus_volume", (-4, -84, 22)),
    ],
)
def test_a_map_has_a_regions_frequency_at_its_place(whole, experiment, name, region, millimetres):
    regions = read_tsv(whole.path("summary/regions.tsv")).set_index(["method", "region"])
    image = nib.load(whole.path(f"report/maps/{experiment}/01/{name}.nii.gz"))
    voxel = nib.affines.apply_affine(np.linalg.inv(image.affine), millimetres).round().astype(int)
    frequency = regions["frequency"][name.split("_")[0], region]
    assert image.get_fdata()[tuple(voxel)] == frequency > 0


def test_one_split_with_no_covariates_gives_the_same_bytes_on_one_core_and_two(study, monkeypatch):
    made = study(classes=("a", "b", "c"), age=None, sex=None, site=None, mmse=None)
    made.procedure = replace(made.procedure, simulated=False)
    task = made.task("label-ratio", ("a", "b", "c"), DESIKAN[68:])
    made.classify(task, "logistic", ratios=[0.4], repeats=1)
    first = contents(made.report().parent)
    monkeypatch.setenv("ADGRAPH_THREADS", "2")
    assert contents(made.report().parent) == first
    text = text_of(made.path("report"))
    assert "LOGISTIC, the only method on the study's measures, has a balanced accuracy of" in text
    assert not re.search(r"\b(nan|None|simulated)\b", text)


def test_a_method_that_selects_nothing_has_no_top_regions(study):
    made = study()
    made.classify(made.task("nested-cv", columns=DESIKAN), "gm-com", keep=0)
    out = made.report()
    assert "; it selected no region." in text_of(out)
    assert not list(out.glob("*/*regions*")) + list(out.glob("figures/brain*"))


def test_a_ranker_alone_on_dkt_and_subcortical_features_in_two_tasks(study):
    made = study(classes=("AD", "NC", "MCI"))
    made.titles["desikan68"] = Desikan68(parcellation="dkt").block().title
    columns = [f"{name}_subcortical" for name in desikan.SUBCORTICAL]
    columns += [
        f"{name}_thickness" for name in desikan.REGIONS if name[3:] not in desikan.NOT_IN_DKT
    ]
    for classes in (("AD", "NC"), ("MCI", "NC")):
        made.classify(made.task("label-ratio", classes, columns), "anova")
    out = made.report()
    assert {path.stem for path in out.glob("figures/*.pdf")} == {
        "accuracy_of_top_regions",
        "brain_label-ratio_anova",
        "flow",
        "region_frequency_over_tasks",
    }
    assert (out / "maps/label-ratio/MCI-NC/anova_subcortical.nii.gz").exists()
    assert "Left lateral ventricle" in text_of(out)
    assert "80 regional measures of subcortical volume and thickness (DKT-62)" in text_of(out)


def test_published_scores_stand_beside_the_task_with_the_same_positive_class(study, monkeypatch):
    monkeypatch.setattr(page, "SECTIONS", {"Published": SECTIONS["The papers: published results"]})
    made = study(classes=("AD", "MCI", "NC"))
    for classes in (("NC", "AD"), ("MCI", "NC")):
        task = made.task("nested-cv", classes, DESIKAN, name="-".join(classes[::-1]))
        made.classify(task, "gm-com", 100, keep=9)
    table = read_tsv(made.report() / "tables/published_graph_matching.tsv")
    assert list(table["Task"]) == ["AD against NC", "MCI against NC", "MCI against NC"]
    assert set(table["Name in the paper"]) == {"Proposed"}
    assert list(table["Source"].str.startswith("Published")) == [True, False, True]
    assert list(table["AUC (%)"]) == [96.83, 100, 88.16]


def test_two_atlases_that_share_a_name_keep_their_own_labels(study, text_in, monkeypatch):
    made = study()
    made.classify(made.task("label-ratio"), "logistic", 3)
    with monkeypatch.context() as patch:
        for name in AAL:
            patch.setitem(COLUMNS, name, replace(COLUMNS[name], label=f"other {name}"))
        made.classify(made.task("nested-cv"), "logistic", 3)
    few_labels = text_in(made, "The papers: regions with few labels")
    assert ("gyrus" in few_labels, "other Precentral" in few_labels) == (True, False)
    assert "other Precentral" in text_in(made, "The papers: regions in nested cross-validation")
