import re
import shutil

import numpy as np
import pytest

from adgraph.atlases import desikan
from adgraph.report.sheet import subject_sheet
from tests.data.people import block_of
from tests.report.fabricated import DESIKAN

COLUMNS = block_of([*DESIKAN, *(f"{name}_subcortical" for name in desikan.SUBCORTICAL)]).columns


def sheet(**changes):
    values = np.random.default_rng(0).normal(size=(2, len(COLUMNS)))
    arguments = {
        "participant_id": "<b>07</b>",
        "task": "AD-NC",
        "method": "Logistic regression",
        "prediction": "NC",
        "prevalence": "AD 10%, NC 90%",
        "probabilities": {"AD": 0.2, "NC": 0.8},
        "contributions": dict(zip(COLUMNS, values[0], strict=True)) | {COLUMNS[4]: -9},
        "deviations": dict(zip(COLUMNS, values[1], strict=True)),
        "missing": "",
        "reference_class": "NC",
        "unlike_training": True,
        "validation": {"balanced_accuracy": 0.84, "auc": 0.9},
        "simulated": True,
    }
    return subject_sheet(**arguments | changes)


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def sheet_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("sheet") / "sheet.html"
    path.write_text(sheet(), encoding="utf-8")
    return path


def test_a_sheet_leads_with_the_likeliest_class_and_its_strongest_feature(sheet_file):
    text = sheet_file.read_text()
    assert "Most probable: NC" in text
    assert "among such people are: AD 10%, NC 90%." in text
    assert "For research use only" in text
    assert "Unlike the training cohort" in text
    assert "&lt;b&gt;07&lt;/b&gt;" in text
    assert re.search(r"Log-odds for NC.*?\n.*Left entorhinal \(volume\).*−9.00", text)


def test_a_sheet_with_nothing_to_draw_or_warn_of():
    text = sheet(
        contributions={COLUMNS[0]: 0.0}, deviations={}, unlike_training=False, simulated=False
    )
    assert not re.search("<img|drove|Unlike|simulated", text)


@pytest.mark.parametrize("width", [1366, 375])
def test_pages_load_offline_without_errors_or_overflow(browser, whole, sheet_file, width):
    for path in (whole.path("report/report.html"), sheet_file):
        page = browser.new_page(viewport={"width": width, "height": 800})
        errors, requests = [], []
        page.on("console", errors.append)
        page.on("pageerror", errors.append)
        page.on("request", lambda request, seen=requests: seen.append(request.url))
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert errors == []
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert min(page.evaluate("[...document.images].map(image => image.naturalWidth)")) > 0


def test_a_sheet_prints_on_one_page(browser, sheet_file):
    page = browser.new_page()
    page.goto(sheet_file.as_uri())
    margin = dict.fromkeys(("top", "bottom", "left", "right"), "1cm")
    assert page.pdf(format="A4", margin=margin).count(b"/Type /Page\n") == 1


def test_every_link_in_the_report_leads_somewhere(whole):
    out = whole.path("report")
    markup = (out / "report.html").read_text()
    links = re.findall(r'<a href="(.*?)"', markup)
    assert len(links) > 50
    for link in links:
        assert f'id="{link[1:]}"' in markup if link[0] == "#" else (out / link).is_file(), link
