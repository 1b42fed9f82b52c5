import inspect

import click

from driver.cli import home_option, main
from tests.manual.reference.markup import prose, table


def page():
    [home] = click.command()(home_option(lambda: None)).params
    yield from ("# Commands", "")
    yield from ("A mistake exits with 2 and one message. `--help` prints what is here, and `--home` is:", "")
    yield from (f"> {prose(home.help)}", "")
    root = click.Context(main, info_name="aigen")
    for name in main.list_commands(root):
        command = main.get_command(root, name)
        context = click.Context(command, root, name)
        yield from (
            f"## {name}",
            "",
            f"`{' '.join([context.command_path, *command.collect_usage_pieces(context)])}`",
            "",
        )
        for paragraph in inspect.cleandoc(command.help).replace("\b", "").split("\n\n"):
            yield from (prose(paragraph), "")
        records = filter(
            None, (option.get_help_record(context) for option in command.params if isinstance(option, click.Option))
        )
        if options := [(f"`{flags}`", prose(text)) for flags, text in records if text != home.help]:
            yield from table(["Option", "Meaning"], options)
