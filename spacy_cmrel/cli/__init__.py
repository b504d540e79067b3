"""The `cmrel` command. A subcommand imports spaCy, torch and NumPy only when it runs."""

import io
import os
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from ..about import __version__
from ..console.log import configure_console_logging
from ..errors import InputError
from . import (
    compare,
    convert,
    cross_validate,
    distill,
    evaluate,
    extract,
    init_project,
    link,
    optimize,
    package,
    save_encoder,
    serve,
    train,
)
from .options import expand_format_names

# Each summary fits on one line of an 80-column terminal.
_COMMANDS: dict[Callable[..., None], str] = {
    extract.extract: "Extract triplets and entities from documents.",
    serve.serve: "Serve a pipeline over HTTP.",
    convert.convert: "Convert a corpus or extracted triplets to another format.",
    train.train: "Train a pipeline on a labelled corpus.",
    evaluate.evaluate: "Score a pipeline or predictions against gold labels.",
    optimize.optimize: "Quantize a pipeline to int8 for fast CPU inference.",
    link.link: "Add a linker for your vocabulary of codes to a pipeline.",
    distill.distill: "Train a student pipeline on a teacher's predictions.",
    compare.compare: "Train several configs and tabulate their scores.",
    cross_validate.cross_validate: "Score a config by k-fold cross-validation.",
    package.package: "Build an installable wheel from a pipeline.",
    init_project.init: "Write project.yml and the samples to a directory.",
    save_encoder.save_encoder: "Save a pretrained encoder to a directory.",
}
_WITH_CONFIG_OVERRIDES = {"train", "distill", "compare", "cross_validate"}


class _Command(TyperCommand):
    """A subcommand whose options' help texts may contain placeholders for the format names."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for parameter in self.params:
            if isinstance(parameter, TyperOption) and parameter.help:
                parameter.help = expand_format_names(parameter.help)
        super().format_options(ctx, formatter)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"spacy-cmrel {__version__}")
        raise typer.Exit


def _parse_global_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, help="Show the version and exit."),
    ] = False,
) -> None:
    pass


def _build_app() -> typer.Typer:
    app = typer.Typer(
        help="Extract (subject, predicate, object) triplets from Chinese medical text.",
        callback=_parse_global_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,  # they would print patients' text from local variables
        rich_markup_mode=None,
    )
    for function, summary in _COMMANDS.items():
        has_overrides = function.__name__ in _WITH_CONFIG_OVERRIDES
        settings = {"allow_extra_args": has_overrides, "ignore_unknown_options": has_overrides}
        app.command(cls=_Command, short_help=summary, context_settings=settings)(function)
    return app


def main(args: list[str] | None = None) -> None:
    """Run `cmrel` with args, which default to the process's arguments, and exit."""
    run(_build_app(), args, name="cmrel")


def run(command: typer.Typer, args: list[str] | None = None, name: str | None = None) -> None:
    """Run command with UTF-8 output, and exit. An InputError or OSError is printed as a message.

    args: the arguments. Default: the process's.
    name: the program's name in usage messages.
    """
    if args is None and os.name == "nt":  # on Windows, `spacy project` passes the quotes through
        sys.argv[1:] = [arg.strip('"') for arg in sys.argv[1:]]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    configure_console_logging()
    try:
        command(args, prog_name=name)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
