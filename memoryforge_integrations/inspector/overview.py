"""The route of the Overview panel."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Query

from .common import Forge, shown

routes = APIRouter(prefix="/overview")

_ROWS = 8


@routes.get("")
def overview(forge: Forge, days: Annotated[int, Query(ge=0, le=36_500)] = 0) -> dict[str, Any]:
    stats = forge.experience.stats(datetime.now(UTC) - timedelta(days=days) if days else None)
    totals = {
        name: shown(getattr(stats, name)) for name in ("calls", "failures", "advice", "holds", "observed")
    }
    return totals | {
        "days": shown(stats.days),
        "holdout": shown(stats.holdout),
        "tools": shown([each for each in stats.tools if each.failures][:_ROWS]),
        "unfixed": shown(stats.unfixed[:_ROWS]),
        "all_unfixed": len(stats.unfixed),
    }
