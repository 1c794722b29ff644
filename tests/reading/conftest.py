import numpy as np
import pytest
from PIL import Image

import patchseek.reading  # noqa: F401 (lets Pillow write HEIF)


@pytest.fixture
def quadrants():
    """96 x 64 in four colours, so that every turn and mirror of it differs."""
    colours = [[(220, 30, 30), (30, 200, 30)], [(30, 30, 220), (230, 220, 40)]]
    return Image.fromarray(np.array(colours, np.uint8).repeat(32, axis=0).repeat(48, axis=1))
