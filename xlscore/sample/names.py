"""What a column's name says of it."""

import re


def words(name: str) -> list[str]:
    """In lower case, and without digits: ``SK_ID_CURR``, ``LoanID2`` and ``Âge du client`` have 3, 2 and 3."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return re.findall(r"[^\W\d_]+|[#№]", parted.lower())
