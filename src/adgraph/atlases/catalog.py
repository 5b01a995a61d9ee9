"""The atlases. One that no source claims is read from tables of its regions' volumes."""

from adgraph.atlases import aal, desikan

ATLASES = {atlas.name: atlas for atlas in (aal.ATLAS, desikan.ATLAS)}
