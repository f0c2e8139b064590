"""The `matinee` command."""

import atexit
import gc
import sys
from typing import Any

import typer
from typer.core import TyperGroup

from app.cli import answers, borrow, data, models, operations, serve
from ml.errors import MatineeError


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except EOFError as error:  # Typer takes it for Ctrl-D at a prompt, and hides the cause.
            raise RuntimeError(f"A file or stream ended too soon: {error}") from error


cli = typer.Typer(
    cls=_Commands,
    help="Movie recommendations that learn from each rating at once.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
cli.command()(serve.serve)
cli.command("import")(data.import_)
cli.command()(borrow.borrow)
cli.command()(models.train)
cli.command()(models.evaluate)
cli.command()(answers.predict)
cli.command()(answers.recommend)
cli.command()(data.export)
cli.add_typer(operations.models, name="models")
cli.command()(operations.backup)
cli.command()(operations.restore)
cli.command()(operations.copy_database)
cli.command()(serve.key)


def main() -> None:
    # The collector would walk every module again and again, and for a fifth of a second at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        cli()
    except (MatineeError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
