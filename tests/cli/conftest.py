import pytest

from support.pictures import paint_folder
from support.service import QUICK, Service

TOKEN = "a-token-for-tests"


@pytest.fixture(scope="package")
def service(tmp_path_factory):
    home = tmp_path_factory.mktemp("served")
    env = QUICK | {"PATCHSEEK_TOKEN": TOKEN}
    with Service(paint_folder(home / "discs"), home / "data", env=env) as service:
        service.ready(indexed=18)
        yield service
