"""What setup.cfg cannot hold; the rest is there."""

from pathlib import Path

from setuptools import setup

SHARE = "share/tea_perception"
SHIPPED = [
    (f"{SHARE}/{path.parent.as_posix()}", [path.as_posix()])
    for folder in ("config", "launch", "models")
    for path in sorted(Path(folder).rglob("*"))
    if path.is_file() and "__pycache__" not in path.parts
]

setup(
    python_requires=">=3.10",  # from setup.cfg it becomes an object that colcon cannot read
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/tea_perception"]),
        (SHARE, ["package.xml"]),
        *SHIPPED,
    ],
)
