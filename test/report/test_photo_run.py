import numpy as np
from PIL import Image
from support import field
from support.field import lines_of, run, summary_of

from tea_perception.images.photos import read_photo, write_image


def test_a_folder_of_photos_as_people_save_them(tmp_path):
    photos, out, color = tmp_path / "照片 1", tmp_path / "out", field.frames()[0].color[..., :3]
    (photos / "day 2").mkdir(parents=True)
    for name in ("a.png", "a.jpg", "A.BMP", "day 2/a.png"):
        write_image(photos / name, color)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(color[..., ::-1])).save(photos / "侧.png", exif=exif)
    (photos / "broken.jpg").write_bytes(b"not a photo")
    said = run("detect", photos, "--out", out)

    lines = {line["image"]: line for line in lines_of(out / "detections.jsonl")}
    assert set(lines) == {"a.png", "a.jpg", "A.BMP", "day 2/a.png", "侧.png"}
    assert {"box", "score", "grade"} < set(lines["a.png"]["detections"][0])
    assert lines["侧.png"]["detections"] == lines["a.png"]["detections"]
    assert len({line["overlay"].lower() for line in lines.values()}) == 5
    assert all(read_photo(out / line["overlay"]).shape == color.shape for line in lines.values())
    assert summary_of(out)["skipped_photos"] == ["broken.jpg"] and "broken.jpg" in said


def test_one_photo_beside_the_output_and_no_overlays(tmp_path):
    write_image(tmp_path / "a.png", field.noise(3, 2))
    run("detect", tmp_path / "a.png", "--out", tmp_path, "--no-overlays")
    assert lines_of(tmp_path / "detections.jsonl") == [{"image": "a.png", "detections": []}]
    assert not (tmp_path / "overlays").exists()


def test_no_readable_photo_is_bad_input(tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"")
    for path in (tmp_path / "a.jpg", tmp_path / "missing.jpg"):
        assert path.name in run("detect", path, "--out", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()
