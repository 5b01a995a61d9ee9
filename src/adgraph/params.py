"""What params.yaml may hold. The comments in params.yaml say what each value means."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from adgraph.methods.catalog import Count, Positive, Share, Weight


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError("a value is listed twice")
    return values


# Names become folders and Snakemake wildcards.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.+-]{0,79}$")]
Words = Annotated[list[str], BeforeValidator(as_list), AfterValidator(distinct)]
Weights = Annotated[list[Weight], BeforeValidator(as_list), AfterValidator(distinct)]
Ratios = Annotated[
    list[Annotated[float, Field(gt=0, le=0.9)]],
    BeforeValidator(as_list),
    Field(min_length=1),
    AfterValidator(distinct),
    AfterValidator(sorted),
]
Folds = Annotated[int, Field(ge=2)]
Whole = Annotated[int, Field(ge=0)]
FeatureSet = Literal["aal90", "desikan68"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, written: Any) -> Any:
        if not isinstance(written, dict):
            return written
        return {k: v for k, v in written.items() if v is not None or k not in cls.model_fields}


class Data(Section):
    simulated: bool = False
    participants: str | None = None
    label: str = "diagnosis"
    columns: dict[str, str] = {}
    aal90: Words = []
    desikan68: Words = []
    adni: str | None = None
    visit: str | None = None


class Simulation(Section):
    seed: Whole = 0
    maps: dict[Literal["AD", "NC", "MCI", "MCIp", "MCIn"], Whole] = {
        "AD": 51,
        "NC": 52,
        "MCIp": 43,
        "MCIn": 56,
    }
    freesurfer: dict[Literal["AD", "NC", "MCI", "MCIp", "MCIn"], Whole] = {
        "AD": 198,
        "MCI": 198,
        "NC": 198,
    }


class Aal90(Section):
    atlas: str | None = None
    max_nan_share: Share = 0.05


class Desikan68(Section):
    parcellation: Literal["desikan", "dkt"] = "desikan"
    subcortical: bool = False
    head_size_litres: tuple[Positive, Positive] = (0.8, 2.4)


class Adni(Section):
    horizon_months: Count = 36
    window_days: Count = 90
    accepted_qc: Words = ["Pass", "Unrated"]


class Cohort(Section):
    standard_labels: bool = True
    rename: dict[str, str] = {}
    where: dict[str, Words] = {}
    leave_out: Words = ["*381_S_*", "ADNI381S*"]
    max_loss: Share = 0.2


class Sensitivity(Section):
    lambda0: Weights | None = None
    lambda1: Weights | None = None
    lambda2: Weights | None = None


class LabelRatio(Section):
    ratios: Ratios | None = None
    splits: Count | None = None
    feature_set: FeatureSet | None = None
    feature_type: Literal["volume", "thickness", "subcortical", "all"] | None = None
    head_size_correction: bool | None = None
    neighbours: Count | None = None
    sensitivity: Sensitivity = Sensitivity()


class NestedCv(Section):
    tasks: Words | None = None
    repeats: Count | None = None
    folds: Folds | None = None
    inner_folds: Folds = 5
    feature_set: FeatureSet | None = None
    head_size_correction: bool | None = None
    thickness_scale: Literal["cohort", "own"] = "cohort"
    balance: bool = False
    clinical_targets: Words = []
    clinical_scores: Words = ["mmse"]
    epsilon: Weight = 0.1
    leave_site_out: bool = False
    permutations: Whole = 0


class Confounds(Section):
    regress: Words = []
    harmonise: bool = False
    min_site_size: Annotated[int, Field(ge=3)] = 10


class FinalModels(Section):
    freeze: bool = True
    folds: Folds | None = None


class Compute(Section):
    memory_gb: Positive = 2.0
    minutes_per_job: Positive = 2.0


class Params(Section):
    seed: Whole = 0
    protocol: Literal["quick", "standard", "paper"] = "standard"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    data: Data = Data()
    simulation: Simulation = Simulation()
    aal90: Aal90 = Aal90()
    desikan68: Desikan68 = Desikan68()
    adni: Adni = Adni()
    cohort: Cohort = Cohort()
    tasks: Annotated[dict[Name, Annotated[Words, Field(min_length=2)]], Field(min_length=1)]
    class_weights: bool = False
    top_regions: Count = 15
    label_ratio: LabelRatio = LabelRatio()
    nested_cv: NestedCv = NestedCv()
    confounds: Confounds = Confounds()
    final_models: FinalModels = FinalModels()
    compute: Compute = Compute()
    methods: Annotated[dict[Name, dict[str, Any] | None], Field(min_length=1)]
