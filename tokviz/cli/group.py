"""Finds the command to run, and turns errors into messages and exit statuses."""

import difflib
import importlib
import io
import os
import sys
from typing import Any

import click

from tokviz.errors import TokvizError, quote

_LAUNCHER = "app"


class Commands(click.Group):
    """Imports only the command that runs. Arguments that start with no command go to the launcher."""

    def __init__(self, *args: Any, names: list[str], **options: Any) -> None:
        super().__init__(*args, **options)
        self._names = names

    def list_commands(self, ctx: click.Context) -> list[str]:
        return self._names

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in (*self._names, _LAUNCHER):
            return None
        command: click.Command = importlib.import_module(f"tokviz.cli.commands.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args else ""
        if first == "help":
            args = [*args[1:2], "--help"]
        elif first not in (*self._names, _LAUNCHER, "-h", "--help", "--version"):
            close = difflib.get_close_matches(first.lower(), self._names, n=1, cutoff=0.72)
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
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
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
            from tokviz.cli.output import complain

            complain(str(error))
            raise SystemExit(2) from None
        except BrokenPipeError:
            # The reader has seen enough, as `head` does. Python would fail again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise SystemExit(141) from None
        except OSError as error:
            click.echo(f"Error: {error}", err=True)
            raise SystemExit(2) from None
        except KeyboardInterrupt:
            raise SystemExit(130) from None


def _literal_usage_error(error: click.UsageError, hint: str = "") -> click.UsageError:
    """click repeats some arguments as they were given, terminal escapes included."""
    from tokviz.views.core.terminal import literal

    return click.UsageError(literal(error.format_message() + hint), error.ctx)
