"""PostgreSQL on loopback, against langchain-postgres."""

from collections.abc import Iterable

from . import data, round_trips, servers
from .data import Lookup, Rows
from .measuring import Settings, costs, faster, in_turns, report, timed
from .servers import Ours, Theirs

_QUERIES = 200
_SHARES = {"50%": 0.5, "5%": 0.05, "0.5%": 0.005} | {f"other {number}": 0.005 for number in range(89)}
_TARGETS = {"50%": 2, "5%": 1, "0.5%": 1}


def run(settings: Settings) -> None:
    lookup, size, queries = Lookup(), settings.rows(20_000), data.questions(_QUERIES)
    rows, tenants, start = data.synthetic(size, seed=0), {}, 0
    for tenant, share in _SHARES.items():
        tenants[tenant] = rows[start : (start := start + round(size * share))]
    with servers.postgres() as url:
        ours = Ours(url, lookup)
        both: list[Ours | Theirs] = [ours, Theirs(url, lookup)]
        batches = [(tenant, batch) for tenant, own in tenants.items() for batch in own.batches()]
        faster(f"ingest {size:,} with no vector index", *_ingest(both, lookup, batches), 5, "s")
        for each in both:
            each.index()
        servers.execute(url, "VACUUM ANALYZE")
        queries.taught_to(lookup)
        for tenant, target in _TARGETS.items():
            searches = {type(each).__name__: each.search(tenant) for each in both}
            recalls = [data.recall(search, queries, tenants[tenant]) for search in searches.values()]
            faster(f"top 10, a tenant with {tenant}", *in_turns(searches, queries.texts).values(), target)
            report("  recall@10", f"the peer's is {recalls[1]:.3f}", recalls[0], at_least=0.98)
            modes = {mode: ours.search(tenant, mode=mode) for mode in ("hybrid", "vector")}
            costs("  hybrid against vector", *in_turns(modes, queries.texts).values(), 4)
        more = data.synthetic(settings.rows(2000), seed=1)
        batches = [("50%", batch) for batch in more.batches()]
        faster(f"ingest {len(more):,} more with a live vector index", *_ingest(both, lookup, batches), 1, "s")
        round_trips.show(ours.forge.scope("50%"), lookup, settings.folder)
        ours.forge.close()


def _ingest(both: list[Ours | Theirs], lookup: Lookup, batches: Iterable[tuple[str, Rows]]) -> list[float]:
    seconds = [0.0] * len(both)
    for tenant, batch in batches:
        batch.taught_to(lookup)
        for place, each in enumerate(both):
            seconds[place] += timed(each.add, tenant, batch) / 1000
    return seconds
