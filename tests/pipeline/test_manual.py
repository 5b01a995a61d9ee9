"""The manual's commands run, its links lead somewhere, and its grids are the code's."""

import re
import sys
from pathlib import Path

import pytest

from tests.pipeline.studies import SCRIPTS, Study

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_the_tutorials_commands_run_and_give_what_it_says(tmp_path):
    text = (ROOT / "docs/tutorial.md").read_text()
    shell = Study(tmp_path)
    shell.environment["PATH"] = f"{SCRIPTS}:{shell.environment['PATH']}"
    printed = shell.call("bash", "-ec", "".join(re.findall(r"(?s)```sh\n(.*?)```", text)))
    assert printed.count("AD-NC. Among") == 2
    assert "have a training subject's ID" in printed
    report = (tmp_path / "study/results/report/report.html").read_text()
    assert "corrected for age and sex" in report
    for section in re.findall(r"\*\*(.+?)\*\*", text):
        assert f"<h2>{section}</h2>" in report
    assert len(list(tmp_path.glob("sheets/*.html"))) == 3


def test_every_link_between_pages_leads_to_a_page_and_a_heading():
    for page in (ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/**/*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
            names = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in names, (page, path, anchor)


def test_the_page_of_grids_is_current():
    assert (
        Study(ROOT).call(sys.executable, "scripts/grids.py") == (ROOT / "docs/grids.md").read_text()
    )
