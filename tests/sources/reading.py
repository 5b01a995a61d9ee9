"""The sources as a study would call them, with its default options but for those given."""

from adgraph.data.identity import Conventions
from adgraph.sources.adni.source import Adni
from adgraph.sources.catalog import AllData, adni_sources
from adgraph.sources.freesurfer.source import Desikan68
from adgraph.sources.maps.source import Aal90


def _source(kind, paths, spreads=False, visit=None, id_pattern=None, headers=None, **options):
    conventions = Conventions(visit, id_pattern, headers or {})
    return kind(**options).source(list(map(str, paths)), conventions, spreads)


def maps(paths, atlas=None, **options):
    return _source(Aal90, paths, atlas=atlas and str(atlas), **options)


def read_aal90(paths, threads=1, **options):
    return maps(paths, **options).read(threads)


def read_desikan68(paths, thickness_sd=False, **options):
    return _source(Desikan68, paths, thickness_sd, **options).read()


def _adni(folder, at_entry, features, spreads, all_visits=False, outcomes=None, **options):
    data = AllData(adni=str(folder), aal90=["maps"] * at_entry, all_visits=all_visits)
    return adni_sources(data, Adni(**options), outcomes or {}, features, spreads)


def read_adni(folder, at_entry=False, subcortical=False, thickness_sd=False, **options):
    features = Desikan68(subcortical=subcortical)
    sources = _adni(folder, at_entry, features, thickness_sd, **options)
    return sources["participants"].read(), sources["desikan68"].read()
