"""Takes pandas' frames, series, indexes, arrays and scalars apart, and puts them together."""

from __future__ import annotations

import contextlib
from importlib import import_module
from typing import Any

from playhead.runtime.values.tables import (
    Columns,
    Layout,
    as_columns,
    as_rows,
    check_size,
    keys_for,
)

pd: Any = import_module("pandas")

_MISSING = ("NA", "NaT")


def take_apart(value: Any) -> tuple[Any, Layout] | None:
    for name in _MISSING:
        if value is getattr(pd, name):
            return None, {"kind": name}
    if isinstance(value, pd.Timestamp | pd.Timedelta | pd.Period | pd.Interval):
        array = pd.Series([value]).array
        if hasattr(value, "unit"):
            array = array.as_unit(value.unit)
        return _cells(array)[0], {"kind": "scalar", "dtype": _describe(array.dtype)}
    if isinstance(value, pd.DataFrame):
        check_size(*value.shape)
        columns = list(value.items())
        more = {"kind": "frame", "labels": _labels(value.columns), "attrs": value.attrs}
        return _table(value.index, columns, more)
    if isinstance(value, pd.Series):
        column = ("value" if value.name is None else value.name, value)
        more = {"kind": "series", "name": value.name, "attrs": value.attrs}
        return _table(value.index, [column], more)
    if isinstance(value, pd.Index):
        return _table(value, [], {"kind": "index"})
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return _table(pd.RangeIndex(len(value)), [("value", value)], {"kind": "array"})
    return None


def _table(index: Any, columns: list[tuple[Any, Any]], layout: Layout) -> tuple[Any, Layout]:
    """Return a table's rows and layout.

    Index levels come first, unless they only count the rows.
    """
    check_size(len(index), 1)
    is_range = isinstance(index, pd.RangeIndex)
    is_count = is_range and (index.start, index.step) == (0, 1) and layout["kind"] != "index"
    levels = [] if is_count else [_level(index, n) for n in range(index.nlevels)]
    names = ["index" if name is None else name for name in index.names][: len(levels)]
    keys = keys_for([*(label for label, _ in columns), *names])
    of_columns, of_levels = keys[: len(columns)], keys[len(columns) :]
    arrays = dict(zip(of_levels + of_columns, levels + [each for _, each in columns], strict=True))
    about_index = {"keys": of_levels, "names": list(index.names)}
    layout = {**layout, "index": about_index | _index_traits(index), "columns": of_columns}
    layout["dtypes"] = {key: _describe(array.dtype) for key, array in arrays.items()}
    cells = {key: _cells(array) for key, array in arrays.items()}
    if _is_bare(layout):
        return cells[keys[0]], layout
    return as_rows(cells, len(index)), layout


def _is_bare(layout: Layout) -> bool:
    """Whether the cells stand in a plain list, with no rows around them."""
    return layout["kind"] != "frame" and len(layout["dtypes"]) == 1


def _level(index: Any, number: int) -> Any:
    if not isinstance(index, pd.MultiIndex):
        return index
    level, codes = index.levels[number], index.codes[number]
    if level.dtype.kind in "iub" and -1 in codes:  # Floats would stand in for the missing one.
        raise ValueError("a level of whole numbers has a missing value")
    return index.get_level_values(number)


def _index_traits(index: Any) -> Layout:
    if isinstance(index, pd.RangeIndex):
        return {"range": [index.start, index.stop, index.step]}
    if isinstance(index, pd.MultiIndex):  # Their order decides how it unstacks.
        return {"levels": [_labels(level) for level in index.levels]}
    if isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex) and index.freq is not None:
        return {"freq": index.freqstr}
    return {}


def _labels(index: Any) -> list[Any]:
    return list(_table(index, [], {"kind": "index"}))


def _describe(dtype: Any) -> Any:
    """Describe a dtype as JSON: just its name, where that is enough."""
    if isinstance(dtype, pd.CategoricalDtype):
        return {"categories": _labels(dtype.categories), "ordered": bool(dtype.ordered)}
    if isinstance(dtype, pd.StringDtype):
        return {"string": dtype.storage, "nan": dtype.na_value is not pd.NA}
    if isinstance(dtype, pd.ArrowDtype) and str(dtype) == "string[pyarrow]":
        return {"arrow": "string"}  # pandas reads that name as its own `StringDtype`.
    return str(dtype)


def _dtype(described: Any) -> Any:
    if isinstance(described, str):
        return pd.api.types.pandas_dtype(described)
    if "categories" in described:
        return pd.CategoricalDtype(put_together(*described["categories"]), described["ordered"])
    if "arrow" in described:
        return pd.ArrowDtype(import_module("pyarrow").string())
    missing = {"na_value": float("nan")} if described["nan"] else {}
    return pd.StringDtype(described["string"], **missing)


def _cells(array: Any) -> list[Any]:
    """Return an array's cells, with None for the dtype's missing value. Objects are unchanged."""
    if array.dtype == object:
        return list(array)
    values = getattr(array, "array", array)
    if isinstance(values, pd.Categorical):
        categories = [*_cells(values.categories), None]
        return [categories[code] for code in values.codes.tolist()]
    cells = array.tolist()
    if array.dtype.kind in "mMO":
        cells = list(map(_cell, cells))
    return [None if gap else cell for cell, gap in zip(cells, pd.isna(array).tolist(), strict=True)]


def _cell(value: Any) -> Any:
    if isinstance(value, pd.Interval):
        return [_cell(value.left), _cell(value.right)]
    if isinstance(value, pd.Timestamp | pd.Timedelta | pd.Period):
        return str(value)
    return value.item() if type(value).__module__ == "numpy" else value


def _array(cells: list[Any], dtype: Any) -> Any:
    if isinstance(dtype, pd.CategoricalDtype):
        known = dtype.categories
        present = _column([cell for cell in cells if cell is not None], known.dtype)
        found = known.get_indexer(pd.Index(present, dtype=present.dtype, tupleize_cols=False))
        if -1 in found:
            raise ValueError("not among the categories")
        codes = iter(found)
        every = [-1 if cell is None else next(codes) for cell in cells]
        return pd.Categorical.from_codes(every, dtype=dtype)
    if isinstance(dtype, pd.IntervalDtype):
        ends = (_array([cell and cell[n] for cell in cells], dtype.subtype) for n in (0, 1))
        return pd.arrays.IntervalArray.from_arrays(*ends, dtype=dtype)
    if dtype.kind in "mM":
        read = pd.Timestamp if dtype.kind == "M" else pd.Timedelta
        return [read(cell) if isinstance(cell, str) else cell for cell in cells]
    return cells


def _column(cells: list[Any], dtype: Any) -> Any:
    """Build a series of the recorded dtype. If edited cells do not fit that, pandas chooses one."""
    if dtype is not None:
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            column = pd.Series(_array(cells, dtype), dtype=dtype)
            if dtype.kind not in "iub" or _cells(column) == cells:  # It casts "no" to True.
                return column
    return pd.Series(cells)


def put_together(content: Any, layout: Layout) -> Any:
    kind = layout["kind"]
    if kind in _MISSING:
        return getattr(pd, kind)
    if kind == "scalar":
        return _column([content], _dtype(layout["dtype"])).iloc[0]
    dtypes = {key: _dtype(described) for key, described in layout["dtypes"].items()}
    cells: Columns
    cells = dict.fromkeys(dtypes, content) if _is_bare(layout) else as_columns(content, dtypes)
    columns = {key: _column(each, dtypes.get(key)) for key, each in cells.items()}
    index = _index(columns, layout["index"], len(content))
    if kind == "index":
        return index
    if kind == "frame":
        table = pd.DataFrame(columns, index=pd.RangeIndex(len(content)))
        table.columns = _column_labels(list(columns), layout)
    elif len(columns) == 1:
        (table,) = columns.values()
        if kind == "array":
            return table.array
        table.name = layout["name"]
    else:
        raise ValueError(f"each row must have the keys {', '.join(dtypes)}")
    table.index, table.attrs = index, layout["attrs"]
    return table


def _column_labels(keys: list[str], layout: Layout) -> Any:
    labels = put_together(*layout["labels"])
    if keys == layout["columns"]:
        return labels
    recorded = dict(zip(layout["columns"], labels, strict=True))
    return pd.Index([recorded.get(key, key) for key in keys])


def _index(columns: dict[str, Any], about: Layout, length: int) -> Any:
    """Build the index, removing its levels from `columns`.

    An edit without them gets numbered rows.
    """
    names, keys = about["names"], about["keys"]
    if not keys or not all(key in columns for key in keys):
        if keys:
            return pd.RangeIndex(length)
        return pd.RangeIndex(length, name=names[0])
    arrays = [columns.pop(key) for key in keys]
    levels = [pd.Index(each, dtype=each.dtype, tupleize_cols=False) for each in arrays]
    if "levels" in about:
        return _multi_index(levels, [put_together(*each) for each in about["levels"]], names)
    index = levels[0].set_names(names)
    if "range" in about:
        counted = pd.RangeIndex(*about["range"], name=names[0])
        return counted if len(counted) == length and counted.equals(index) else index
    if "freq" in about:
        with contextlib.suppress(ValueError):  # Edited times need not be evenly spaced.
            index.freq = about["freq"]
    return index


def _multi_index(arrays: list[Any], levels: list[Any], names: list[Any]) -> Any:
    pairs = list(zip(levels, arrays, strict=True))
    codes = [level.get_indexer(array) for level, array in pairs]
    if any(((each == -1) & array.notna()).any() for each, array in zip(codes, arrays, strict=True)):
        return pd.MultiIndex.from_arrays(arrays, names=names)  # An edit has new labels.
    return pd.MultiIndex(levels, codes, names=names)


def is_same(value: Any, rebuilt: Any) -> bool:
    if type(value) is not type(rebuilt):
        return False
    check = pd.testing
    try:
        if isinstance(value, pd.DataFrame):
            strictly = {"check_index_type": True, "check_column_type": True, "check_exact": True}
            check.assert_frame_equal(value, rebuilt, **strictly)
        elif isinstance(value, pd.Series):
            check.assert_series_equal(value, rebuilt, check_index_type=True, check_exact=True)
        elif isinstance(value, pd.Index):
            check.assert_index_equal(value, rebuilt, exact=True)
        elif isinstance(value, pd.api.extensions.ExtensionArray):
            check.assert_extension_array_equal(value, rebuilt, check_exact=True)
        else:
            return repr(value) == repr(rebuilt)
    except AssertionError:
        return False
    return True
