"""Snapshots of a directory, as trees in a git object store of the workspace's own.

The user's repository, index and git configuration play no part. A run holds its trees by refs
under `refs/runs/<run id>/`, so that deleting the run frees them.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from playhead.model.errors import PlayheadError
from playhead.workspace.contents import Change
from playhead.workspace.file_states import (
    ABSENT,
    MOST_BYTES,
    SECRET,
    TOO_LARGE,
    FileState,
    is_secret,
    read_state,
    signature,
)
from playhead.workspace.location import Workspace, locked

if TYPE_CHECKING:
    from playhead.redact.secrets import Secrets

_NEVER = ("__pycache__/", ".playhead/", ".env")
_NOT_TAKEN = frozenset((".git", *(name.rstrip("/") for name in _NEVER)))
_LINK = "120000"
_VERBS = {"A": "added", "D": "deleted"}


class Snapshot(NamedTuple):
    """A snapshot's git tree, and the files that were too large for it."""

    tree: str
    too_large: list[str]


class Snapshots:
    """Takes, compares and restores the snapshots of one workspace."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._home = os.path.join(workspace.path, "files.git")

    def take(self, directory: str, run_id: str | None, secrets: Secrets) -> Snapshot:
        """Snapshot a directory, and hold the tree for the run if one is given.

        Files of credentials are left out, and the others are stored without `secrets`. A
        directory's index remembers what is unchanged, so only the first snapshot reads it all.
        """
        self._create()
        name = hashlib.sha256(os.fsencode(directory)).hexdigest()
        index = os.path.join(self._home, "indexes", f"{name}.clean")
        with locked(f"{index}.turn"), locked(self._home, shared=True):
            done = _cleaned_before(index)
            large, left_out, as_they_are, cleaned = [], [], [], []
            for path in dict.fromkeys(self._changed(directory, index)):
                place = os.path.join(directory, path)
                if path in done and done[path] == str(signature(place)):
                    continue
                state = read_state(place, is_kept=False)
                is_file = state.kind == "file"
                data = secrets.clean_file(state.data, f"/{path}") if is_file else state.data
                if state == TOO_LARGE:
                    large.append(path)
                elif is_secret(f"/{path}") or (data != state.data and b"\0" in data):
                    left_out.append(path)
                elif data == state.data:
                    as_they_are.append(path)
                else:
                    cleaned.append(self._stored(path, state._replace(data=data)))
                    done[path] = str(signature(place))
            for flags, lines in (
                (["--force-remove", "--stdin"], large + left_out),
                (["--add", "--remove", "--replace", "--stdin"], as_they_are),
                (["--index-info"], cleaned),
            ):
                if lines:
                    given = _listed(lines)
                    self._git(
                        "update-index", "-z", *flags, given=given, work=directory, index=index
                    )
            if cleaned:
                with open(f"{index}.json", "w") as file:
                    json.dump(done, file)
            tree = self._git("write-tree", "--missing-ok", index=index).decode().strip()
            if run_id:
                self.hold(run_id, tree)
        return Snapshot(tree, large)

    def _stored(self, path: str, state: FileState) -> str:
        """Store a content, and return the line that puts it in an index."""
        blob = self._git("hash-object", "-w", "--stdin", given=state.data).decode().strip()
        mode = "100755" if state.mode & 0o100 else "100644"
        return f"{_LINK if state.kind == 'link' else mode} {blob}\t{path}"

    def _changed(self, directory: str, index: str) -> Iterator[str]:
        own = os.path.join(directory, ".git", "info", "exclude")
        excludes = [f"--exclude={pattern}" for pattern in _NEVER]
        excludes += [f"--exclude-from={own}"] * os.path.isfile(own)
        listing = self._git(
            "ls-files",
            "-z",
            "--modified",
            "--others",
            "--exclude-standard",
            *excludes,
            work=directory,
            index=index,
        )
        for path in _paths(listing):
            if path.endswith("/"):  # A repository inside, which git would only point at.
                inner = self._changed(os.path.join(directory, path), f"{index}.none")
                yield from (path + each for each in inner)
            else:
                yield path

    def changes(self, before: str, after: str) -> list[dict[str, str]]:
        """List each path that was added, modified or deleted between two trees."""
        if before == after:
            return []
        words = _paths(self._git("diff-tree", "-r", "-z", "--name-status", _id(before), _id(after)))
        pairs = zip(words[::2], words[1::2], strict=True)
        return [{"path": path, "change": _VERBS.get(letter, "modified")} for letter, path in pairs]

    def patch(self, before: str, after: str, secrets: Secrets) -> str:
        """Return the unified diff of two trees, without the credentials that older ones hold."""
        whole, parts = self._git("diff-tree", "-r", "-p", _id(before), _id(after)), []
        for part in re.split(rb"(?m)^(?=diff --git )", whole):
            heading = part.partition(b"\n")[0]
            path = os.fsdecode(b"/" + heading.rpartition(b" b/")[2].rstrip(b'"'))
            withheld = b"%b\nIt is not shown: %b.\n" % (heading, SECRET.data)
            parts.append(withheld if is_secret(path) else secrets.clean_file(part, path))
        return b"".join(parts).decode(errors="replace")

    def read(self, tree: str, path: str) -> bytes | None:
        """Return a file's bytes in a tree, or None if it is not there."""
        with contextlib.suppress(PlayheadError):
            return self._git("cat-file", "blob", f"{_id(tree)}:{os.path.normpath(path)}")
        return None

    def empty(self) -> str:
        """Return the snapshot of a directory that is empty or missing."""
        return self._git("hash-object", "-w", "-t", "tree", "--stdin").decode().strip()

    def has(self, tree: str) -> bool:
        """Return whether the tree is in the store."""
        with contextlib.suppress(PlayheadError):
            return self._git("cat-file", "-t", _id(tree)) == b"tree\n"
        return False

    def restore(self, tree: str, directory: str, index: str) -> None:
        """Write a tree's files into a directory that is empty."""
        os.makedirs(directory, exist_ok=True)
        self._git("read-tree", "--reset", "-u", _id(tree), work=directory, index=index)

    def states(self, before: str, after: str) -> list[Change]:
        """Return the changes that turn one tree into another: each path, and its new state."""
        words = _paths(self._git("diff-tree", "-r", "-z", _id(before), _id(after)))
        rows = [
            (path, *line.split()[1:4:2]) for line, path in zip(words[::2], words[1::2], strict=True)
        ]
        wanted = "".join(f"{blob}\n" for _, mode, blob in rows if int(mode))
        batch, at = self._git("cat-file", "--batch", given=wanted.encode()), 0
        found: list[Change] = [(path, ABSENT) for path, mode, _ in rows if not int(mode)]
        for path, mode, _ in (row for row in rows if int(row[1])):
            start = batch.index(b"\n", at) + 1
            end = start + int(batch[at:start].split()[2])
            data, at = batch[start:end], end + 1
            is_link = mode == _LINK
            state = (
                FileState("link", data) if is_link else FileState("file", data, int(mode[3:], 8))
            )
            found.append((path, state))
        return found

    def changed_tree(self, tree: str, changes: Iterable[Change], run_id: str, index: str) -> str:
        """Return the tree that results from changes to paths in its directory, and hold it."""
        lines = []
        with locked(self._home, shared=True):
            for path, state in changes:
                if state.kind in ("file", "link") and _NOT_TAKEN.isdisjoint(path.split("/")):
                    lines.append(self._stored(path, state))
                elif state.kind == "absent":
                    lines.insert(0, f"0 {'0' * len(tree)}\t{path}")
            if lines:
                self._git("read-tree", _id(tree), index=index)
                self._git("update-index", "-z", "--index-info", given=_listed(lines), index=index)
                tree = self._git("write-tree", "--missing-ok", index=index).decode().strip()
            self.hold(run_id, tree)
        return tree

    def forget(self, run_ids: Iterable[str]) -> None:
        """Delete the contents that only these runs had."""
        held = [path for each in run_ids if os.path.isdir(path := self._refs(each))]
        if held:
            with locked(self._home):
                indexes = os.path.join(self._home, "indexes")
                for path in held:
                    shutil.rmtree(path)
                for name in os.listdir(indexes):  # They may name what is about to go.
                    if not name.endswith(".turn"):
                        os.unlink(os.path.join(indexes, name))
                self._git("prune", "--expire=now")

    def _refs(self, run_id: str) -> str:
        return os.path.join(self._home, "refs", "runs", os.path.basename(run_id))

    def hold(self, run_id: str, tree: str) -> None:
        """Keep a tree for as long as the run exists."""
        os.makedirs(self._refs(run_id), exist_ok=True)
        with open(os.path.join(self._refs(run_id), tree), "w") as ref:
            ref.write(f"{tree}\n")

    def _create(self) -> None:
        if os.path.isdir(os.path.join(self._home, "indexes")):
            return
        self._workspace.create()
        os.makedirs(self._home, mode=0o700, exist_ok=True)
        os.makedirs(os.path.join(self._home, "info"), exist_ok=True)
        with locked(self._home):
            self._git("init", "--quiet", "--bare", "--template=")
            with open(os.path.join(self._home, "info", "attributes"), "w") as attributes:
                attributes.write("* -text -filter -ident -working-tree-encoding\n")  # Bytes stay.
            os.makedirs(os.path.join(self._home, "indexes"), exist_ok=True)

    def _git(
        self,
        *arguments: str,
        given: bytes = b"",
        work: str | None = None,
        index: str | None = None,
    ) -> bytes:
        env = {
            "PATH": os.environ.get("PATH", os.defpath),
            "GIT_DIR": self._home,
            "GIT_CONFIG_NOSYSTEM": "1",
            # Refs are written by hand, and trees' ids are stored, whatever git's defaults become.
            "GIT_DEFAULT_REF_FORMAT": "files",
            "GIT_DEFAULT_HASH": "sha1",
        }
        env |= {
            name: value
            for name, value in (("GIT_WORK_TREE", work), ("GIT_INDEX_FILE", index))
            if value
        }
        try:
            done = subprocess.run(
                ["git", "-c", "core.fsync=none", *arguments],
                cwd=work or self._home,
                env=env,
                input=given,
                capture_output=True,
            )
        except OSError as error:
            raise PlayheadError(f"Snapshots of files need git and {self._home}: {error}.") from None
        if done.returncode:
            raise PlayheadError(
                f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}"
            )
        return done.stdout


def _cleaned_before(index: str) -> dict[str, str]:
    """Return the signatures of the files that an index has without their secrets.

    To git they always look changed, and a later process may not know the same secrets.
    """
    with contextlib.suppress(OSError, ValueError), open(f"{index}.json") as file:
        return dict(json.load(file))
    return {}


def _id(tree: str) -> str:
    if not re.fullmatch("[0-9a-f]{40,64}", tree):  # It may come from an imported run.
        raise PlayheadError(f"{tree!r} is not the id of a snapshot.")
    return tree


def _listed(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def _paths(listing: bytes) -> list[str]:
    return [os.fsdecode(path) for path in listing.split(b"\0")[:-1]]


def too_large(path: str) -> str:
    """Return the warning for a file that is left out of the snapshots."""
    return f"{path} is over {MOST_BYTES // 10**6} MB, and is left out of the snapshots."
