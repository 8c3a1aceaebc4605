"""Runs a plain Python loop over arrays as machine code.

numba compiles the loop on first use. Importing numba and loading from its own cache takes longer than a
small table takes to fit, so the object code is cached here and later processes link it with llvmlite alone.
"""

import ctypes
import hashlib
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

Signature = tuple[tuple[str, int], ...]
"""Each argument's element type and number of dimensions, which is 0 for a number."""

_ENTRY = "xlscore_entry"
_NUMBERS: dict[str, Any] = {"float64": ctypes.c_double, "int64": ctypes.c_int64}
_linked: dict[tuple[Callable[..., None], Signature], Any] = {}
_lock = threading.Lock()


def run(loop: Callable[..., None], *arguments: Any) -> None:
    """Call `loop`, compiled and without the interpreter's lock.

    Its arguments are numbers and C-ordered arrays, and it writes its results into some of those. It may call
    the functions of its own module, but may neither allocate nor raise. No index is checked. A loop that calls
    into a library, even for a square root, is not cached and so is compiled in every process.
    """
    signature, flat = [], []
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            if not (argument.flags.c_contiguous and argument.dtype.isnative and argument.ndim):
                raise TypeError(f"{loop.__name__} takes C-ordered arrays in the machine's byte order")
            signature.append((argument.dtype.name, argument.ndim))
            flat += [argument.ctypes.data, *argument.shape]
        else:
            signature.append(("int64" if isinstance(argument, int | np.integer) else "float64", 0))
            flat.append(argument)
    key = loop, tuple(signature)
    with _lock:
        if key not in _linked:
            _linked[key] = _load(*key)
    _linked[key](*flat)


def _load(loop: Callable[..., None], signature: Signature) -> Any:
    import llvmlite
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, cpu, features = llvm.get_process_triple(), llvm.get_host_cpu_name(), ""
    with suppress(RuntimeError):  # Some systems do not tell.
        features = llvm.get_host_cpu_features().flatten()
    sources = [Path(file).read_bytes() for file in (loop.__globals__["__file__"], __file__)]
    build = repr((sources, signature, llvmlite.__version__, triple, cpu, features))
    name = f"{loop.__name__}.{hashlib.sha256(build.encode()).hexdigest()[:24]}.bin"

    # The machine and the engine are set up as numba sets up its own.
    target = llvm.Target.from_triple(triple)
    relocation = "static" if target.name.startswith("x86") else "default"
    machine = target.create_target_machine(cpu, features, opt=3, reloc=relocation, jit=True)
    code, owner = _cached(name), None
    if code:
        module = llvm.parse_assembly("")
        module.triple = triple
    else:
        owner = _compile(loop, signature)
        module = _standing_alone(owner, machine)
    if owner and not module:
        address = owner.address  # It serves this process only.
    else:
        owner = llvm.create_mcjit_compiler(module, machine)
        owner.set_object_cache(lambda _, made: _store(name, made), lambda _: code)
        owner.finalize_object()
        address = owner.get_function_address(_ENTRY)

    parameters: list[Any] = []
    for kind, dimensions in signature:
        parameters += [ctypes.c_void_p, *[ctypes.c_ssize_t] * dimensions] if dimensions else [_NUMBERS[kind]]
    function: Any = ctypes.CFUNCTYPE(None, *parameters)(address)
    function.owner = owner  # The code lives as long as its owner.
    return function


def _compile(loop: Callable[..., None], signature: Signature) -> Any:
    """A C function that takes each array as a pointer and its shape, and calls `loop`."""
    import numba

    options = {"error_model": "numpy", "boundscheck": False}
    inlined = numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)
    scope = dict(loop.__globals__, carray=numba.carray)
    for name, value in loop.__globals__.items():
        if isinstance(value, FunctionType) and value.__module__ == loop.__module__:
            scope[name] = inlined(FunctionType(value.__code__, scope))

    types, parameters, arguments = [], [], []
    for i, (kind, dimensions) in enumerate(signature):
        element, shape = numba.from_dtype(np.dtype(kind)), [f"n{i}_{axis}" for axis in range(dimensions)]
        types += [numba.types.CPointer(element), *[numba.intp] * dimensions] if dimensions else [element]
        parameters += [f"a{i}", *shape]
        arguments.append(f"carray(a{i}, ({', '.join(shape)},))" if dimensions else f"a{i}")
    exec(f"def entry({', '.join(parameters)}): {loop.__name__}({', '.join(arguments)})", scope)
    return numba.cfunc(numba.void(*types), **options)(scope["entry"])


def _standing_alone(function: Any, machine: Any) -> Any:
    """The function's LLVM module less numba's error reporting, or None if it needs numba's run-time library."""
    import llvmlite.binding as llvm

    module = llvm.parse_assembly(function.inspect_llvm())
    module.get_function(function.native_name).name = _ENTRY
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration and symbol.name != _ENTRY:
            symbol.linkage = "internal"
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=1))
    builder.getModulePassManager().run(module, builder)
    needs = [symbol.name for symbol in (*module.functions, *module.global_variables) if symbol.is_declaration]
    return module if all(name.startswith("llvm.") for name in needs) else None


def _folders() -> list[Path]:
    """Where compiled code is kept: beside the package, or else in the user's own cache."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen) / "xlscore"]
    folders = [Path(__file__).with_name("__pycache__")]
    with suppress(RuntimeError):  # A service may have no home.
        named = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME")
        usual = "Library/Caches" if sys.platform == "darwin" else ".cache"
        folders.append(Path(named or Path.home() / usual) / "xlscore" / "compiled")
    return folders


def _cached(name: str) -> bytes | None:
    for folder in _folders():
        with suppress(OSError):
            content = (folder / name).read_bytes()
            if content[:32] == hashlib.sha256(content[32:]).digest():
                return content[32:]
    return None


def _store(name: str, code: bytes) -> None:
    """The digest in front lets a reader pass over a file that is damaged or still being written."""
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(hashlib.sha256(code).digest() + code)
            return
