"""The worksheet functions as formulas in a workbook: finding, trying and freezing them."""

from xlscore.host.functions import (
    COSTSCORE,
    COSTSCORE_CUTOFF,
    COSTSCORE_FIT,
    COSTSCORE_RISK,
    COSTSCORE_VCBOUND,
)

__all__ = ["COSTSCORE", "COSTSCORE_CUTOFF", "COSTSCORE_FIT", "COSTSCORE_RISK", "COSTSCORE_VCBOUND"]
