"""The report and the sheets of a real study, as a browser shows them."""

import re
import shutil

import pandas as pd
import pytest

import adgraph

LAPTOP, PHONE = 1366, 390
# In CSS pixels, within margins of 1 cm.
A4_WIDTH, A4_HEIGHT = 718, 1047
SHEETS = {
    "classes": ("AD-NC", "fusion"),
    "aal90": ("AD-NC", "idgcn-plus"),
    "event": ("conversion", "fusion"),
    "number": ("mmse", "fusion"),
}


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def report(validated_study):
    return validated_study / "results/report/report.html"


@pytest.fixture(scope="module")
def sheets(validated_study, tmp_path_factory):
    """For each kind: of a training subject with AD who is given as 104, and of a stranger."""
    folder, raw = tmp_path_factory.mktemp("sheets"), validated_study / "data/raw"
    people, desikan68, aal90 = (
        pd.read_csv(raw / f"{name}.csv", index_col=0)
        for name in ("participants", "desikan68/desikan68", "aal90/aal90")
    )
    patients = people[people["diagnosis"] == "AD"].sort_values(["site", "mmse"]).index
    names = {patients[0]: patients[0], patients[-1]: "<b>07"}
    people = people.loc[list(names), ["age", "sex"]].assign(age=[104, None])
    tables = {"participants": people, "desikan68": desikan68, "aal90": aal90}
    tables = {key: table.loc[list(names)].rename(index=names) for key, table in tables.items()}
    found = {}
    for kind, (task, method) in SHEETS.items():
        adgraph.predict(validated_study.folder, task, method=method, sheets=folder / kind, **tables)
        found[kind] = sorted((folder / kind).iterdir(), reverse=True)
    return found


@pytest.fixture
def opened(browser):
    def open_page(path, width=LAPTOP):
        page = browser.new_page(viewport={"width": width, "height": 800})
        errors, requests = [], []
        page.on("console", errors.append)
        page.on("pageerror", errors.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert errors == []
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        return page

    return open_page


@pytest.mark.parametrize("width", [LAPTOP, PHONE])
def test_pages_load_offline_without_errors_or_overflow(opened, report, sheets, width):
    for path in (report, *(path for own in sheets.values() for path in own)):
        page = opened(path, width)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert min(page.evaluate("[...document.images].map(image => image.naturalWidth)")) > 0
        assert not re.search(r"\b(nan|None|inf)\b|[Nn]ot shown", page.inner_text("body"))


def test_each_opening_sentence_has_the_figures_of_its_tables(opened, report, validated_study):
    page, tables = opened(report), adgraph.load(validated_study.folder)
    sentences = page.locator("#section-1 > p").all_inner_texts()
    for task, sentence in zip(("AD-NC", "mmse", "conversion"), sentences, strict=False):
        assert sentence.startswith(f"{task}. Among ")
        rows = tables.overall[
            (tables.overall["task"] == task) & (tables.overall["method"] == "fusion")
        ]
        before = rows["cohort"].str.endswith("-unadapted", na=False)
        assert all(
            f"from {100 * mean:.1f}% to".replace("-", "−") in sentence
            for mean in rows["mean"][before]
        )
        rows = rows[~before]
        assert len(rows) >= 4
        for row in rows.itertuples():
            mean, low, high = (
                f"{100 * x:.1f}".replace("-", "−") for x in (row.mean, row.ci_low, row.ci_high)
            )
            assert re.search(rf"{mean}% \((95% confidence interval )?{low} to {high}\)", sentence)
        rows = rows[~rows["cohort"].str.endswith("-adapted", na=False)]
        assert ("each clearly above" in sentence) == (rows["ci_low"] > rows["chance"]).all()
        mri = tables.blocks.set_index(["task", "block"]).loc[task, "mri"]
        assert f"MRI added {100 * mri['beyond_demographics']:.1f} (".replace("-", "−") in sentence
    assert any(text.startswith("Demographics alone predict") for text in sentences)


def test_the_report_has_what_the_checklist_points_to(opened, report):
    page = opened(report)
    for name in (
        "exclusions",
        "missing",
        "cohorts",
        "permutation",
        "scores_leave-site-out",
        "scores_adapted",
    ):
        assert page.locator(f"[id='table-{name}']").is_visible()
    checklist = pd.read_csv(report.parent / "tables/tripod_checklist.tsv", sep="\t")
    assert checklist[["Where", "Left to the author"]].notna().any(axis=1).all()
    assert not checklist["Left to the author"].str.contains("if it applies").any()
    links = page.eval_on_selector_all("a", "all => all.map(each => each.getAttribute('href'))")
    assert len(links) > 50
    for link in links:
        assert (
            page.locator(f"[id='{link[1:]}']").count() == 1
            if link[0] == "#"
            else (report.parent / link).is_file()
        )


def test_every_abbreviation_is_spelled_out(opened, report):
    page = opened(report)
    terms = " ".join(page.locator("dt, dd").all_inner_texts())
    text = " ".join(page.locator("section:not(#terms) :is(p, th, figcaption b)").all_inner_texts())
    assert {word for word in re.findall(r"\b[A-Z]{2,}\b", text) if word not in terms} <= {"CPU"}


@pytest.mark.parametrize("width", [LAPTOP, PHONE])
def test_the_contents_stay_in_reach(opened, report, width):
    page = opened(report, width)
    page.locator("#table-coefficients").scroll_into_view_if_needed()
    assert 0 <= page.locator("nav a").first.bounding_box()["y"] < 100
    page.locator("nav a", has_text="Checklist").click()
    top = page.get_by_role("heading", name="Checklist").bounding_box()["y"]
    assert (30 if width == PHONE else 0) <= top < 150


def test_on_a_phone_figures_enlarge_and_tables_keep_their_row_names(opened, report):
    page = opened(report, PHONE)
    image = page.locator("#figure-flow img")
    assert image.bounding_box()["width"] < PHONE
    page.locator("#figure-flow label").click()
    assert image.bounding_box()["width"] > 900
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE
    table = page.locator("#table-primary_scores .scroll")
    assert table.evaluate("each => each.scrollLeft = 300") == table.evaluate(
        "each => each.scrollLeft"
    )
    for name in ("th[scope=row]", "th[scope=rowgroup] span"):
        assert 0 <= table.locator(name).first.bounding_box()["x"] < 30


def test_in_print_each_figure_fits_a_page_with_its_caption_and_no_table_is_cut(opened, report):
    page = opened(report, A4_WIDTH)
    page.emulate_media(media="print")
    script = "all => all.map(each => [each.offsetHeight, getComputedStyle(each).breakInside])"
    for height, rule in page.eval_on_selector_all("figure:has(img)", script):
        assert (height < A4_HEIGHT, rule) == (True, "avoid")
    assert page.evaluate("document.documentElement.scrollWidth") <= A4_WIDTH


def test_a_sheet_says_what_it_rests_on_and_whom_it_compares_with(opened, sheets):
    known, stranger = (opened(path) for path in sheets["classes"])
    text = known.inner_text("body")
    assert re.search(r"Most probable: AD\s+Class\s+Probability\s+95% interval", text)
    for words in (
        "This person was in training",
        "did without: lab",
        "This person is 104",
        "For research use only",
    ):
        assert words in text
    assert re.search(
        r"people labelled NC, aged \d+ to \d+. .* adjusted for age, sex and head size", text
    )
    assert re.search(r"Of 312 features, \d+ lies? beyond ±1.96, where 16 would be expected", text)
    sums = [
        sum(
            float(cell.replace("−", "-"))
            for cell in re.findall(r"[+−]\d+\.\d\d\b", known.inner_text(table))
        )
        for table in ("#evidence", "#blocks")
    ]
    assert sums[0] == pytest.approx(sums[1], abs=0.06)
    assert sums[0] > 0.5
    assert stranger.inner_text("h1") == "<b>07"
    assert "Not adjusted for age" in stranger.inner_text("body")
    assert not re.search(r"in training\.|Unlike|simulated", stranger.inner_text("body"))


def test_each_outcome_and_atlas_has_its_own_sheet(opened, sheets):
    pages = {kind: opened(own[1]) for kind, own in sheets.items()}
    assert {kind: page.locator("img").count() for kind, page in pages.items()} == dict.fromkeys(
        SHEETS, 5
    ) | {"aal90": 1}
    assert re.search(r"Risk by .* \(95% interval", pages["event"].inner_text("body"))
    assert pages["event"].locator("svg polyline").is_visible()
    assert "the true value is between" in pages["number"].inner_text("body")
    margin = dict.fromkeys(("top", "bottom", "left", "right"), "1cm")
    for page in pages.values():
        assert page.pdf(format="A4", margin=margin).count(b"/Type /Page\n") == 1
