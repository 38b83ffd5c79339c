"""Takes polars' frames and series apart, and puts them together."""

from __future__ import annotations

import contextlib
from importlib import import_module
from typing import Any

from playhead.runtime.values.tables import Layout, as_columns, as_rows, check_size

pl: Any = import_module("polars")

# The attributes that each dtype is made from, in the order of its parameters.
_PARAMETERS = {
    "Datetime": ("time_unit", "time_zone"),
    "Duration": ("time_unit",),
    "Decimal": ("precision", "scale"),
}


def take_apart(value: Any) -> tuple[Any, Layout] | None:
    if isinstance(value, pl.Series):
        check_size(len(value), 1)
        layout = {"kind": "series", "name": value.name, "dtype": _describe(value.dtype)}
        return _cells(value), layout
    if isinstance(value, pl.DataFrame):
        check_size(*value.shape)
        columns = value.get_columns()
        dtypes = [[column.name, _describe(column.dtype)] for column in columns]
        rows = as_rows({column.name: _cells(column) for column in columns}, value.height)
        return rows, {"kind": "frame", "dtypes": dtypes}
    return None


def _cells(column: Any) -> list[Any]:
    """Return a column's cells. Times finer than microseconds become counts of nanoseconds."""
    if column.dtype == pl.Time or getattr(column.dtype, "time_unit", None) == "ns":
        counts = column.to_physical()
        if (counts % 1000 != 0).any():
            return list(counts.to_list())
    return list(column.to_list())


def _describe(dtype: Any) -> list[Any]:
    """Describe a dtype as the name of its class, followed by its parameters."""
    name = dtype.base_type().__name__
    if name == "Object":
        raise TypeError("polars cannot compare objects")
    if name == "Struct":
        return [name, *([field.name, _describe(field.dtype)] for field in dtype.fields)]
    if name == "List":
        return [name, _describe(dtype.inner)]
    if name == "Array":
        return [name, _describe(dtype.inner), dtype.size]
    if name == "Enum":
        return [name, dtype.categories.to_list()]
    return [name, *(getattr(dtype, each) for each in _PARAMETERS.get(name, ()))]


def _dtype(described: list[Any]) -> Any:
    name, *parameters = described
    cls = vars(pl).get(name)
    if not (isinstance(cls, type) and issubclass(cls, pl.DataType)):
        raise LookupError(f"polars has no dtype {name}")
    if name == "Struct":
        return cls({field: _dtype(inner) for field, inner in parameters})
    if name in ("List", "Array"):
        parameters[0] = _dtype(parameters[0])
    return cls(*parameters)


def _column(name: str, cells: list[Any], dtype: Any) -> Any:
    """Build a series of the recorded dtype. If edited cells do not fit that, polars chooses one."""
    with contextlib.suppress(TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        return pl.Series(name, cells, dtype=dtype)
    return pl.Series(name, cells, strict=False)


def put_together(content: Any, layout: Layout) -> Any:
    if layout["kind"] == "series":
        return _column(layout["name"], content, _dtype(layout["dtype"]))
    dtypes = {name: _dtype(described) for name, described in layout["dtypes"]}
    columns = as_columns(content, dtypes).items()
    return pl.DataFrame({name: _column(name, cells, dtypes.get(name)) for name, cells in columns})


def is_same(value: Any, rebuilt: Any) -> bool:
    if type(value) is not type(rebuilt) or value.shape != rebuilt.shape:
        return False
    if isinstance(value, pl.Series):
        value, rebuilt = value.to_frame(), rebuilt.to_frame()
    return bool(value.schema == rebuilt.schema and value.equals(rebuilt))
