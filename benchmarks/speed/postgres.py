"""PostgreSQL on loopback, against langchain-postgres."""

from collections.abc import Iterable

from . import data, round_trips, searching, servers
from .data import Lookup, Rows
from .measuring import Settings, faster, report, timed
from .servers import Ours, Theirs

_SHARES = {"50%": 0.5, "5%": 0.05, "0.5%": 0.005} | {f"other {number}": 0.005 for number in range(89)}
_TARGETS = {"50%": 2, "5%": 1, "0.5%": 1}


def run(settings: Settings) -> None:
    lookup, size = Lookup(), settings.rows(20_000)
    rows, tenants, start = data.synthetic(size, seed=0), {}, 0
    for tenant, share in _SHARES.items():
        tenants[tenant] = rows[start : (start := start + round(size * share))]
    with servers.postgres() as url:
        ours, theirs = Ours(url, lookup), Theirs(url, lookup)
        both: list[Ours | Theirs] = [ours, theirs]
        batches = [(tenant, batch) for tenant, own in tenants.items() for batch in own.batches()]
        faster(f"ingest {size:,} with no vector index", *_ingest(both, lookup, batches), 5, "s")
        for each in both:
            each.index()
        servers.execute(url, "VACUUM ANALYZE")
        for tenant in _TARGETS:
            _top(ours, theirs, tenant, lookup, tenants[tenant])
        searching.after_writes(ours.store("50%"), lookup, url, "50%")
        more = data.synthetic(settings.rows(2000), seed=1)
        batches = [("50%", batch) for batch in more.batches()]
        faster(f"ingest {len(more):,} more with a live vector index", *_ingest(both, lookup, batches), 1, "s")
        ours.warm_up("50%", data.questions(searching.QUERIES).taught_to(lookup))
        round_trips.show(ours.forge.scope("50%"), ours.unmirrored.scope("50%"), lookup, settings.folder)
        ours.close()


def _top(ours: Ours, theirs: Theirs, tenant: str, lookup: Lookup, rows: Rows) -> None:
    warming = ours.warm_up(tenant, data.questions(searching.QUERIES).taught_to(lookup))
    searches = {
        "mirror": ours.search(tenant),
        "peer": theirs.search(tenant),
        "server": ours.search(tenant, mirrored=False),
    }
    recalls = searching.recalls(searches, lookup, rows)
    mirror, peer, server = searching.times(searches, lookup)
    faster(f"top 10 in the mirror, a tenant with {tenant}", mirror, peer, _TARGETS[tenant])
    report("  recall@10", f"the peer's is {recalls[1]:.3f}", recalls[0], at_least=0.98)
    searching.hybrid_against_vector("  hybrid against vector", ours.store(tenant), lookup, 4)
    report(
        "  searches until it was mirrored",
        f"{sum(warming):,.0f} ms, at most {max(warming):.0f} each",
        len(warming),
    )
    faster("  with no mirror: top 10", server, peer, None)
    report("  with no mirror: recall@10", "", recalls[2], at_least=0.98)
    searching.hybrid_against_vector(
        "  with no mirror: hybrid against vector", ours.store(tenant, mirrored=False), lookup, None
    )


def _ingest(both: list[Ours | Theirs], lookup: Lookup, batches: Iterable[tuple[str, Rows]]) -> list[float]:
    seconds = [0.0] * len(both)
    for tenant, batch in batches:
        batch.taught_to(lookup)
        for position, each in enumerate(both):
            seconds[position] += timed(each.add, tenant, batch) / 1000
    return seconds
