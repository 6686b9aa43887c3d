import json

import pytest
from support.field import contents_of

from tea_perception.errors import InputError
from tea_perception.report.output_folder import OutputFolder


def write_run(out, *names, inputs=(), overwrite=False, text="new"):
    with OutputFolder(out, [name.split("/")[0] for name in names], inputs, overwrite) as folder:
        for name in names:
            (folder.draft / name).parent.mkdir(exist_ok=True)
            (folder.draft / name).write_text(text)
        folder.publish("test", {"interrupted": False})


def test_overwrite_replaces_the_earlier_run_and_nothing_else(tmp_path):
    write_run(tmp_path, "a.txt", "stale.mp4", "pictures/1.jpg", "gone/1.jpg", text="old")
    for name in ("notes.txt", "pictures/mine.jpg"):
        (tmp_path / name).write_text("mine")
    write_run(tmp_path, "a.txt", "pictures/2.jpg", overwrite=True)
    found = {p.relative_to(tmp_path).as_posix(): text for p, text in contents_of(tmp_path).items()}
    assert json.loads(found.pop("summary.json"))["files"] == ["a.txt", "pictures/2.jpg"]
    assert found == {
        "a.txt": b"new",
        "notes.txt": b"mine",
        "pictures": False,
        "pictures/2.jpg": b"new",
        "pictures/mine.jpg": b"mine",
    }


@pytest.mark.parametrize("name", ["params.yaml", "summary.json", "pictures/2.jpg"])
def test_a_file_of_the_user_is_never_replaced(tmp_path, name):
    if "/" in name:
        write_run(tmp_path, "pictures/1.jpg")
    (tmp_path / name).write_text("{}")
    before = contents_of(tmp_path)
    with pytest.raises(InputError, match=name):
        write_run(tmp_path, "params.yaml", "pictures/2.jpg", overwrite=True)
    assert contents_of(tmp_path) == before


def test_an_edited_summary_deletes_nothing_outside_the_run(tmp_path):
    write_run(tmp_path / "out", "a.txt")
    outside = tmp_path / "keep.txt"
    outside.write_text("mine")
    listing = {"format_version": 1, "files": ["a.txt", "../keep.txt", str(outside)]}
    (tmp_path / "out" / "summary.json").write_text(json.dumps(listing))
    write_run(tmp_path / "out", "a.txt", overwrite=True)
    assert outside.read_text() == "mine"


def test_the_input_is_never_written_to(tmp_path):
    write_run(tmp_path / "run", "pictures/1.jpg")
    (tmp_path / "link").symlink_to(tmp_path / "run" / "pictures")
    before = contents_of(tmp_path)
    for out in ("run/pictures", "run/pictures/new", "link/new", "run"):
        with pytest.raises(InputError, match="input"):
            write_run(tmp_path / out, "b", inputs=[tmp_path / "run/pictures"], overwrite=True)
    assert contents_of(tmp_path) == before


def test_a_file_as_the_folder_and_a_newer_format_are_refused(tmp_path):
    (tmp_path / "summary.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="writable folder"):
        write_run(tmp_path / "summary.json", "a.txt")
    with pytest.raises(InputError, match=r"version 2.*upgrade"):
        write_run(tmp_path, "a.txt", overwrite=True)
