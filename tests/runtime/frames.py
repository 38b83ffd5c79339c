"""A tool returns frames of many kinds, and another takes them. It prints all that it sees."""

import datetime as dt
import sys
import threading
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
from chat import complete

NAN = float("nan")


def of_pandas():
    days = pd.date_range("2025-10-25", periods=3, tz="Europe/Paris", name="day")
    sales = pd.DataFrame({"shop": ["s", "n", "s"], "year": [2025, 2024, 2024], "sold": [1, 2, 3]})
    dtypes = {
        "f4": np.array([0.1, NAN, -np.inf], "f4"),
        "f8": [-0.0, 1 / 3, 1e300],
        "u8": np.array([0, 1, 2**64 - 1], "u8"),
        "bool": [True, False, True],
        "complex": [1j, 2, 3],
        "Int": pd.array([2**62 + 1, None, 3], "Int64"),
        "Float": pd.array([1.5, None, 3], "Float32"),
        "boolean": pd.array([True, None, False], "boolean"),
        "text": ["Zoë", None, "nan"],
        "string": pd.array(["a", None, ""], "string[python]"),
        "objects": [None, NAN, pd.NA],
        "mixed": [pd.NaT, Decimal("1.10"), {"a": (1, b"x")}],
        "dates": [dt.date(2025, 1, 1), None, dt.date(1, 1, 1)],
        "nanos": pd.to_datetime(["2025-01-01 00:00:00.000000001", None, "1999-01-01 01:02:03.0"]),
        "seconds": np.array(["1066-10-14", "NaT", "2025-01-01"], "M8[s]"),
        "twice": pd.date_range("2025-10-26 00:30Z", periods=3, freq="h").tz_convert("Europe/Paris"),
        "offset": pd.to_datetime(["2025-01-01T00:00+02:00"] * 3),
        "waits": pd.to_timedelta([-1, None, 10**15]),
        "months": pd.PeriodIndex(["2025-01", None, "2025-03"], freq="M"),
        "size": pd.Categorical(["s", None, "l"], ["s", "m", "l"], ordered=True),
        "ranks": pd.Categorical([2, None, 1]),
        "bins": pd.cut([1, 5, 99], [0, 2, 10]),
        "$": [1, 2, 3],
    }
    noted = sales.copy()
    noted.attrs["source"] = "till"
    return {
        **{name: pd.DataFrame({name: cells}) for name, cells in dtypes.items()},
        "arrow": pd.DataFrame({"a": [1, None], "b": ["x", None]}).convert_dtypes(
            dtype_backend="pyarrow"
        ),
        "labels": pd.DataFrame([[1, 2, 3, 4, 5]], ["r"], ["a", "a", 1, None, "index"]),
        "numbered": pd.DataFrame(np.eye(2)),
        "by day": pd.DataFrame({"n": [1, 2, 3]}, days),
        "filtered": sales[sales.sold != 2],
        "sliced": sales[::-1],
        "grouped": sales.groupby(["shop", "year"], sort=False).agg({"sold": ["sum", "mean"]}),
        "pivot": sales.pivot_table("sold", "shop", "year"),
        "described": sales.describe(include="all"),
        "attrs": noted,
        "empty": pd.DataFrame(),
        "no rows": sales[:0],
        "no columns": sales[[]],
        "series": sales.sold,
        "counts": sales.shop.value_counts(),
        "row": sales.iloc[0],
        "index": sales.columns,
        "range": pd.RangeIndex(2, 9, 3),
        "days": days,
        "multi": pd.MultiIndex.from_tuples([("b", 1), (None, 2)], names=["x", None]),
        "categorical": dtypes["size"],
        "unique": pd.Series(["a", "a"], dtype="string").unique(),
        "scalars": [days[0], dtypes["nanos"][0], dtypes["waits"][0], pd.Timestamp("2025-01-01")],
        "others": [pd.NA, pd.NaT, pd.Period("2025Q1"), pd.Interval(0.5, 1.5)],
    }


def of_polars():
    moment = dt.datetime(2025, 10, 26, 1, 30)
    columns = [
        pl.Series("u8", [1, None], pl.UInt8),
        pl.Series("f4", [NAN, 0.1], pl.Float32),
        pl.Series("text", ["Zoë", None]),
        pl.Series("bytes", [b"\0", None]),
        pl.Series("null", [None, None]),
        pl.Series("price", [Decimal("1.10"), None], pl.Decimal(9, 2)),
        pl.Series("date", [moment.date(), None]),
        pl.Series("time", [moment.time(), None]),
        pl.Series("zoned", [moment, None], pl.Datetime("ms", "UTC")).dt.convert_time_zone("CET"),
        pl.Series("nanos", [1, None], pl.Datetime("ns")),
        pl.Series("wait", [dt.timedelta(days=-1), None]),
        pl.Series("kind", ["b", "a"], pl.Categorical),
        pl.Series("size", ["l", None], pl.Enum(["s", "l"])),
        pl.Series("list", [[1, None], None], pl.List(pl.Int16)),
        pl.Series("array", [[1, 2], [3, 4]], pl.Array(pl.Int8, 2)),
        pl.Series("struct", [{"a": 1, "b": ["x"]}, None]),
    ]
    frame = pl.DataFrame(columns)
    return {**{f"pl {each.name}": each for each in columns}, "pl": frame, "pl 0": frame[:0]}


def fetch(what):
    sales = {"shop": ["north", "south"], "sold": [12, 30], "day": [dt.datetime(2025, 1, 2)] * 2}
    if what == "all":
        return of_pandas() | of_polars()
    if what == "inexact":
        holidays = pd.offsets.CustomBusinessDay(holidays=["2025-01-02"])
        return {
            "lock": pd.DataFrame({"a": [threading.Lock()]}),
            "holidays": pd.Series(1, pd.date_range("2025-01-01", periods=3, freq=holidays)),
        }
    if what == "polars":
        return {what: pl.DataFrame(sales, schema_overrides={"sold": pl.Int16})}
    return {what: pd.DataFrame(sales).astype({"shop": "category", "sold": "int16"})}


def publish(tables):
    return len(tables)


def views(value):
    yield repr(value)
    if isinstance(value, list):
        yield [getattr(each, "unit", None) for each in value]
    elif isinstance(value, pl.DataFrame):
        yield value.schema, value.rows()
    elif isinstance(value, pd.DataFrame | pd.Series):
        yield repr(value.dtypes), value.axes, value.attrs, value.to_csv()
        yield value.to_json(orient="split", date_format="iso", default_handler=repr)


def ask(text):
    complete([{"role": "user", "content": text}], ["fetch", "publish"])


if __name__ == "__main__":
    ask("Fetch.")
    tables = fetch(sys.argv[1])
    for name, table in tables.items():
        print(name, *([table] if sys.argv[1] == "inexact" else views(table)), sep="\n")
    ask("Publish.")
    print(publish(tables))
