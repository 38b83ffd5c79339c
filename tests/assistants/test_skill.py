import re
import shlex

import click

from playhead.cli.main import main


def test_each_command_and_flag_that_the_skill_teaches_is_there(playhead):
    skill = playhead("skill").stdout
    context = click.Context(main)
    commands = {name: main.get_command(context, name) for name in main.list_commands(context)}

    taught = re.findall(r"^ +playhead (.*)", skill, re.MULTILINE)
    for name, *words in map(shlex.split, taught):
        known = {flag for each in commands[name].params for flag in each.opts}
        assert {word for word in words if word.startswith("-")} <= known
    assert len(taught) > 5
    assert set(re.findall(r"`(--[\w-]+)", skill)) <= {
        flag for each in commands["fork"].params for flag in each.opts
    }
    assert skill.startswith("---\nname: playhead\ndescription: ")


def test_installing_keeps_a_copy_that_somebody_has_changed(playhead):
    places = [f"{each}/skills/playhead/SKILL.md" for each in (".claude", ".agents")]
    playhead("skill", "--install")
    playhead("skill", "--install")
    playhead.write(places[1], "Mine.")

    refused = playhead("skill", "--install", exit=2)

    assert "--force" in refused.stderr
    assert playhead.lines(places[1]) == ["Mine."]
    playhead("skill", "--install", "--force")
    assert [playhead.lines(each) for each in places] == [playhead("skill").stdout.splitlines()] * 2
