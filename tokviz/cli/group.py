"""Finds the command to run, and turns errors into messages and exit statuses."""

import difflib
import importlib
import io
import os
import sys
from typing import Any, NamedTuple

import click

from tokviz.errors import TokvizError, quote

_LAUNCHER = "app"


class Subcommand(NamedTuple):
    """A command's module in `commands/`, and the line that describes the command in `tokviz --help`."""

    module: str
    summary: str


class Commands(click.Group):
    """A click group that imports only the command that runs. Without a command, it opens the app."""

    def __init__(self, *args: Any, subcommands: dict[str, Subcommand], **options: Any) -> None:
        super().__init__(*args, **options)
        self._subcommands = subcommands

    def main(self, *args: Any, **options: Any) -> Any:
        # On Windows, click would expand *, ~ and %NAME% in every argument, including the text to encode.
        return super().main(*args, **{**options, "windows_expand_args": False})

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._subcommands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in (*self._subcommands, _LAUNCHER):
            return None
        module = _LAUNCHER if cmd_name == _LAUNCHER else self._subcommands[cmd_name].module
        command: click.Command = importlib.import_module(f"tokviz.cli.commands.{module}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, each.summary) for name, each in self._subcommands.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args else ""
        if first == "help":
            args = [*args[1:2], "--help"]
        elif first not in (*self._subcommands, _LAUNCHER, "-h", "--help", "--version"):
            close = difflib.get_close_matches(first.lower(), self._subcommands, n=1, cutoff=0.72)
            if close and not os.path.exists(first) and not {"/", "."} & set(first):
                raise click.UsageError(
                    f"There is no command {quote(first)}. Did you mean {quote(close[0])}?", ctx
                )
            args = [_LAUNCHER, *args]
        return super().parse_args(ctx, args)

    def format_usage(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_usage(ctx.command_path, "[SOURCE]... [--port N] [--no-browser]")
        formatter.write_usage(ctx.command_path, "COMMAND [ARGS]...", prefix="       ")

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                # A file or a pipe gets UTF-8, because the locale's encoding may lack characters of the text.
                stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except click.NoSuchOption as error:
            hint = "" if error.possibilities else " For a text that starts with a dash, put -- before it."
            raise _literal_usage_error(error, hint) from None
        except click.UsageError as error:
            raise _literal_usage_error(error) from None
        except TokvizError as error:
            from tokviz.cli import output  # Not at the top, because `--help` must not load rich.

            output.error(str(error))
            raise SystemExit(2) from None
        except BrokenPipeError:
            # A reader such as `head` closed the pipe. Without this, the flush at exit would fail again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise SystemExit(141) from None
        except OSError as error:
            click.echo(f"Error: {error}", err=True)
            raise SystemExit(2) from None
        except KeyboardInterrupt:
            raise SystemExit(130) from None


def _literal_usage_error(error: click.UsageError, hint: str = "") -> click.UsageError:
    """Return a copy of a usage error that is safe to print: its control characters become visible marks."""
    from tokviz.views.core.terminal import literal

    return click.UsageError(literal(error.format_message() + hint), error.ctx)
