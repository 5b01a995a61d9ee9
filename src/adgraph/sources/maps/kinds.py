"""What the name of an image says about its content."""

import re
from dataclasses import dataclass
from pathlib import Path

from adgraph.sources.paths import origin

IMAGE_SUFFIX = re.compile(r"\.nii(\.gz)?$", re.IGNORECASE)


@dataclass(frozen=True)
class Kind:
    """`mark` matches the part of a file name that the tool added."""

    name: str
    mark: re.Pattern[str]


def _kind(name: str, mark: str) -> Kind:
    return Kind(name, re.compile(mark))


_CLINICA_MARK = r"_segm-graymatter_space-Ixi549Space_modulated-on_probability$"
CLINICA = _kind("Clinica t1-volume (DARTEL)", _CLINICA_MARK)
CLINICA_SEGMENTATION = _kind("Clinica t1-volume (segmentation)", _CLINICA_MARK)
FSL = _kind("FSL-VBM", r"_GM_to_template_GM_mod$")
UNNAMED = _kind("unknown tool", r"^$")

USABLE = (
    _kind("CAT12 (mwp1)", r"^mwp1"),
    _kind("CAT12 longitudinal (mwmwp1)", r"^mwmwp1"),
    _kind("VBM8 (mwrp1)", r"^mwrp1"),
    _kind("SPM (mwc1)", r"^mwc1"),
    _kind("SPM DARTEL (mwrc1)", r"^mwrc1"),
    CLINICA,
    FSL,
    _kind("T1Prep", r"(_space-[^_]*)?[-_]modulated_label-GM_probseg$"),
    _kind("VBM in BIDS (label-GM_mod)", r"(_space-[^_]*)?_label-GM_mod$"),
)

# The nearest misses come first.
UNUSABLE = (
    _kind(
        "already corrected for head size (modulated for the non-linear warp only), so their sums "
        "are not volumes",
        r"^m0wr?[pc]1",
    ),
    _kind(
        "not modulated, so they hold the density of grey matter and not its volume",
        r"^wr?[pc]1|graymatter.*modulated-off|_GM_to_template_GM$|space-MNI.*label-GM_probseg$",
    ),
    _kind(
        "smoothed, which moves grey matter between regions",
        r"^s\d*_?(m0?)?wr?[pc]1|graymatter.*_fwhm-|GM_mod_merg_s",
    ),
    _kind(
        "in native space, not MNI space",
        r"^r?[pc]1|graymatter_(probability|dartelinput)|_struc_GM$|_pve_1$|label-GM_probseg$",
    ),
    _kind(
        "of other tissues than grey matter",
        r"^(s\d*_?)?(m0?)?w?r?[pc][02-6]|segm-(?!gray)|label-(WM|CSF)|_pve_[02]$",
    ),
)


def stem(path: Path) -> str:
    return IMAGE_SUFFIX.sub("", path.name)


def kind_of(path: Path) -> Kind:
    name = stem(path)
    kind = next((kind for kind in (*USABLE, *UNUSABLE) if kind.mark.search(name)), UNNAMED)
    # Clinica gives the maps of its first step and of its last step the same name.
    is_first_step = kind is CLINICA and origin(path).parent.name == "normalized_space"
    return CLINICA_SEGMENTATION if is_first_step else kind
