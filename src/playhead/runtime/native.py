"""At the level `in-process`: stops what no hook can follow, before it begins.

That is a signal, a program that is no Python, and native code that is known to write or connect.
"""

from __future__ import annotations

import os
import sys
from functools import partial
from types import ModuleType
from typing import Any

from playhead.runtime import audit, guard
from playhead.runtime.context import position
from playhead.runtime.imports import when_imported
from playhead.runtime.patch import patch
from playhead.runtime.processes.launch import is_python_name

# For each module, its functions and methods that write files or connect.
_WRITERS = {
    "pyarrow": "OSFile memory_map create_memory_map output_stream",
    "pyarrow.parquet.core": "ParquetWriter.__init__ write_metadata",
    "pyarrow.fs": " ".join(
        f"LocalFileSystem.{name}"
        for name in (
            *("create_dir", "delete_dir", "delete_dir_contents", "delete_file", "move"),
            *("copy_file", "open_output_stream", "open_append_stream"),
        )
    ),
    "pyarrow.feather": "write_feather",
    "pyarrow.csv": "write_csv CSVWriter",
    "pyarrow.orc": "ORCWriter.__init__",
    "pyarrow.ipc": "new_file new_stream",
    "pyarrow.dataset": "write_dataset",
    "polars": "DataFrame.write_csv DataFrame.write_parquet DataFrame.write_ipc "
    "DataFrame.write_json DataFrame.write_ndjson DataFrame.write_avro LazyFrame.sink_csv "
    "LazyFrame.sink_parquet LazyFrame.sink_ipc LazyFrame.sink_ndjson",
    "duckdb": "connect sql execute query",
    "h5py": "File.__init__",
    "tables": "open_file",
    "lmdb": "open Environment",
    "lancedb": "connect connect_async",
    "chromadb": "PersistentClient",
    "faiss": "write_index",
    "apsw": "Connection",
    "dbm.gnu": "open",
    "dbm.ndbm": "open",
    "readline": "write_history_file append_history_file",
    "syslog": "syslog",
    "torch": "save",
    "cv2": "imwrite",
    "pygit2": "Repository.__init__ init_repository clone_repository",
    "pycurl": "Curl",
    "curl_cffi": "Curl.perform AsyncCurl.add_handle",
    "primp": "Client",
    "zmq": "Context.socket",
    "confluent_kafka": "Producer Consumer",
    "pyodbc": "connect",
    "pymssql": "connect",
    "oracledb": "connect create_pool",
    "mariadb": "connect",
}
_ATTACH = 24  # What SQLite's authorizer is told of ATTACH and of VACUUM INTO.


def install() -> None:
    """Hook signals, new processes, SQLite's ATTACH and the known native writers."""
    audit.on(("os.kill", "os.killpg"), _signals)
    audit.on(("os.exec", "os.posix_spawn", "os.system", "subprocess.Popen"), _starts)
    when_imported("sqlite3.dbapi2", _install_sqlite)
    for module in _WRITERS:
        when_imported(module, _stop_writers)


def _signals(event: str, args: tuple[Any, ...]) -> None:
    target = args[0] if event == "os.kill" else -args[0]
    if args[1] and target != os.getpid():
        guard.ask("act", f"signal the process {target}", signal=target, sender=os.getpid())


def _starts(event: str, args: tuple[Any, ...]) -> None:
    """Ask the executor before a program is started.

    The hook on `subprocess` has judged its own starts.
    """
    if (where := position()) and where.own and where.access != "child":
        return
    is_python = event == "os.exec" and is_python_name(os.fsdecode(args[0]))
    if not is_python and sys._getframe(2).f_globals.get("__name__") != "subprocess":
        guard.ask("process", f"start {os.fsdecode(args[0])}", path=os.getcwd())


def _stop_writers(module: ModuleType) -> None:
    for name in _WRITERS[module.__name__].split():
        outer, _, inner = name.rpartition(".")
        owner = getattr(module, outer, None) if outer else module
        if isinstance(owner, type) and owner.__module__.startswith("pyarrow._"):
            setattr(module, outer, owner := type(outer, (owner,), {}))  # It cannot be changed.
        stop = partial(_ask_first, f"call {module.__name__}.{name.removesuffix('.__init__')}")
        if isinstance(found := getattr(owner, inner, None), type):
            setattr(owner, inner, _stopping_class(found, stop))
        elif found is not None:
            patch(owner, inner, stop)


def _ask_first(action: str, native: Any, /, *args: Any, **kwargs: Any) -> Any:
    guard.ask("native", action, path=os.getcwd())
    return native(*args, **kwargs)


def _stopping_class(native: type, stop: Any) -> type:
    """Stand in for a native class, which can still be named in `isinstance` and annotations."""

    class Stopping(type):
        def __call__(cls, *args: Any, **kwargs: Any) -> Any:
            return stop(native, *args, **kwargs)

        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, native)

        def __getattr__(cls, name: str) -> Any:
            return getattr(native, name)

    return Stopping(native.__name__, (), {})


def _install_sqlite(dbapi2: ModuleType) -> None:
    def authorize(action: int, file: str | None, *_: object) -> int:
        if action == _ATTACH and file not in ("", ":memory:"):
            guard.ask("native", f"attach the database {file}", path=os.path.abspath(file or "."))
        return 0

    def connect(real: Any, *args: Any, **kwargs: Any) -> Any:
        connection = real(*args, **kwargs)
        connection.set_authorizer(authorize)
        return connection

    patch(dbapi2, "connect", connect)
