"""The `tea-perception` command. Command NAME is the function NAME of the module cli/NAME.py."""

import errno
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from tea_perception import __version__
from tea_perception.cli.terminal import say
from tea_perception.errors import InputError

COMMANDS = (
    *("demo", "live", "replay", "detect", "simulate", "train"),
    *("evaluate", "label", "compare", "calibrate", "doctor"),
)
# Plain help and errors start faster, and never take a user's [brackets] for markup.
_PLAIN: dict[str, Any] = {
    "rich_markup_mode": None,
    "pretty_exceptions_enable": False,
    "add_completion": False,
}


class _Commands(TyperGroup):
    """Imports only the command that runs, and turns bad input into a sentence and status 2."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # Typer lists and suggests these names; `get_command` makes the commands themselves.
        self.commands = dict.fromkeys(COMMANDS, self)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        holder = typer.Typer(**_PLAIN)
        holder.command(cmd_name)(getattr(import_module(f"{__package__}.{cmd_name}"), cmd_name))
        return typer.main.get_command(holder)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            _refuse(str(error))
        except OSError as error:
            if error.filename is None and error.errno != errno.ENOSPC:
                raise
            what = f"'{error.filename}'" if error.filename else "the output"
            _refuse(f"Cannot use {what} ({error.strerror}); check the path, access and free space.")


def _refuse(sentence: str) -> NoReturn:
    say(sentence, err=True)
    raise typer.Exit(2)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"tea-perception {__version__}")
        raise typer.Exit


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    **_PLAIN,
)


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Find tea shoots in RGB-D frames and give 3D picking poses."""


def main() -> None:
    app(prog_name="tea-perception")
