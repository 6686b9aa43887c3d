"""Faults that a user can mend. Each message is one sentence: the cause, then the remedy."""


class InputError(Exception):
    """A bad file, setting, model or installation. Commands exit with status 2."""


class BadFrame(InputError):
    """One unusable frame. It is skipped and counted under `reason`, and the stream goes on."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason
