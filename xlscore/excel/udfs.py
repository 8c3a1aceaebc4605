"""The module that the add-in's VBA calls: the worksheet functions, registered with xlwings."""

import xlwings

from xlscore.excel.live.cells import CellRangeAccessor
from xlscore.host import functions
from xlscore.host.signatures import SIGNATURES

for _signature in SIGNATURES:
    _function = xlwings.func(getattr(functions, _signature.name))
    for _argument in _signature.arguments:
        xlwings.arg(_argument, CellRangeAccessor)(_function)
    globals()[_signature.name] = xlwings.ret("raw")(_function)
