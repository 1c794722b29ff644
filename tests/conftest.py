import os

for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(pool, "1")

import pytest  # noqa: E402

from support.needs import SHARED_DATA, require  # noqa: E402


@pytest.fixture(scope="session")
def shared_data():
    require(SHARED_DATA.is_dir(), "the public test images are not in ../shared/data")
    return SHARED_DATA
