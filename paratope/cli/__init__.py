"""The command line: it parses, calls the pipelines and prints. Commands import what is heavy when they run."""

import signal
import sys

from cyclopts import App, CycloptsError

from paratope import __version__
from paratope.cli.common import errors
from paratope.errors import InputError, StudyError

app = App(
    name="paratope",
    version=__version__,
    help="Hyperparameter studies of immune and evolutionary classifiers.",
    help_format="plaintext",
    suppress_keyboard_interrupt=False,
)
app.register_install_completion_command(add_to_startup=False)

_COMMANDS = {
    "run": ("run:run", "Run a study, or resume or extend it."),
    "status": ("status:status", "Show a study's progress and leaderboard."),
    "ui": ("mlflow:ui", "Browse the trials in MLflow."),
    "export": ("results:export", "Write the results, best configurations and models."),
    "predict": ("predict:predict", "Label a file with a model or a study."),
    "report": ("results:report", "Write a study's report as one HTML page."),
    "show": ("studies:show", "Print a stored study's file."),
    "compare": ("studies:compare", "Compare studies, row by row where their tests agree."),
    "rename": ("studies:rename", "Rename a study."),
    "delete": ("studies:delete", "Delete a study."),
    "restore": ("backup:restore", "Bring a workspace back from a backup."),
    "sync": ("mlflow:sync", "Bring MLflow up to date."),
    "data": ("data:app", "Add, list, inspect and delete data sets."),
    "algorithms": ("algorithms:algorithms", "List the algorithms, or show one's parameters."),
    "bbdt": ("bbdt:app", "Find and select diagnostic tests without a study."),
}
for position, (name, (target, summary)) in enumerate(_COMMANDS.items()):
    app.command(f"{__name__}.{target}", name=name, help=summary, sort_key=position)


def main(arguments: list[str] | None = None) -> None:
    """Exit status: 0 done, 2 bad input, 1 anything else."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(arguments, exit_on_error=False, result_action="return_value")
    except CycloptsError:  # it has printed the message
        sys.exit(2)
    except (InputError, StudyError, OSError) as error:
        errors.print(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except KeyboardInterrupt:
        sys.exit(1)
