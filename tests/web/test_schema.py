import os

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tests.support.portal import TOKEN
from tests.web import scenes

EXAMPLES = int(os.environ.get("AFTERWIT_TEST_EXAMPLES", "6"))  # for each operation, mode and kind of id


def test_no_generated_request_gets_a_server_error_or_an_undocumented_answer(portal, store, home, project):
    pages = scenes.everything(portal, store, home, project)
    ids = {page.split("/")[1]: page.split("/")[2] for page in pages if page.count("/") == 2}
    ids["snapshots"] = portal.get("/api/snapshots").json()["snapshots"][0]["id"]
    schema = schemathesis.openapi.from_dict(portal.get("/api/openapi.json").json())
    schema.validate()
    tried = set()

    def probe(operation, mode, real):
        @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
        @given(operation.as_strategy(generation_mode=mode))
        def check(case):
            case.path_parameters = {name: real.get(name, value) for name, value in case.path_parameters.items()}
            case.call_and_validate(
                base_url=str(portal.base_url),
                headers={"Authorization": f"Bearer {TOKEN}"},
                checks=[not_a_server_error, status_code_conformance, response_schema_conformance],
            )
            tried.add(operation.label)

        check()

    operations = [found.ok() for found in schema.get_all_operations() if found.ok().path != "/api/events"]
    for operation in operations:
        subject = operation.path.split("/")[2]
        real = {"id": ids.get(subject), "storage": "support", "name": "refunds" if subject == "skills" else "support"}
        probe(operation, GenerationMode.POSITIVE, real)
        if operation.path_parameters:
            probe(operation, GenerationMode.POSITIVE, {})
        if operation.body or operation.query:
            probe(operation, GenerationMode.NEGATIVE, real)
    assert len(tried) == len(operations) > 30
