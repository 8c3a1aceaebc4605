"""SAS data sets and catalogues, written by the ReadStat library inside pyreadstat, which offers no call for them."""

import ctypes
import sys

import pytest
from pyreadstat import _readstat_writer

_DOUBLE = 5
_Sink = ctypes.CFUNCTYPE(ctypes.c_ssize_t, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p)


def _call(name, *arguments):
    if sys.platform != "linux":
        pytest.skip("ReadStat's functions are exported on Linux only")
    function = ctypes.CDLL(_readstat_writer.__file__)[f"readstat_{name}"]
    function.restype = ctypes.c_void_p
    kinds = {str: str.encode, float: ctypes.c_double, int: ctypes.c_long}
    return ctypes.c_void_p(function(*(kinds.get(type(x), lambda x: x)(x) for x in arguments)))


def _writer(file):
    writer, sink = _call("writer_init"), _Sink(lambda data, size, _: file.write(ctypes.string_at(data, size)))
    _call("set_data_writer", writer, sink)
    return writer, sink


def save_sas(path, columns, formats):
    """Of numbers. A letter is a special missing value, such as .A."""
    rows = list(zip(*columns.values(), strict=True))
    with path.open("wb") as file:
        writer, _sink = _writer(file)
        variables = [_call("add_variable", writer, name, _DOUBLE, 8) for name in columns]
        for variable, name in zip(variables, columns, strict=True):
            _call("variable_set_format", variable, formats.get(name, ""))
        _call("begin_writing_sas7bdat", writer, None, len(rows))
        for row in rows:
            _call("begin_row", writer)
            for variable, value in zip(variables, row, strict=True):
                if isinstance(value, str):
                    _call("insert_tagged_missing_value", writer, variable, ord(value))
                else:
                    _call("insert_double_value", writer, variable, float(value))
            _call("end_row", writer)
        _call("end_writing", writer)
    return path


def save_catalogue(path, name, labels):
    with path.open("wb") as file:
        writer, _sink = _writer(file)
        label_set = _call("add_label_set", writer, _DOUBLE, name)
        for value, label in labels.items():
            _call("label_double_value", label_set, float(value), label)
        _call("begin_writing_sas7bcat", writer, None)
        _call("end_writing", writer)
