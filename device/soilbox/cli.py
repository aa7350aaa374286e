"""The `soilbox` command: a table of names, help lines and functions, each loaded only on use."""

import pkgutil
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

import typer
from typer.core import TyperCommand, TyperGroup

from soilbox.errors import SoilboxError
from soilbox.loading import loading


class Entry(NamedTuple):
    """A help line, and either `module:function` or a table of subcommands."""

    help: str
    target: "str | Mapping[str, Entry]"


BOX = "soilbox.commands"
TRAINING = "soilbox_training.commands"
EXPORT = "soilbox_export.commands"

COMMANDS = {
    "demo": Entry("Run a whole box and a broker on this machine.", f"{BOX}.demo:demo"),
    "run": Entry("Run the box.", f"{BOX}.run:run"),
    "scan": Entry("Take one scan on this box.", f"{BOX}.scan:scan"),
    "analyze": Entry("Give results for photo files.", f"{BOX}.analyze:analyze"),
    "features": Entry("Write handcrafted features as CSV.", f"{BOX}.features:features"),
    "doctor": Entry("Test this box and say what to mend.", f"{BOX}.doctor:doctor"),
    "chamber": Entry(
        "Set up the chamber.",
        {"tune": Entry("Fix exposure, colour, focus and scale.", f"{BOX}.chamber:tune")},
    ),
    "model": Entry(
        "Manage this box's models.",
        {
            "list": Entry("Show the installed models.", f"{BOX}.model:list_models"),
            "install": Entry("Install a signed bundle.", f"{BOX}.model:install"),
            "rollback": Entry("Go back to the previous model.", f"{BOX}.model:rollback"),
        },
    ),
    "reanalyze": Entry("Run the active model on stored photos.", f"{BOX}.reanalyze:reanalyze"),
    "republish": Entry("Publish stored results again.", f"{BOX}.republish:republish"),
    "web-code": Entry("Show a one-time code for the box's page.", f"{BOX}.web_code:web_code"),
    "backup": Entry("Save this box's scans, models and config.", f"{BOX}.backup:backup"),
    "restore": Entry("Restore a backup onto a new card.", f"{BOX}.backup:restore"),
    "dataset": Entry(
        "Collect and check training data.",
        {
            "pull": Entry("Copy a box's photos into a dataset.", f"{TRAINING}.pull:pull"),
            "check": Entry("Show how a dataset was read.", f"{TRAINING}.check:check"),
            "suggest": Entry("Choose samples for the lab.", f"{TRAINING}.suggest:suggest"),
            "simulate": Entry("Render a synthetic dataset.", f"{TRAINING}.simulate:simulate"),
        },
    ),
    "train": Entry("Train and cross-validate a model.", f"{TRAINING}.train:train"),
    "evaluate": Entry("Score a bundle on new lab results.", f"{TRAINING}.evaluate:evaluate"),
    "compare": Entry("Score systems on the same folds.", f"{TRAINING}.compare:compare"),
    "ablate": Entry("Score a system with parts removed.", f"{TRAINING}.ablate:ablate"),
    "explain": Entry("Show why a model gave its answer.", f"{TRAINING}.explain:explain"),
    "keygen": Entry("Make a key pair for signing bundles.", f"{EXPORT}.keygen:keygen"),
    "export": Entry("Quantize, validate and sign a run.", f"{EXPORT}.export:export"),
    "flash": Entry("Send a bundle to one box or many.", f"{EXPORT}.flash:flash"),
}


class LazyGroup(TyperGroup):
    """Lists its commands from the table, and imports one only when it is called."""

    def __init__(self, name: str, help: str, table: Mapping[str, Entry]) -> None:
        listed = [TyperCommand(name=key, help=entry.help) for key, entry in table.items()]
        super().__init__(name=name, help=help, commands=listed, no_args_is_help=True)
        self.table = table

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, _, rest = super().resolve_command(ctx, args)
        assert name is not None
        entry = self.table[name]
        if not isinstance(entry.target, str):
            return name, LazyGroup(name, entry.help, entry.target), rest
        app = typer.Typer(add_completion=False)
        with loading():
            app.command(name)(pkgutil.resolve_name(entry.target))
        return name, typer.main.get_command(app), rest


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        LazyGroup("soilbox", "Soil texture from a photo.", COMMANDS).main(prog_name="soilbox")
    except SoilboxError as error:
        sys.exit(f"soilbox: {error}")
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(f"soilbox: {where}{error.strerror or error}")
    except ModuleNotFoundError as error:
        sys.exit(
            f"soilbox: this command needs {error.name}, which the workstation install brings: "
            'in the soilbox checkout, run pip install ".[train]"'
        )
