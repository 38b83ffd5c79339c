"""Reads a git repository: lines of commits, and each one's files. Nothing in it is changed.

Git's filters are not run, so a file of Git LFS that differs is its pointer.
"""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass

from playhead.changes.checkout import Checkout
from playhead.model.errors import PlayheadError
from playhead.workspace.contents import Change
from playhead.workspace.file_states import ABSENT, FileState, is_secret

_ABSENT, _LINK, _SUBMODULE = "000000", "120000", "160000"
_MOST_BYTES = 300_000_000  # Of the files in which a commit differs from the working tree.


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    parents: tuple[str, ...]
    subject: str
    author: str
    date: str  # ISO 8601.

    @property
    def short(self) -> str:
        return self.id[:10]


class Repository:
    """The repository around a directory. Only git's plumbing is used, which leaves the index be."""

    def __init__(self, directory: str) -> None:
        self.root = directory
        try:
            top = self._git("rev-parse", "--show-toplevel").removesuffix("\n")
        except PlayheadError as error:
            message = f"bisect needs a git checkout, and cannot read one at {directory}."
            raise PlayheadError(message, error.message) from None
        self.root = os.path.realpath(top)

    def commit(self, name: str, role: str) -> Commit:
        """Return the commit that a name such as `HEAD~3` stands for."""
        try:
            found = self._git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
            return self._commits("--no-walk", found.strip())[0]
        except (PlayheadError, IndexError):
            raise PlayheadError(
                f"The {role} commit, {name}, is not in {self.root}.",
                f"Name another with --{role} REV, or fetch the rest of the history.",
            ) from None

    def last_change_of(self, path: str) -> str | None:
        """Return the commit that last changed a file, if it is committed here."""
        inside = os.path.relpath(os.path.realpath(path), self.root)
        if inside.startswith(".."):
            return None
        return self._git("rev-list", "-1", "HEAD", "--", inside).strip() or None

    def line(self, good: Commit, bad: Commit) -> list[Commit]:
        """Return the commits from `good` to `bad`, oldest first. A merged branch counts as one."""
        between = {c.id: c for c in self._commits("--ancestry-path", f"{good.id}..{bad.id}")}
        if bad.id not in between:
            raise PlayheadError(
                f"The good commit, {good.short}, does not come before the bad one, {bad.short}.",
                "Name one of its ancestors with --good REV.",
            )
        between[good.id], line = good, [bad]
        while line[-1] is not good:
            line.append(next(between[each] for each in line[-1].parents if each in between))
        return line[::-1]

    def branch(self, tip: str, into: Commit) -> tuple[list[Commit], list[Commit]]:
        """Return the commit that a merged branch began at, unless that is `into`, and its line."""
        own = self._commits("--first-parent", tip, f"^{into.id}")[::-1]
        base = own[0].parents[:1] if own else ()
        return [self.commit(each, "good") for each in base if each != into.id], own

    def paths_changed(self, good: Commit, bad: Commit) -> set[str]:
        """Return the files that differ between two commits."""
        names = self._git("diff-tree", "-r", "-z", "--name-only", good.id, bad.id).split("\0")
        return {os.path.join(self.root, name) for name in names if name}

    def checkout(self, commit: str, pinned: Set[str], left: Set[str]) -> Checkout:
        """Return what turns the working tree into a commit, or raise PlayheadError.

        The `pinned` files are included even where they are equal, and those in `left` never are.
        """
        changes = [each for each in self._changes(commit, pinned) if each[0] not in left]
        changes.sort(key=lambda each: each[1] is not ABSENT)  # A directory may become a file.
        return Checkout(commit, self.root, tuple(changes))

    def _changes(self, commit: str, pinned: Set[str]) -> Iterator[Change]:
        fields = self._git("diff-index", "--raw", "-z", "--no-renames", commit).split("\0")
        wanted: dict[str, tuple[str, str]] = {}  # By path: the commit's mode and object.
        untracked = set()
        for head, name in zip(fields[::2], fields[1::2], strict=False):
            mode, mode_now, blob, *_ = head[1:].split()
            wanted[path := os.path.join(self.root, name)] = mode, blob
            if mode_now == _ABSENT and os.path.lexists(path):
                untracked.add(path)
        if pinned:
            for entry in filter(None, self._git("ls-tree", "-r", "-z", commit).split("\0")):
                head, _, name = entry.partition("\t")
                if (path := os.path.join(self.root, name)) in pinned:
                    wanted[path] = head.split()[0], head.split()[2]
        for path in filter(is_secret, untracked):  # A `.env` that was once committed.
            del wanted[path]
        blobs = self._blobs(b for mode, b in wanted.values() if mode not in (_ABSENT, _SUBMODULE))
        for path, (mode, blob) in sorted(wanted.items()):
            if mode == _SUBMODULE:
                if os.path.exists(os.path.join(path, ".git")):
                    yield from Repository(path)._changes(blob, set())
            elif mode == _ABSENT:
                if os.path.isfile(path) or os.path.islink(path):
                    yield path, ABSENT
            elif mode == _LINK:
                yield path, FileState("link", blobs[blob])
            else:
                # Python takes bytecode for good by the file's time and size, so each content has
                # a time of its own.
                modified = (400_000_000 + int(blob[:7], 16)) * 10**9
                yield path, FileState("file", blobs[blob], int(mode[-3:], 8), modified)

    def _blobs(self, names: Iterable[str]) -> dict[str, bytes]:
        asked = "".join(f"{name}\n" for name in set(names))
        heads = [
            each.split()
            for each in self._git("cat-file", "--batch-check", given=asked).splitlines()
        ]
        if any(len(head) != 3 for head in heads):
            raise PlayheadError("Some of its files are not in this clone.")
        if sum(int(head[2]) for head in heads) > _MOST_BYTES:
            raise PlayheadError(f"It differs by more than {_MOST_BYTES // 10**6} MB of files.")
        data, at, blobs = self._run("cat-file", "--batch", given=asked), 0, {}
        for name, _, size in heads:
            start = data.index(b"\n", at) + 1
            blobs[name], at = data[start : start + int(size)], start + int(size) + 1
        return blobs

    def _commits(self, *arguments: str) -> list[Commit]:
        listed = self._git("rev-list", "--format=%H%x00%P%x00%s%x00%an%x00%aI", *arguments, "--")
        readable = os.fsencode(listed).decode(errors="replace")
        rows = (line.split("\0") for line in readable.split("\n") if "\0" in line)
        return [Commit(id, tuple(parents.split()), *about) for id, parents, *about in rows]

    def _git(self, *arguments: str, given: str = "") -> str:
        return os.fsdecode(self._run(*arguments, given=given))

    def _run(self, *arguments: str, given: str) -> bytes:
        try:
            done = subprocess.run(
                ["git", "--no-optional-locks", "--literal-pathspecs", *arguments],
                cwd=self.root,
                env={**os.environ, "GIT_NO_LAZY_FETCH": "1"},
                input=given.encode(),
                capture_output=True,
                check=False,
            )
        except OSError as error:
            raise PlayheadError(f"git cannot be started: {error.strerror}.") from None
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise PlayheadError(f"git {arguments[0]}: {said}")
        return done.stdout
