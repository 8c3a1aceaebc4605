"""The example workbook."""

from pathlib import Path


def example_path() -> Path:
    """german_credit.xlsx, which a wheel has beside this file and a checkout has under workbooks/."""
    here = Path(__file__)
    packaged = here.with_name("german_credit.xlsx")
    return packaged if packaged.exists() else here.parents[2] / "workbooks" / packaged.name
