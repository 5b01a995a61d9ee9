"""What is read of ADNI beside its scans, and from which tables and columns."""

from dataclasses import dataclass

from adgraph.data.block import Block, Column, Measure, Origin
from adgraph.errors import StudyError

NAME = "adni"
MERGED = "ADNIMERGE"
ELECSYS, FDG = "UPENNBIOMK_ROCHE_ELECSYS", "UCBERKELEYFDG_8MM"
_PLASMA, _AMYLOID, _TAU = (
    "UPENN_PLASMA_FUJIREBIO_QUANTERIX",
    "UCBERKELEY_AMY_6MM",
    "UCBERKELEY_TAU_6MM",
)


@dataclass(frozen=True)
class Marker:
    """`header` is its column in `table`, and `merged` that in ADNIMERGE, which fills gaps.

    Attributes:
        tracer: Only this tracer's rows count, as ratios of different tracers cannot be pooled.
        limits: The assay's range. A value beyond it is taken as the limit.
        lifelong: It is joined without a date.
    """

    name: str
    label: str
    table: str | None = None
    header: str = ""
    merged: str | None = None
    tracer: str | None = None
    limits: tuple[float, float] | None = None
    lifelong: bool = False


def _tau(tracer: str) -> list[Marker]:
    regions = {"temporal": "META_TEMPORAL_SUVR", "entorhinal": "CTX_ENTORHINAL_SUVR"}
    return [
        Marker(
            f"tau_{name}_{tracer.lower()}",
            f"Tau PET, {name} ({tracer})",
            _TAU,
            header,
            None,
            tracer,
        )
        for name, header in regions.items()
    ]


_ONE_INSTRUMENT = (("adas",), ("cdr",), ("centiloids", "amyloid"), ("tau_",))
MARKERS = {
    Measure("apoe", "APOE"): [
        Marker("apoe_e4", "APOE ε4 alleles", "APOERES", "4", "APOE4", lifelong=True),
        Marker("apoe_e2", "APOE ε2 alleles", "APOERES", "2", lifelong=True),
    ],
    Measure("education", "education"): [
        Marker("years_of_education", "Education", "PTDEMOG", "PTEDUCAT", "PTEDUCAT", lifelong=True)
    ],
    Measure("cognition", "cognition"): [
        Marker("mmse", "MMSE", "MMSE", "MMSCORE", "MMSE"),
        Marker("cdr_global", "CDR, global", "CDR", "CDGLOBAL"),
        Marker("cdr_boxes", "CDR, sum of boxes", "CDR", "CDRSB", "CDRSB"),
        Marker("logical_memory", "Logical memory, delayed", merged="LDELTOTAL"),
        Marker("adas11", "ADAS-Cog 11", "ADAS", "TOTSCORE", "ADAS11"),
        Marker("adas13", "ADAS-Cog 13", "ADAS", "TOTAL13", "ADAS13"),
        Marker("faq", "FAQ", "FAQ", "FAQTOTAL", "FAQ"),
        Marker("moca", "MoCA", "MOCA", "MOCA", "MOCA"),
        Marker("ravlt", "RAVLT, immediate", merged="RAVLT_immediate"),
        Marker("trails_b", "Trail Making B", merged="TRABSCOR"),
    ],
    Measure("csf", "spinal fluid"): [
        Marker("csf_abeta42", "CSF Aβ42", ELECSYS, "ABETA42", "ABETA", limits=(200, 1700)),
        Marker("csf_tau", "CSF total tau", ELECSYS, "TAU", "TAU", limits=(80, 1300)),
        Marker("csf_ptau", "CSF p-tau181", ELECSYS, "PTAU", "PTAU", limits=(8, 120)),
    ],
    Measure("plasma", "plasma"): [
        Marker("plasma_ptau217", "Plasma p-tau217", _PLASMA, "pT217_F"),
        Marker("plasma_abeta_ratio", "Plasma Aβ42/Aβ40", _PLASMA, "AB42_AB40_F"),
        Marker("plasma_nfl", "Plasma NfL", _PLASMA, "NfL_Q"),
        Marker("plasma_gfap", "Plasma GFAP", _PLASMA, "GFAP_Q"),
    ],
    Measure("amyloid_pet", "amyloid PET"): [
        Marker("centiloids", "Amyloid PET, centiloids", _AMYLOID, "CENTILOIDS"),
        Marker("amyloid_av45", "Amyloid PET (florbetapir)", merged="AV45"),
        Marker("amyloid_fbb", "Amyloid PET (florbetaben)", merged="FBB"),
        Marker("amyloid_pib", "Amyloid PET (PiB)", merged="PIB"),
    ],
    Measure("tau_pet", "tau PET"): [*_tau("FTP"), *_tau("MK6240"), *_tau("PI2620")],
    Measure("fdg_pet", "FDG PET"): [Marker("fdg", "FDG PET", FDG, "MEAN", "FDG")],
}


def made_alike(written: str) -> list[str]:
    """The marker, and those from the same test or scan, which would predict it by construction."""
    name = marker_named(written)
    names = [marker.name for own in MARKERS.values() for marker in own]
    kinds = [kind for kind in _ONE_INSTRUMENT if name.startswith(kind)]
    return [other for other in names if other.startswith(kinds[0])] if kinds else [name]


def marker_named(written: str) -> str:
    """`age`, or the marker that has this name here or in ADNI's tables."""
    markers = [marker for own in MARKERS.values() for marker in own]
    names = {(m.merged or m.name).casefold(): m.name for m in markers}
    names |= {name: name for name in ("age", *(marker.name for marker in markers))}
    if written.casefold() not in names:
        known = ", ".join(("age", *(marker.name for marker in markers)))
        raise StudyError(f"ADNI's tables give no number {written!r} to predict, only {known}.")
    return names[written.casefold()]


def marker_block() -> Block:
    columns = (
        Column(
            marker.name,
            marker.label,
            measure,
            optional=True,
            origin=Origin(marker.name, marker.header if marker.table == "APOERES" else None),
        )
        for measure, markers in MARKERS.items()
        for marker in markers
    )
    return Block(NAME, "ADNI's other measures", tuple(columns), mri=False)
