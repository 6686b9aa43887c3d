import numpy as np
import pytest
from PIL import Image, ImageOps

from tea_perception.errors import InputError
from tea_perception.images.photos import find_photos, photo_size, read_photo, write_image

PIXELS = np.random.default_rng(0).integers(0, 255, (6, 10, 3), np.uint8)


@pytest.mark.parametrize("name", ["茶 园.JPG", "a.png", "a.webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_are_turned_upright(tmp_path, name, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(PIXELS).save(tmp_path / name, exif=exif.tobytes(), subsampling=0, lossless=True)
    with Image.open(tmp_path / name) as saved:
        upright = ImageOps.exif_transpose(saved)
    np.testing.assert_allclose(read_photo(tmp_path / name)[..., ::-1], np.array(upright), atol=3)
    assert photo_size(tmp_path / name) == upright.size


def test_photos_are_found_in_natural_order_without_hidden_files(tmp_path):
    (tmp_path / "z").mkdir()
    (tmp_path / "z" / "up").symlink_to(tmp_path)
    for name in ("10.PNG", "2.jpg", "._2.jpg", "z/1.png"):
        write_image(tmp_path / name, PIXELS)
    assert [path.name for path in find_photos(tmp_path)] == ["2.jpg", "10.PNG", "1.png"]


def test_bad_files_are_named(tmp_path):
    with pytest.raises(InputError, match="holds no photos"):
        find_photos(tmp_path)
    with pytest.raises(InputError, match=r"a\.jpg cannot be read"):
        read_photo(tmp_path / "a.jpg")
    (tmp_path / "a.jpg").write_text("not a photo")
    with pytest.raises(InputError, match=r"a\.jpg is not a readable"):
        read_photo(tmp_path / "a.jpg")
