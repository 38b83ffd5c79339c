"""The manual's pages, and the code in them."""

import re
import shlex
import textwrap
from itertools import groupby
from pathlib import Path

import click

from playhead.cli.main import main

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")])
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
_OPERATOR = re.compile(r"[|&;<>()]+")
_BEFORE_A_COMMAND = re.compile(r"\w+=.*|python3?|\S+\.py|uv|run|exec")


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks(page, *languages):
    found = FENCE.findall(page.read_text())
    return [textwrap.dedent(code) for _, language, code in found if language in languages]


def session(block):
    """The commands of a `console` block, each with the output that is shown for it."""
    return re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)


def calls(script):
    """The arguments of each `playhead` in some shell code."""
    for line in script.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(re.sub(r"(^|\s)#.*", "", line), posix=True, punctuation_chars=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        for is_operator, group in groupby(lexer, lambda word: bool(_OPERATOR.fullmatch(word))):
            words = [] if is_operator else list(group)
            for at, word in enumerate(words):
                is_due = all(_BEFORE_A_COMMAND.fullmatch(each) for each in words[:at])
                if word.endswith("/bin/playhead") or (word == "playhead" and is_due):
                    yield words[at + 1 :]
                    break


def parse(words):
    """Raises what the real command would, and runs nothing."""
    words = [re.sub(r"^@[\w./]+$", "the file's text", word) for word in words]
    context = main.make_context("playhead", list(words))
    while isinstance(group := context.command, click.Group):
        _, rest, _ = group.make_parser(context).parse_args(list(words))
        if not rest:
            return
        name, command, words = group.resolve_command(context, rest)
        context = command.make_context(name, list(words), context)
