from datetime import UTC, datetime

import pytest

from memoryforge_integrations import MemoryForgeError
from memoryforge_integrations.transfer.dates import instant


@pytest.mark.parametrize(
    "spelling",
    [
        "2026/03/31 14:00",
        "2026-3-31 14:00",
        "2026.03.31 14:00:00",
        "31.03.2026 14:00",
        "31/03/2026 16:00 +0200",
        "31-03-2026 14:00",
        "3/31/2026, 2:00:00\N{NARROW NO-BREAK SPACE}PM",
        "3/31/26 14:00",
        "31-Mar-26 14:00",
        "March 31, 2026 2:00 PM",
        "Tuesday, 31st of March 2026 at 2:00 p.m.",
        "Tue, 31 Mar 2026 14:00:00 GMT",
        "1774965600",
        1774965600000,
        1774965600.0,
    ],
)
def test_a_date_that_can_mean_one_day_is_read(spelling):
    assert instant(spelling, "created_at") == datetime(2026, 3, 31, 14, tzinfo=UTC)


@pytest.mark.parametrize(
    ("spelling", "meant"),
    [
        ("05/05/2026 12:30 AM", (5, 5, 0, 30)),
        ("01.02.2026 12:30 PM", (2, 1, 12, 30)),
        ("Sept 3 2026", (9, 3)),
    ],
)
def test_days_that_only_look_ambiguous(spelling, meant):
    assert instant(spelling, "created_at") == datetime(2026, *meant, tzinfo=UTC)


@pytest.mark.parametrize(
    "spelling",
    ["01/02/2026", "26/03/31", "31/02/2026", "March 2026", "3/31", "46112", "31 Mar 2026 14:00 EST", True],
)
def test_no_date_is_guessed(spelling):
    with pytest.raises(MemoryForgeError, match=f"{spelling}.*ISO 8601"):
        instant(spelling, "created_at")
