import pytest

from patchseek.errors import PatchseekError
from patchseek.settings import Settings
from patchseek_dino.weights import find_weights
from support.needs import require


@pytest.fixture(scope="session")
def weights_file():
    try:
        return find_weights(Settings())
    except PatchseekError as error:
        require(False, str(error))
