"""The kinds of features, and which sources a study's settings stand for."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Self

from pydantic import Field, create_model

from adgraph.atlases.catalog import ATLASES
from adgraph.data.identity import Conventions
from adgraph.params import (
    EVENT,
    HOLD_OUT,
    BlockName,
    Data,
    Measured,
    Needs,
    Params,
    Section,
    SomeWords,
    Whole,
    Words,
)
from adgraph.sources.adni.measures import marker_block
from adgraph.sources.adni.source import (
    Adni,
    AdniMarkers,
    AdniMeasures,
    AdniPeople,
    AdniScans,
    which_rows,
)
from adgraph.sources.freesurfer.source import Desikan68
from adgraph.sources.maps.source import Aal90
from adgraph.sources.own.source import LabelledMaps, Parcellation, Table, own_sets
from adgraph.sources.own.source import Tables as OwnTables
from adgraph.sources.simulator.source import PATHS, TABLES, Simulated, Simulator
from adgraph.sources.source import PARTICIPANTS, FeatureSet, Source
from adgraph.sources.tables.source import USUAL_HEADERS, AtlasTable, Participants

FEATURE_SETS: dict[str, type[FeatureSet]] = {
    **{name: type(name, (AtlasTable,), {"key": name, "__module__": __name__}) for name in ATLASES},
    Aal90.key: Aal90,
    Desikan68.key: Desikan68,
}
KINDS = FEATURE_SETS | {
    kind.key: kind for kind in (Table, Parcellation, LabelledMaps, AdniMeasures)
}
IN_ADNI = Desikan68.key
_PATHS: dict[str, Any] = dict.fromkeys(FEATURE_SETS, (Words, []))
AllData = create_model("Data", __base__=Data, **_PATHS)


class OtherCohort(AllData):  # type: ignore[valid-type,misc]
    """Its files are named as under `data`. `other_people` says that equal IDs are a coincidence."""

    other_people: bool = False

    def like(self, study: Data) -> Self:
        """Written as the study's own cohort is, but for the settings that it has itself."""
        inherited = {
            "label",
            "columns",
            "id_pattern",
            "headers",
            "codes",
            "missing_values",
            "visit",
        }
        own = study.model_dump(include=inherited - self.model_fields_set)
        copy: Self = self.model_copy(update=own | {"all_visits": study.all_visits})
        return copy


class HoldOut(Section):
    key = "hold_out"

    where: dict[str, SomeWords] = Field(default={})
    cohorts: dict[BlockName, OtherCohort] = Field(default={})
    adapt_on: Whole = 0


SECTIONS: tuple[type[Section], ...] = (Simulator, *FEATURE_SETS.values(), Adni, HoldOut)
# The name of the cohort of those whom `where` holds out. With these endings, a cohort is without
# the controls who adapt a model: after that, and before.
OWN_HELD_OUT, ADAPTED, UNADAPTED = "held-out", "-adapted", "-unadapted"
# Files under results/features, and rows of summary/blocks.tsv.
_TAKEN_NAMES = (PARTICIPANTS, "blocks", "simulated_atrophy", "mri", "all", "every", "first")
_OF_THE_STUDY = {"simulated", "all_visits", "blocks", "parcellations", "statistics"}
_FILE_ENDINGS = ("_excluded", "_visits", "_software", "_similarity", "_dates", "_longitudinal")


def feature_sets(params: Params) -> dict[str, FeatureSet]:
    """Those that the study has inputs for, with their options."""
    data, simulator = params.data, params.section(Simulator)
    given = [name for name in FEATURE_SETS if data.paths(name) or (data.adni and name == IN_ADNI)]
    names = simulator.feature_sets() if data.simulated else given
    sets: list[FeatureSet] = [params.section(FEATURE_SETS[name]) for name in names]
    if data.simulated and sets:
        sets += [Table(called=name) for name in TABLES]
    if data.adni:
        sets.append(AdniMeasures(options=params.section(Adni), at_entry=data.has_own_features))
    return {each.name: each for each in (*sets, *own_sets(params))}


def study_sources(
    params: Params, sets: Mapping[str, FeatureSet], needs: Needs
) -> dict[str, Source[Any]]:
    """The source of the participants, and then of each feature set."""
    data = params.data
    paths = {PARTICIPANTS: [data.participants or ""]} | {n: sets[n].paths(data) for n in sets}
    if data.simulated:
        paths = {name: [PATHS[name]] for name in paths}
    numeric = needs.numbers - {"label", *USUAL_HEADERS}
    held_out = params.section(HoldOut).where
    text = {*params.cohort.where, *held_out, *needs.required} - {"label", *USUAL_HEADERS} - numeric
    conventions = Conventions.of(data)
    if any(each.kind == EVENT for each in params.outcomes.values()):
        conventions = replace(conventions, dated=True)  # as a later scan may have seen the event
    people = Participants(
        PARTICIPANTS,
        paths[PARTICIPANTS],
        "diagnosis" if data.simulated else data.label,
        data.columns,
        sorted(numeric),
        sorted(text),
        conventions,
        codes=data.codes,
        missing_values=data.missing_values,
        label_optional=not params.classes,
        dated=bool(data.tables),
        outcomes=params.outcomes,
    )
    sources: dict[str, Source[Any]] = {PARTICIPANTS: people}
    sources |= {name: sets[name].source(paths[name], conventions, needs.spreads) for name in sets}
    if data.adni:
        options, features = params.section(Adni), sets.get(IN_ADNI)
        own = adni_sources(data, options, params.outcomes, features, needs.spreads)
        sources |= {name: own[name] for name in sources.keys() & own.keys()}
    for name, source in sources.items() if held_out and not data.simulated else ():
        if isinstance(source, OwnTables):
            sources[name] = replace(source, people=sources[PARTICIPANTS], held_out=held_out)
    if data.simulated:
        simulator = params.section(Simulator)
        return {name: Simulated(name, [], simulator, each) for name, each in sources.items()}
    return sources


def adni_sources(
    data: Data,
    options: Adni,
    outcomes: dict[str, Measured],
    features: FeatureSet | None,
    spreads: bool,
) -> dict[str, Source[Any]]:
    """ADNI's participants and other measures, and its `features` if it has that kind."""
    rows = which_rows(data.all_visits, outcomes.values())
    shared = ([str(data.adni)], options, data.has_own_features, rows)
    sources: dict[str, Source[Any]] = {
        PARTICIPANTS: AdniPeople(PARTICIPANTS, *shared, outcomes),
        AdniMeasures.key: AdniMarkers(AdniMeasures.key, *shared),
    }
    if isinstance(features, Desikan68):
        sources[IN_ADNI] = AdniScans(IN_ADNI, *shared, features.layout(spreads))
    return sources


def contradictions(params: Params) -> Iterator[str]:
    data = params.data
    if data.simulated and (data.participants or data.adni or data.has_own_features):
        yield "data names input files, so set data.simulated: false."
    if not data.simulated and bool(data.participants) == bool(data.adni):
        yield "give one of data.participants and data.adni."
    if data.adni and data.paths(IN_ADNI):
        yield f"data.adni holds the Desikan-68 features, so empty data.{IN_ADNI}."
    if data.adni and (data.visit or data.columns or data.label != "diagnosis"):
        yield "data.adni gives baseline diagnoses: drop data.visit, columns and label."
    if data.adni and (data.codes or data.missing_values) and not data.tables:
        yield "data.adni is read with ADNI's own codes: drop data.codes and missing_values."
    if data.adni and params.section(Desikan68).parcellation != "desikan":
        yield f"ADNI's tables are not DKT. Set {IN_ADNI}.parcellation: desikan."
    if not feature_sets(params):
        keys = " or ".join(f"data.{name}" for name in (*FEATURE_SETS, "tables", "blocks"))
        yield f"there are no features. Give {keys}."
    if data.simulated and data.all_visits:
        yield "the simulated people have one visit each, so set data.all_visits: false."
    yield from _own_contradictions(params)
    yield from _cohort_contradictions(params)


def _cohort_contradictions(params: Params) -> Iterator[str]:
    own, sets = params.section(HoldOut), feature_sets(params)
    if not (own.where or own.cohorts) and (own.adapt_on or HOLD_OUT in params.experiments):
        yield "nobody is held out. Give hold_out.where (--hold-out) or hold_out.cohorts."
    for name, cohort in own.cohorts.items():
        key = f"hold_out.cohorts.{name}"
        if name == OWN_HELD_OUT or name.endswith((ADAPTED, UNADAPTED)):
            yield f"the name {name} is taken. Call your cohort something else."
        if bool(cohort.participants) == bool(cohort.adni):
            yield f"give one of {key}.participants and {key}.adni."
        for setting in sorted(cohort.model_fields_set & _OF_THE_STUDY):
            yield f"{key}.{setting} is always that under data. Remove it."
        given = [*cohort.tables, *cohort.maps, *filter(cohort.paths, FEATURE_SETS)]
        for block in (block for block in given if block not in sets):
            yield f"{key} has {block}, which the study lacks. Its blocks are {', '.join(sets)}."
        if not (cohort.adni or any(each.paths(cohort) for each in sets.values())):
            yield f"{key} has no features. Give it any of {', '.join(sets)}."


def _own_contradictions(params: Params) -> Iterator[str]:
    data, own = params.data, [each.name for each in own_sets(params)]
    if data.blocks and not data.participants:
        yield "data.blocks names columns of data.participants, which is empty."
    if data.parcellations and not data.paths(Desikan68.key):
        yield f"data.parcellations are read from the FreeSurfer folders of data.{Desikan68.key}."
    for name in sorted(data.maps.keys() - data.atlases.keys()):
        yield f"data.maps.{name} needs a label image, as data.atlases.{name}."
    for name in sorted((data.atlases.keys() | data.statistics.keys()) - data.maps.keys()):
        yield f"data.atlases or data.statistics names {name}, which data.maps lacks."
    for name in sorted(set(params.predictors.mri) - set(own)):
        yield f"predictors.mri names {name}, which is none of your own blocks."
    built_in = [kind() for name, kind in FEATURE_SETS.items() if data.paths(name) or data.adni]
    blocks = [each.block() for each in built_in] + [marker_block()] * bool(data.adni)
    taken = [*_TAKEN_NAMES, *FEATURE_SETS, AdniMeasures.key]
    taken += [part.name for block in blocks for part in block.parts]
    taken += [part for each in own_sets(params) for part in each.part_names()]
    # Some file systems take no notice of letter case.
    names = [name.casefold() for name in (*taken, *own)]
    for name in dict.fromkeys(own):
        if names.count(name.casefold()) > 1 or name.endswith(_FILE_ENDINGS):
            yield f"the name {name} is taken. Call your block something else."
