"""The example workbooks."""

from pathlib import Path

EXAMPLES = ("loan_book", "german_credit")


def example_path(name: str = "german_credit") -> Path:
    """A wheel has them beside this file, and a checkout under workbooks/."""
    here = Path(__file__)
    packaged = here.with_name(f"{name}.xlsx")
    return packaged if packaged.exists() else here.parents[2] / "workbooks" / packaged.name
