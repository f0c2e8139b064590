import subprocess
import sys
from pathlib import Path

import pytest

from app.access import api_key
from app.settings import Settings
from tests.helpers import serving

CHECKS = (
    "not_a_server_error,status_code_conformance,"
    "content_type_conformance,response_schema_conformance"
)


@pytest.mark.slow
def test_schemathesis_finds_no_500_and_no_answer_outside_the_schema(home, use_database, tmp_path):
    use_database("sample")
    with serving(home) as server:
        owner = server.connect(api_key(Settings(home=home)))
        result = subprocess.run(
            [
                *(
                    Path(sys.executable).with_name("schemathesis"),
                    "run",
                    f"{owner.base_url}/openapi.json",
                ),
                *(
                    "--header",
                    f"Authorization: {owner.headers['Authorization']}",
                    "--checks",
                    CHECKS,
                ),
                *("--seed", "0", "--max-examples", "25", "--phases", "examples,coverage,fuzzing"),
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=600,
        )
    assert result.returncode == 0, result.stdout[-6000:]
    print(result.stdout[-600:])
