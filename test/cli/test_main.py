import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from tea_perception import __version__
from tea_perception.cli.main import COMMANDS, app
from tea_perception.cli.options import with_settings
from tea_perception.settings import Settings


def test_help_lists_every_command_and_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "tea_perception", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(f"  {name} " in run.stdout for name in COMMANDS)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert not imported & {"torch", "numba", "onnxruntime", "rclpy", "matplotlib"}


def test_version():
    assert CliRunner().invoke(app, ["--version"]).stdout == f"tea-perception {__version__}\n"


def test_a_misspelt_command_gets_a_suggestion():
    result = CliRunner().invoke(app, ["repla"])
    assert result.exit_code == 2
    assert "Did you mean 'replay'" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        (["--min-score", "high"], "The setting min_score cannot be 'high'"),
        (["--params", "[bold]a\n\x1b.yaml"], r"Cannot read '[bold]a\n\x1b.yaml'"),
    ],
)
def test_bad_input_is_one_line_and_status_2(arguments, sentence):
    result = CliRunner().invoke(app, ["doctor", *arguments])
    assert result.exit_code == 2
    assert result.stderr.startswith(sentence)
    assert result.stderr.count("\n") == 1


def test_the_common_options_become_settings():
    received, holder = [], typer.Typer()

    @holder.command()
    @with_settings
    def command(path: str, settings: Settings):
        received.extend([path, settings.method, settings.target_frame, settings.threads])

    options = "--method paper --target-frame odom --set threads=3 --set target_frame=map"
    assert CliRunner().invoke(holder, ["bag", *options.split()]).exit_code == 0
    assert received == ["bag", "paper", "odom", 3]
