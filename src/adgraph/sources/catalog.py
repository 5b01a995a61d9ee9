"""The kinds of features, and which sources a study's settings stand for."""

from collections.abc import Iterator
from typing import Any

from adgraph.atlases.catalog import ATLASES
from adgraph.data.identity import Conventions
from adgraph.params import Needs, Params, Section
from adgraph.sources.adni.source import Adni, AdniPeople, AdniScans
from adgraph.sources.freesurfer.source import Desikan68
from adgraph.sources.maps.source import Aal90
from adgraph.sources.simulator.source import PATHS, Simulated, Simulator
from adgraph.sources.source import PARTICIPANTS, FeatureSet, Source
from adgraph.sources.tables.source import USUAL_HEADERS, AtlasTable, Participants

FEATURE_SETS: dict[str, type[FeatureSet]] = {
    **{name: type(name, (AtlasTable,), {"key": name, "__module__": __name__}) for name in ATLASES},
    Aal90.key: Aal90,
    Desikan68.key: Desikan68,
}
SECTIONS: tuple[type[Section], ...] = (Simulator, *FEATURE_SETS.values(), Adni)
IN_ADNI = Desikan68.key


def feature_sets(params: Params) -> dict[str, FeatureSet]:
    """Those that the study has inputs for, with their options."""
    data = params.data
    given = [name for name in FEATURE_SETS if data.paths(name) or (data.adni and name == IN_ADNI)]
    names = params.section(Simulator).feature_sets() if data.simulated else given
    return {name: params.section(FEATURE_SETS[name]) for name in names}


def study_sources(params: Params, needs: Needs) -> dict[str, Source[Any]]:
    """The source of the participants, and then of each feature set."""
    data, sets = params.data, feature_sets(params)
    paths = {PARTICIPANTS: [data.participants or ""]} | {name: data.paths(name) for name in sets}
    if data.simulated:
        paths = {name: [PATHS[name]] for name in paths}
    numeric = needs.numbers - {"label", *USUAL_HEADERS}
    text = {*params.cohort.where, *needs.required} - {"label", *USUAL_HEADERS} - numeric
    people = Participants(
        PARTICIPANTS,
        paths[PARTICIPANTS],
        "diagnosis" if data.simulated else data.label,
        data.columns,
        sorted(numeric),
        sorted(text),
        conventions := Conventions.of(data),
        codes=data.codes,
        missing_values=data.missing_values,
    )
    sources: dict[str, Source[Any]] = {PARTICIPANTS: people}
    sources |= {name: sets[name].source(paths[name], conventions, needs.spreads) for name in sets}
    if data.adni:
        options, at_entry = params.section(Adni), len(sets) > 1
        sources |= adni_sources(data.adni, options, at_entry, sets[IN_ADNI], needs.spreads)
    if data.simulated:
        simulator = params.section(Simulator)
        return {name: Simulated(name, [], simulator, each) for name, each in sources.items()}
    return sources


def adni_sources(
    folder: str, options: Adni, at_entry: bool, features: FeatureSet, spreads: bool
) -> dict[str, Source[Any]]:
    """ADNI's participants, and its `features` if it has that kind."""
    sources: dict[str, Source[Any]] = {
        PARTICIPANTS: AdniPeople(PARTICIPANTS, [folder], options, at_entry)
    }
    if isinstance(features, Desikan68):
        sources[IN_ADNI] = AdniScans(IN_ADNI, [folder], options, at_entry, features.layout(spreads))
    return sources


def contradictions(params: Params) -> Iterator[str]:
    data = params.data
    if data.simulated and (data.participants or data.adni or any(map(data.paths, FEATURE_SETS))):
        yield "data names input files, so set data.simulated: false."
    if not data.simulated and bool(data.participants) == bool(data.adni):
        yield "give one of data.participants and data.adni."
    if data.adni and data.paths(IN_ADNI):
        yield f"data.adni holds the Desikan-68 features, so empty data.{IN_ADNI}."
    if data.adni and (data.visit or data.columns or data.label != "diagnosis"):
        yield "data.adni gives baseline diagnoses: drop data.visit, columns and label."
    if data.adni and (data.codes or data.missing_values):
        yield "data.adni is read with ADNI's own codes: drop data.codes and missing_values."
    if data.adni and params.section(Desikan68).parcellation != "desikan":
        yield f"ADNI's tables are not DKT. Set {IN_ADNI}.parcellation: desikan."
    if not feature_sets(params):
        yield f"there are no features. Give {' or '.join(f'data.{name}' for name in FEATURE_SETS)}."
