import json

import pytest

from memoryforge_integrations.transfer.logs.log_file import open_log


@pytest.fixture
def log_of(tmp_path):
    def opened(*lines):
        (path := tmp_path / "log.jsonl").write_text(
            "\n".join(json.dumps(line, default=str) for line in lines)
        )
        return open_log(path)

    return opened
