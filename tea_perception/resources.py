"""Where the shipped models, configuration and launch files are."""

from pathlib import Path


def resource_path(relative: str) -> Path:
    checkout = Path(__file__).resolve().parents[1]
    # pip and colcon both install them to share/, under a prefix above the package.
    installed = (prefix / "share" / "tea_perception" for prefix in Path(__file__).parents)
    roots = (root for root in (checkout, *installed) if (root / "package.xml").is_file())
    return next(roots, checkout) / relative
