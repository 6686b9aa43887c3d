"""The options of the commands that read recordings and write a folder."""

from pathlib import Path
from typing import Annotated

import typer

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier run in DIR.")]
Start = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Begin this far into the recording.")
]
End = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Stop this far into the recording.")
]
Every = Annotated[int, typer.Option(metavar="N", help="Take one frame in N.")]
ColorTopic = Annotated[str | None, typer.Option(metavar="TOPIC", help="The colour topic.")]
DepthTopic = Annotated[str | None, typer.Option(metavar="TOPIC", help="The depth topic.")]
InfoTopic = Annotated[str | None, typer.Option(metavar="TOPIC", help="The camera info topic.")]
Mount = Annotated[
    str | None, typer.Option(metavar="FILE", help="A mount transform, for a link that TF lacks.")
]
