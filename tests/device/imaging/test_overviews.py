import io

import pytest
from PIL import Image

from soilbox.base.errors import PhotoError
from soilbox.imaging import overviews


def test_a_photo_that_needs_more_memory_than_the_limit_is_refused(monkeypatch):
    photo = io.BytesIO()
    Image.new("RGB", (4000, 3000), "sienna").save(photo, "PNG", compress_level=1)
    assert overviews.read_overview(photo, 13_000_000, 1000)[0, 0].tolist() == [160, 82, 45]
    monkeypatch.setattr(overviews, "MEMORY_LIMIT_MB", 20)
    with pytest.raises(PhotoError):
        overviews.read_overview(photo, 13_000_000, 1000)
