from adgraph.pipeline.plan import make_plan
from adgraph.pipeline.settings import resolve
from adgraph.study.run import stage_under_way
from tests.pipeline.test_settings import MINIMAL

PLAN = make_plan(resolve(MINIMAL | {"methods": {"idgcn": None, "gm-com": None}}))


def test_the_display_names_the_stage_of_the_next_step():
    for number, step in enumerate(PLAN.steps):
        if step.stage in ("train", "rank", "report"):
            assert stage_under_way(PLAN, PLAN.steps[number:]) == step.stage
    assert stage_under_way(PLAN, PLAN.steps) == "extract"
    assert stage_under_way(PLAN, []) == "check"


def test_an_early_step_that_waits_its_turn_does_not_hide_the_training():
    late = PLAN.maker("results/cohort/tasks/nested-cv/AD-NC")
    waiting = [late, *(step for step in PLAN.steps if step.stage in ("train", "rank", "report"))]
    assert (late.stage, stage_under_way(PLAN, waiting)) == ("subset", "train")
