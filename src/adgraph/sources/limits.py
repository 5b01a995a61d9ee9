"""The largest inputs that adgraph reads. Anything bigger is almost surely the wrong file."""

from pathlib import Path

from adgraph.errors import StudyError

TABLE_BYTES = 500_000_000  # also an Excel workbook once unzipped
TABLE_ROWS = 200_000
TABLE_COLUMNS = 10_000
TABLE_CELLS = 30_000_000
STATS_BYTES = 1_000_000  # one of FreeSurfer's .stats files has about 6,000
SUBJECTS = 100_000
IMAGE_SIDE = 1_024  # voxels along one axis
IMAGE_VOXELS = 150_000_000  # MNI space at 0.5 mm has 57 million


def check_limit(source: Path | str, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise StudyError(
            f"{source}: has more than {limit:,} {unit}, the most that adgraph reads. "
            "Check that it is the input you meant, or keep only the part that the study needs."
        )
