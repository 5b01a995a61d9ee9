"""The sources as a study would call them, with its default options but for those given."""

from adgraph.sources.adni.source import Adni
from adgraph.sources.catalog import adni_sources
from adgraph.sources.freesurfer.source import Desikan68
from adgraph.sources.maps.source import Aal90


def maps(paths, visit=None, atlas=None, **options):
    return Aal90(atlas=atlas and str(atlas), **options).source(list(map(str, paths)), visit, False)


def read_aal90(paths, threads=1, **options):
    return maps(paths, **options).read(threads)


def read_desikan68(paths, visit=None, thickness_sd=False, **options):
    return Desikan68(**options).source(list(map(str, paths)), visit, thickness_sd).read()


def read_adni(folder, at_entry=False, subcortical=False, thickness_sd=False, **options):
    features = Desikan68(subcortical=subcortical)
    sources = adni_sources(str(folder), Adni(**options), at_entry, features, thickness_sd)
    return tuple(source.read() for source in sources.values())
