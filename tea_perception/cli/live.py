"""`tea-perception live`"""

from typing import Annotated

import typer

from tea_perception.cli.options import with_settings
from tea_perception.ros.environment import require
from tea_perception.ros.stopping import stop_on_signals
from tea_perception.settings import Settings


@with_settings
def live(
    settings: Settings,
    source: Annotated[
        str | None,
        typer.Option(metavar="zed|sim|topics|PATH", help="Where frames come from [default: zed]."),
    ] = None,
    loop: Annotated[bool, typer.Option("--loop", help="Play a recording endlessly.")] = False,
    namespace: Annotated[str, typer.Option(help="The namespace of nodes and topics.")] = "",
) -> None:
    """Run the ROS 2 nodes in one process, until Ctrl-C or the end of the recording."""
    with stop_on_signals() as stop:
        require("rclpy", "The command live")
        from tea_perception.ros.graph import Graph, namespace_arguments

        given = settings.model_dump(exclude_unset=True)
        given |= {"source": source or settings.source, "loop": loop or settings.loop}
        if given["source"] == "sim":
            # The simulated machine drives, so in any other frame every target would be withheld.
            given["tracking_frame"] = settings.tracking_frame or "odom"
        with Graph(stop, ["live", *namespace_arguments(namespace)]) as graph:
            graph.add_stages(given)
            graph.run()
