"""What every source of frames offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from tea_perception.errors import BadFrame
from tea_perception.frame import Frame


class Source(ABC):
    """Opened by its constructor, which raises `InputError`; close it with `contextlib.closing`.

    Iteration yields each frame, or a `BadFrame` in the place of one that is unusable. A recording
    starts again on each iteration.
    """

    #: A camera waits for its next frame by itself; a recording gives frames as fast as it can.
    is_live = False
    #: About how many items one iteration yields, where that is known.
    expected_count: int | None = None

    def __init__(self) -> None:
        #: Sentences that the user should see once, such as where a damaged recording ends.
        self.notices: list[str] = []

    @abstractmethod
    def __iter__(self) -> Iterator[Frame | BadFrame]: ...

    def close(self) -> None:  # noqa: B027  # many sources hold nothing to release
        """Release the camera or the files."""
