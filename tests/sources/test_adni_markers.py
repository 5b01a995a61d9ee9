import pytest

from adgraph.data.identity import USUAL
from adgraph.errors import StudyError
from adgraph.sources.adni.source import Adni, AdniMeasures
from tests.sources.adni_samples import day, history, ptid, scan, visit, write_download


@pytest.fixture
def read(tmp_path):
    """Person 1's measures. Their scan is on day 0, and person 2 has a visit but no scan."""

    def read(person=1, **tables):
        usual = {"UCSFFSX7": [scan(1)], "DXSUM": history(1, {0: 1}) + history(2, {12: 2})}
        folder = write_download(tmp_path, **usual | tables)
        found = (
            AdniMeasures(options=Adni(), at_entry=False).source([str(folder)], USUAL, False).read()
        )
        return found.features.reindex([ptid(person)]).iloc[0].dropna().to_dict()

    return read


def pet(days=0, **cells):
    return {"RID": 1, "VISCODE": "bl", "SCANDATE": day(0, days), "qc_flag": 2} | cells


def test_every_table_gives_its_measures(read):
    fdg = [visit(1, ROINAME="Top50PonsVermis", MEAN=1.25), visit(1, ROINAME="MetaROI", MEAN=1.5)]
    found = read(
        APOERES=[{"RID": 1, "VISCODE": "sc", "GENOTYPE": "2/4"}],
        PTDEMOG=[visit(1, 24, PTGENDER=1, PTEDUCAT=16)],
        MMSE=[visit(1, MMSCORE=27)],
        CDR=[visit(1, CDGLOBAL=0.5, CDRSB=-1)],
        ADAS=[visit(1, TOTSCORE=8.33, TOTAL13=14)],
        FAQ=[visit(1, FAQTOTAL=0)],
        MOCA=[visit(1, MOCA=24)],
        UPENNBIOMK_ROCHE_ELECSYS=[visit(1, ABETA42=1100.5, TAU=250, PTAU=22)],
        UPENN_PLASMA_FUJIREBIO_QUANTERIX=[visit(1, pT217_F=0.2, NfL_Q=-4, GFAP_Q=150)],
        UCBERKELEY_AMY_6MM=[pet(CENTILOIDS=-4, TRACER="FBB")],
        UCBERKELEY_TAU_6MM=[pet(TRACER="MK6240", META_TEMPORAL_SUVR=1.4)],
        UCBERKELEYFDG_8mm_02_17_23=fdg,
    )
    assert found == {
        "apoe_e4": 1,
        "apoe_e2": 1,
        "years_of_education": 16,
        "mmse": 27,
        "cdr_global": 0.5,
        "adas11": 8.33,
        "adas13": 14,
        "faq": 0,
        "moca": 24,
        "csf_abeta42": 1100.5,
        "csf_tau": 250,
        "csf_ptau": 22,
        "plasma_ptau217": 0.2,
        "plasma_gfap": 150,
        "centiloids": -4,
        "tau_temporal_mk6240": 1.4,
        "fdg": 1.2,
    }


@pytest.mark.parametrize(
    "tables",
    [
        {"ADNIMERGE": [visit(1, DX="CN", ABETA=">1700", TAU="<80", PTAU="<8")]},
        {
            "UPENNBIOMK_ROCHE_ELECSYS": [
                visit(1, ABETA42=2400, TAU="", PTAU="", COMMENT="Tau<80, PTau<8")
            ]
        },
    ],
)
def test_values_beyond_the_assay_are_its_limits_in_either_table(read, tables):
    assert read(**tables) == {"csf_abeta42": 1700, "csf_tau": 80, "csf_ptau": 8}


def test_the_nearest_sound_row_within_the_window_is_taken(read):
    rows = [pet(5, CENTILOIDS=1, qc_flag=0), pet(-40, CENTILOIDS=2), pet(60, CENTILOIDS=3)]
    assert read(UCBERKELEY_AMY_6MM=rows) == {"centiloids": 2}
    assert read(UCBERKELEY_AMY_6MM=[pet(91, CENTILOIDS=3)]) == {}
    assert read(UCBERKELEY_AMY_6MM=[pet(CENTILOIDS=3), pet(CENTILOIDS=4)]) == {}


def test_adnimerge_fills_gaps_but_does_not_bring_back_a_faulty_row(read):
    merged = [visit(1, DX="CN", FAQ=9, ADAS13=20, MOCA=21, APOE4=2, AV45=1.3)]
    own = {"FAQ": [visit(1, FAQTOTAL=3)], "ADAS": [visit(1, TOTAL13=20, HAS_QC_ERROR=1)]}
    assert read(ADNIMERGE=merged, **own) == {
        "faq": 3,
        "moca": 21,
        "apoe_e4": 2,
        "amyloid_av45": 1.3,
    }


def test_someone_without_a_scan_is_described_at_their_first_visit(read):
    assert read(2, FAQ=[visit(2, 12, FAQTOTAL=3), visit(2, 24, FAQTOTAL=9)]) == {"faq": 3}


def test_an_older_genotype_is_read_and_one_that_became_a_date_is_refused(read):
    assert read(APOERES=[{"RID": 1, "APGEN1": 4, "APGEN2": 4}]) == {"apoe_e4": 2, "apoe_e2": 0}
    with pytest.raises(StudyError, match="line 2: GENOTYPE is '4-Mar'"):
        read(APOERES=[{"RID": 1, "GENOTYPE": "4-Mar"}])
