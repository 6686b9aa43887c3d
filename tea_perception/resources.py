"""Where the shipped models, configuration and launch files are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A build copies the folders into the package; in a checkout they lie beside it.
_ROOT = _PACKAGE / "share" if (_PACKAGE / "share").is_dir() else _PACKAGE.parent


def resource_path(relative: str) -> Path:
    return _ROOT / relative
