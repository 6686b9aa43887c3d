"""`tea-perception demo`"""

import os
from typing import Annotated

import typer

from tea_perception.cli.options import with_settings
from tea_perception.ros.environment import private_environment, require
from tea_perception.ros.stopping import stop_on_signals
from tea_perception.settings import Settings
from tea_perception.settings.loading import validated


@with_settings
def demo(
    settings: Settings,
    seconds: Annotated[
        float, typer.Option(min=1, max=3600, help="How long the machine drives, in its own time.")
    ] = 10,
    domain: Annotated[
        int | None,
        typer.Option(min=0, max=232, help="The ROS domain; by default one that no robot uses."),
    ] = None,
) -> None:
    """Pick a simulated row in a closed loop over ROS 2, and print the poses and the score."""
    with stop_on_signals() as stop:
        require("rclpy", "The demo")
        os.environ.update(private_environment(domain))
        from tea_perception.evaluation.closed_loop import LOOP_SETTINGS
        from tea_perception.ros.demo import run_demo

        chosen = settings.model_dump(exclude_unset=True)
        # The loop's reach is stated in its own target frame.
        defaults = LOOP_SETTINGS.copy()
        if chosen.get("target_frame", defaults["target_frame"]) != defaults["target_frame"]:
            del defaults["reach_box_m"]
        fixed = {"source": "sim", "autostart": True, "blind_after_s": 60}
        typer.echo(f"A simulated row, on this computer's ROS domain {os.environ['ROS_DOMAIN_ID']}.")
        poses, score = run_demo(validated(defaults | chosen | fixed), seconds, stop, typer.echo)
    if not poses and not stop.signalled:
        typer.echo("No pose arrived; run `tea-perception doctor`, and check the model.", err=True)
        raise typer.Exit(1)
    typer.echo("\n".join(["Scored against the simulator's truth:", *score.lines()]))
