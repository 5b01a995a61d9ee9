import gzip
import html
import re
import shutil
import subprocess
from dataclasses import replace

import nibabel as nib
import numpy as np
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
def findings(monkeypatch):
    """The text of a study's opening section, with no figure drawn."""
    monkeypatch.setattr(page, "SECTIONS", {"Findings": SECTIONS["Findings"]})
    monkeypatch.setattr(page, "write_volumes", lambda results, folder: None)
    return lambda made: text_of(made.report())


def two_methods(made, first, second, **design):
    task = made.task("label-ratio")
    made.classify(task, "logistic", first, **design)
    made.classify(task, "svm", second, **design)
    return made


def test_a_clear_lead_is_named_with_its_regions(study, findings):
    text = findings(two_methods(study(), 0.5, 3))
    assert re.search(r"SVM leads, .* ahead of LOGISTIC. That lead is more than noise\.", text)
    assert re.search(
        "regions that SVM ranks highest .*left precentral gyrus.* lower in AD than NC", text
    )
    assert "alone predict" not in text
    assert "beats chance" not in text


def test_equal_methods_are_within_noise(study, findings):
    assert "That lead is within noise." in findings(two_methods(study(), 2, 2))


def test_chance_results_get_a_warning_and_no_regions(study, findings):
    text = findings(two_methods(study(), 0, 0))
    assert "Nothing clearly beats chance." in text
    assert "gyrus" not in text


def test_confounds_are_warned_of_before_any_method_is_named(study, findings):
    site = np.repeat(["x", "y", "x", "y"], [32, 8, 8, 32])
    made = two_methods(study(site=site, age=np.linspace(90, 50, 80)), 2, 2)
    made.task("nested-cv")
    text = findings(made)
    assert text.count("80.0% (chance 50.0%") == 1
    warning = "Site alone predicts the label. From that alone, balanced accuracy is 80.0%"
    assert text.index("Demographics alone predict") < text.index(warning) < text.index("leads")


def test_the_findings_have_the_verdict_on_unseen_sites(study, findings):
    for signal, verdict in {3: "is clearly above", 0: "is not clearly above"}.items():
        made = study(sites=("a", "b", "c"))
        task = made.task("nested-cv", name=f"t{signal}")
        made.classify(task, "svm")
        made.classify(task, "svm", signal, "leave-site-out", repeats=3)
        assert re.search(
            f"unseen sites. In t., SVM has .* all 80 people, at 3 sites. It {verdict}",
            findings(made),
        )


def test_a_mix_of_software_versions_is_warned_of(whole):
    assert "Software versions are mixed." in text_of(whole.path("report"))


def test_no_participant_id_is_in_any_output(whole):
    files = contents(whole.path("summary")) | contents(whole.path("report"))
    assert len(files) > len(TABLES) + 50
    for path, content in files.items():
        assert b"sub-Q" not in (gzip.decompress(content) if path.suffix == ".gz" else content), path


def test_every_table_and_map_says_simulated(whole):
    for path, content in contents(whole.path("report")).items():
        if path.suffix in (".tsv", ".tex", ".html", ".gz"):
            assert b"simulated" in (gzip.decompress(content) if path.suffix == ".gz" else content)


def test_the_docs_name_only_files_that_the_report_writes(whole, request):
    docs = (request.config.rootpath / "docs" / "papers.md").read_text()
    named = set(re.findall(r"`((?:figures|tables)/[\w-]+)`", docs))
    made = {str(path.with_suffix("")) for path in contents(whole.path("report"))}
    assert named - made == {"figures/region_frequency_over_tasks"}, "which needs two tasks"


def test_users_text_stays_text(whole):
    out = whole.path("report")
    assert AWKWARD[0] in text_of(out)
    assert "<i>" not in (out / "report.html").read_text()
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


def test_one_split_of_three_classes_with_no_covariates_gives_the_same_bytes_twice(study):
    made = study(classes=("a", "b", "c"), age=None, sex=None, site=None, mmse=None)
    made.procedure = replace(made.procedure, simulated=False)
    task = made.task("label-ratio", ("a", "b", "c"), DESIKAN[68:])
    made.classify(task, "logistic", ratios=[0.4], repeats=1)
    first = contents(made.report())
    assert contents(made.report()) == first
    text = text_of(made.path("report"))
    assert "LOGISTIC, the only classifier, has a balanced accuracy of" in text
    assert not re.search(r"\b(nan|None|simulated)\b", text)


def test_a_method_that_selects_nothing_has_no_top_regions(study):
    made = study()
    made.classify(made.task("nested-cv", columns=DESIKAN), "gm-com", keep=0)
    out = made.report()
    assert "GM-COM selected no region in AD-NC." in text_of(out)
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
        "region_frequency_over_tasks",
    }
    assert (out / "maps/label-ratio/MCI-NC/anova_subcortical.nii.gz").exists()
    assert "Left lateral ventricle" in text_of(out)
    assert "80 regional measures of subcortical volume and thickness (DKT-62)" in text_of(out)


def test_published_scores_stand_beside_the_task_with_the_same_positive_class(study, monkeypatch):
    monkeypatch.setattr(page, "SECTIONS", {"Published": SECTIONS["Published results"]})
    made = study(classes=("AD", "MCI", "NC"))
    for classes in (("NC", "AD"), ("MCI", "NC")):
        task = made.task("nested-cv", classes, DESIKAN, name="-".join(classes[::-1]))
        made.classify(task, "gm-com", 100, keep=9)
    table = read_tsv(made.report() / "tables/published_graph_matching.tsv")
    assert list(table["This study"]) == ["–", "100.0 / 100.0 / 100.0 / 100.0"]
    assert table["Published (another cohort)"][1] == "81.57 / 77.78 / 85.35 / 88.16"


def test_two_atlases_that_share_a_name_keep_their_own_labels(study, findings, monkeypatch):
    made = study()
    made.classify(made.task("label-ratio"), "logistic", 3)
    with monkeypatch.context() as patch:
        for name in AAL:
            patch.setitem(COLUMNS, name, replace(COLUMNS[name], label=f"other {name}"))
        made.classify(made.task("nested-cv"), "logistic", 3)
    few_labels, nested = findings(made).split("In nested CV.")
    assert ("gyrus" in few_labels, "other Precentral" in few_labels) == (True, False)
    assert "other Precentral" in nested
