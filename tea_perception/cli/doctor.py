"""`tea-perception doctor`"""

import json
import os
from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated

import typer

from tea_perception.cli.options import with_settings
from tea_perception.cli.terminal import say
from tea_perception.doctor.check import Check
from tea_perception.errors import InputError
from tea_perception.ros.environment import installed
from tea_perception.settings import Settings


@with_settings
def doctor(
    settings: Settings,
    source: Annotated[
        str | None, typer.Option(metavar="zed|sim|topics|PATH", help="The source to check.")
    ] = None,
    namespace: Annotated[str, typer.Option(help="The namespace of relative topics.")] = "",
    wait: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="How long to wait for topics and TF.")
    ] = 5.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON line a check.")] = False,
) -> None:
    """Check the installation, model, camera, topics and TF, and say how to mend each fault."""
    settings = settings.model_copy(update={"source": source or settings.source})
    failed = []
    for check in _checks(settings, namespace, wait):
        status = check.status.upper() if check.status in ("warn", "fail") else check.status
        say(json.dumps(asdict(check)) if as_json else f"{status:5}{check.name:12}{check.sentence}")
        if check.status == "fail":
            failed.append(check.name)
    if failed:
        raise InputError(f"Failed: {', '.join(failed)}; each line above gives the remedy.")


def _checks(settings: Settings, namespace: str, wait_s: float) -> Iterator[Check]:
    from tea_perception.doctor.software import check_libraries, check_model
    from tea_perception.doctor.transport import check_dds, check_ros

    for check in check_libraries():
        yield check
        if (check.name, check.status) == ("opencv", "fail"):
            return  # every other check imports it
    from tea_perception.doctor.camera import check_source

    yield from check_model(settings)
    yield from check_source(settings)
    yield check_ros(os.environ, needed=settings.source == "topics")
    yield (dds := check_dds(os.environ))
    on_robot = settings.source == "zed" and (settings.target_frame or settings.tracking_frame)
    if settings.source != "topics":
        yield Check("topics", "skip", "To check topics, QoS and stamps, give --source topics.")
    if not (on_robot or settings.source == "topics"):
        return
    if not installed("rclpy") or dds.status == "fail":
        yield Check("tf" if on_robot else "topics", "skip", "It needs ROS 2 and DDS to work.")
        return
    from tea_perception.ros.probe import probe

    yield from probe(settings, namespace, wait_s)
