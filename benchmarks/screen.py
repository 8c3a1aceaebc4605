"""Times ``screen`` on a wide CSV file beside optbinning's ``BinningProcess``: ``python -m benchmarks.screen``.

The table is that of `benchmarks.wide`. Each side is a whole process that reads the file and ranks the candidates by
IV; ours also writes its workbook, with 200 charts. Memory is measured on Linux and macOS.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PEER = """
import sys, pandas, optbinning
table = pandas.read_csv(sys.argv[1], index_col="id")
outcome = table.pop("bad")
process = optbinning.BinningProcess(list(table.columns)).fit(table, outcome)
print(process.summary().sort_values("iv", ascending=False))
"""
MAKE = "import sys, benchmarks.wide as wide; wide.wide_table().to_csv(sys.argv[1], index=False)"


def measured(*arguments: object) -> tuple[float, float, float]:
    """Seconds on the clock and of the processor, and the peak memory in GB."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{arguments} failed")
    unit = 1e9 if sys.platform == "darwin" else 1e9 / 1024
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        table = Path(name, "wide.csv")
        measured("-c", MAKE, table)  # In a process of its own, whose memory the others do not inherit.
        sides = {
            "`xlscore screen`": ("-m", "xlscore", "screen", table, "-o", Path(name, "screened.xlsx")),
            "pandas and `BinningProcess`": ("-c", PEER, table),
        }
        best = {side: min(measured(*arguments) for _ in range(2)) for side, arguments in sides.items()}
    print("| Work | Seconds | Processor seconds | Memory, GB |\n|---|---|---|---|")
    for side, (seconds, processor, memory) in best.items():
        print(f"| {side} | {seconds:.1f} | {processor:.1f} | {memory:.2f} |")
    ours, theirs = (figures[0] for figures in best.values())
    print(f"\n{theirs / ours:.1f} times as fast.")


if __name__ == "__main__":
    main()
