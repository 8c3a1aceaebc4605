"""Excel's type library, as pyvbaanalysis ships it, and objects that accept only what it lists."""

import functools
import json
from importlib.resources import files


@functools.cache
def library():
    return json.loads(
        files("pyvbaanalysis").joinpath("data/excel_host_model.json").read_text(encoding="utf-8")
    )


@functools.cache
def member(kind, name):
    """Fails if Excel's class ``kind``, such as ``Excel.Range``, has no such member."""
    found = [item for item in library()["types"][kind]["members"] if item["name"] == name]
    assert found, f"{kind} has no member {name}"
    return found[0]


class ExcelObject:
    """A COM object. What a subclass does not implement is checked against the library, and remembered."""

    def __init__(self, kind=None, **state):
        vars(self).update(state, kind=kind or f"Excel.{type(self).__name__}")

    def __setattr__(self, name, value):
        if name[0].isupper():
            assert member(self.kind, name).get("access") != "read-only", f"{self.kind}.{name} is read-only"
        super().__setattr__(name, value)

    def __getattr__(self, name):
        if not name[0].isupper():
            raise AttributeError(name)
        about = member(self.kind, name)
        if about["kind"] == "method":
            return lambda *arguments, **named: vars(self).setdefault("calls", []).append(name)
        assert "returns" in about, f"{self.kind}.{name} was read before it was set"
        return vars(self).setdefault(name, ExcelObject(about["returns"]))


class Collection(ExcelObject):
    """Of ``items``, which are found by position or by name."""

    Count = property(lambda self: len(self.items))

    def __iter__(self):
        return iter(list(self.items))

    def Item(self, key):
        from tests.support.windows import ComError

        found = [
            item for i, item in enumerate(self.items, 1) if key == i or key == getattr(item, "Name", None)
        ]
        if not found:
            raise ComError(key)
        return found[0]

    __call__ = Item
