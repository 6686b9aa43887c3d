"""What long commands show, and how they stop."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import typer

INTERRUPTED_STATUS = 130


def printable(text: str) -> str:
    """File names and labels can hold line breaks and terminal escapes."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def say(text: str, *, err: bool = False) -> None:
    typer.echo(printable(text), err=err)


def counted(counts: Mapping[str, int], lead: str = "") -> str:
    """Such as `5 (no_depth 3, hidden 2)`."""
    parts = ", ".join(f"{name} {count:,}" for name, count in counts.items())
    return f"{sum(counts.values()):,} ({lead}{parts})" if counts else "0"


def conclude(summary: Mapping[str, Any], *lines: str) -> None:
    """Prints a run's notices, skipped frames and `lines`; an interrupted run exits with 130."""
    for notice in summary["notices"]:
        say(notice, err=True)
    for reason, count in summary["skipped"].items():
        say(f"Skipped {count:,} ({reason}): {summary['skipped_messages'][reason]}", err=True)
    for line in lines:
        say(line)
    if summary["interrupted"]:
        say("Interrupted; what was done is kept.", err=True)
        raise typer.Exit(INTERRUPTED_STATUS)


@contextmanager
def watched(activity: str) -> Iterator[Callable[[int, int | None], bool]]:
    """Gives a `Progress` that draws a bar, and that asks to stop after SIGINT or SIGTERM."""
    with _stop_requests() as stop, _bar(activity) as show:

        def progress(done: int, expected: int | None) -> bool:
            show(done, expected)
            return not stop.is_set()

        yield progress


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    stop = threading.Event()

    def request_stop(number: int, frame: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    before = {each: signal.signal(each, request_stop) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _bar(activity: str) -> Iterator[Callable[[int, int | None], object]]:
    if not sys.stderr.isatty():
        yield lambda done, expected: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, refresh_per_second=4
    ) as bar:
        task = bar.add_task(activity, total=None)
        yield lambda done, expected: bar.update(task, completed=done, total=expected)
