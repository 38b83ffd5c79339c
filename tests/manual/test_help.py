import click

from playhead.cli.main import main


def test_help_lists_each_command_by_its_first_sentence_and_imports_none(playhead):
    playhead.env["PYTHONPROFILEIMPORTTIME"] = "1"

    listed = playhead("--help")

    context, words = click.Context(main), " ".join(listed.stdout.split())
    for name in main.list_commands(context):
        assert f" {name} {main.get_command(context, name).get_short_help_str(500)}" in words
    assert "playhead.cli.main" in listed.stderr
    assert "playhead.service" not in listed.stderr
