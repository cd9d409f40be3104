"""What one process keeps after it has served 10,000 namespaces."""

import json
import sys

from memoryforge_integrations import MemoryForge

from . import data
from .measuring import Settings, in_new_process, report, resident_megabytes

_MEMORIES = 5
_BOUND_MEGABYTES = 64


def run(settings: Settings) -> None:
    count = settings.rows(10_000)
    halfway, end = in_new_process("tenants", settings.folder / "ours", count)
    detail = f"{halfway:.1f} after half of them"
    report(f"MB gained over {count:,} namespaces", detail, end, at_most=_BOUND_MEGABYTES)


def _serve(path: str, count: int) -> list[float]:
    lookup, gained = data.Lookup(), []
    texts = data.synthetic(_MEMORIES, seed=0).taught_to(lookup)
    with MemoryForge(path, embeddings=lookup) as forge:
        before = resident_megabytes()
        for number in range(count):
            tenant = forge.scope(f"tenant {number}")
            tenant.remember_many({"text": text, "metadata": data.FILTER} for text in texts)
            tenant.recall(texts[0], filter=data.FILTER)
            tenant.experience.record("deploy", {"service": "cart"}, output="done")
            tenant.experience.check("deploy", {"service": "cart"})
            gained.append(resident_megabytes() - before)
    return [gained[count // 2], gained[-1]]


if __name__ == "__main__":
    print(json.dumps(_serve(sys.argv[1], int(sys.argv[2]))))
