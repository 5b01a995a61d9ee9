"""The sources as a study would call them, with its default options but for those given."""

from adgraph.data.identity import Conventions
from adgraph.sources.adni.source import Adni
from adgraph.sources.catalog import adni_sources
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


def read_adni(folder, at_entry=False, subcortical=False, thickness_sd=False, **options):
    features = Desikan68(subcortical=subcortical)
    sources = adni_sources(str(folder), Adni(**options), at_entry, features, thickness_sd)
    return tuple(source.read() for source in sources.values())
