import os
import signal

for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(pool, "1")
# A shell's background jobs ignore Ctrl-C, and so would every command that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)

import pytest  # noqa: E402

from support.needs import SHARED_DATA, require  # noqa: E402


@pytest.fixture(scope="session")
def shared_data():
    require(SHARED_DATA.is_dir(), "the public test images are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def weights_file():
    from patchseek.errors import PatchseekError
    from patchseek.settings import Settings
    from patchseek_dino.weights import find_weights

    try:
        return find_weights(Settings())
    except PatchseekError as error:
        require(False, str(error))
