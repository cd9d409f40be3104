"""Recall against exact search, on MiniLM's vectors of real sentences."""

import functools
import random
import re
import sysconfig
import uuid
from pathlib import Path

import numpy as np

from memoryforge_integrations.core.embeddings import embedder_for

from ..recall import load
from . import data, servers, stores
from .data import K, Lookup, Rows
from .measuring import Settings, report

_QUERIES = 300
_DOCSTRING = re.compile(r'"""(.*?)"""', re.DOTALL)
_SENTENCE = re.compile(r"[A-Z][a-z]* [^.?!]{20,120}[.?!]")


def run(settings: Settings) -> None:
    queries, rows = _embedded(settings)
    lookup = Lookup()
    embedded = stores.ours(settings.folder / "ours", lookup)
    with servers.postgres() as url:
        server = servers.Ours(url, lookup)
        # Tenants share the server's index, so a search must discard much of what that finds.
        half, most = len(rows) // 2, len(rows) * 88 // 100
        tenants = {"50%": rows[:half], "38%": rows[half:most], "12%": rows[most:]}
        for tenant, own in tenants.items():
            for batch in own.batches():
                batch.taught_to(lookup)
                batch.add_to(embedded)
                server.add(tenant, batch)
        server.index()
        servers.execute(url, "VACUUM ANALYZE")
        queries.taught_to(lookup)
        found = data.recall(functools.partial(embedded.similarity_search, k=K), queries, rows)
        report("recall@10 on SQLite", f"{len(rows):,} sentences", found, at_least=0.99)
        for tenant, own in tenants.items():
            server.warm_up(tenant, queries.texts)
            for how, mirrored in (("in the mirror", True), ("with no mirror", False)):
                found = data.recall(server.search(tenant, mirrored=mirrored), queries, own)
                report(
                    f"recall@10 on PostgreSQL, {how}", f"a tenant with {tenant} of them", found, at_least=0.98
                )
        server.close()


def _embedded(settings: Settings) -> tuple[Rows, Rows]:
    """Questions and sentences from `--texts`, made up to size with those of installed docstrings."""
    corpora = [corpus for each in load(settings.texts).values() for corpus in each]
    asked = [question for corpus in corpora for question, _ in corpus.questions]
    passages = [text for corpus in corpora for text in corpus.texts.values()]
    size = settings.rows(30_000) + _QUERIES
    found = dict.fromkeys(sentence for text in passages for sentence in _SENTENCE.findall(text))
    files = (
        path
        for kind in ("stdlib", "purelib")
        for path in sorted(Path(sysconfig.get_path(kind)).rglob("*.py"))
    )
    while len(found) < size and (path := next(files, None)):
        prose = " ".join(" ".join(_DOCSTRING.findall(path.read_text(errors="ignore"))).split())
        found |= dict.fromkeys(_SENTENCE.findall(prose))
    rng = random.Random(0)
    sentences = rng.sample(list(found)[:size], min(size, len(found)))
    asked = rng.sample(asked, min(len(asked), _QUERIES // 2))
    texts = asked + sentences[: size - len(asked)]
    embedder = embedder_for(None)
    assert embedder
    vectors = np.asarray(embedder.documents(texts))
    rows = Rows([str(uuid.uuid4()) for _ in texts], texts, vectors)
    return rows[:_QUERIES], rows[_QUERIES:]
