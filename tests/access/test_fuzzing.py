"""PATCHSEEK_TEST_EXAMPLES sets how many requests each route gets."""

import os

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error

EXAMPLES = settings(
    max_examples=int(os.environ.get("PATCHSEEK_TEST_EXAMPLES", 8)),
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)


def fuzz(service, operation, real):
    """Real ids stand in for most drawn ones, so that requests get past the first 404."""
    cases = st.one_of(*(operation.as_strategy(mode) for mode in schemathesis.GenerationMode))

    @EXAMPLES
    @given(case=cases, roll=st.integers(0, 5))
    def check(case, roll):
        if roll < 5:
            drawn = case.path_parameters or {}
            case.path_parameters = {name: real.get(name, value) for name, value in drawn.items()}
        case.call_and_validate(base_url=service.url, checks=[not_a_server_error])

    check()


def test_schemathesis_finds_no_server_error(service):
    schema = schemathesis.openapi.from_dict(service.get("/openapi.json"))
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 30
    image = service.ids()["red/0.png"]
    for operation in operations:
        session = service.start(image).rpartition("/")[2]
        real = {"name": "photos", "image": image, "session": session}
        if "{concept}" in operation.path:
            real["concept"] = service.post("/concepts", session=session)["id"]
        fuzz(service, operation, real)
