"""A store with something of everything, and ways to move it and to tell whether all of it arrived."""

import json
from dataclasses import dataclass

from sqlalchemy import select

from memoryforge_integrations.core.forge import handle_of
from memoryforge_integrations.core.storage.db import tables
from memoryforge_integrations.core.storage.rows import memories
from tests.support.cli import memoryforge
from tests.support.embedders import WordEmbeddings

WORDS = "tests.support.embedders:WordEmbeddings"
CALLS = [
    ("ship", {"parcel_id": "p1", "region": "mars"}),
    ("ship", {"parcel_id": "p7", "region": "mars"}),
    ("ship", {"parcel_id": "p2", "region": "eu"}),
    ("drop", {"table": "users"}),
    ("drop", {"table": "scratch"}),
]


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def counts(self, *names):
        assert self.code == 0, self.out + self.err
        return tuple(self.json[name] for name in names)


def command(*arguments):
    done = memoryforge(*arguments)
    return Result(done.returncode, done.stdout, done.stderr)


def smaller_embedder():
    return WordEmbeddings(32)


def reembed_smaller(url):
    """Moves a store to `smaller_embedder`, and returns how many memories that embedded."""
    done = command("db", "reembed", "--url", url, "--embeddings", f"{__name__}:smaller_embedder", "--json")
    return done.counts("embedded")[0]


def fill(forge, size=12):
    """Leaves `size` memories, of which two are lessons."""
    metadata = {"z": [1, 1.0, True, None], "a": {"naïve": "🙂\u2028"}, "big": 2**60 + 1}
    kinds = ("semantic", "episodic", "procedural")
    forge.remember_many(
        {
            "text": f'note {n} on "topic{n % 5}"\nand a second line',
            "id": f"m{n}",
            "kind": kinds[n % 3],
            "metadata": metadata | {"n": n},
            "steps": ["first", "second"] if n % 3 == 2 else (),
            "ttl": 10**7 if n % 4 == 0 else None,
            "links": [(f"m{n - 1}", "follows")] if n % 2 else (),
        }
        for n in range(size - 2)
    )
    forge.reinforce("m1", True)
    xp = forge.experience
    for n in range(2, 6):
        xp.record("ship", {"parcel_id": f"p{n}", "region": "eu"}, output="sent", run=f"r{n}", call_id="c")
    failed = xp.record(*CALLS[0], error="unknown region 'mars'", task="ship p1", run="r1")
    xp.record("ship", {"parcel_id": "p1", "region": "eu"}, task="ship p1", run="r1")
    xp.teach(*CALLS[3], "Never drop users.")
    xp.check(*CALLS[3], run="r9")
    forge.relate("m0", failed.lesson_id, "explains")


def contents(forge):
    """Memories, lessons and links, as text, so that 1, 1.0 and True differ and so does the order of keys."""

    def read(reader):
        rows = reader.connection.execute(select(*memories.COLUMNS).where(memories.readable(reader.head)))
        link = tables.links.c
        edges = select(link.source, link.target, link.relation).where(reader.head.sees(tables.links))
        return sorted(repr(memories.entry_from(row)) for row in rows), sorted(
            reader.connection.execute(edges)
        )

    return *handle_of(forge).branch.read(read), forge.experience.lessons()


def behaviour(forge):
    verdicts = [forge.experience.check(*call) for call in CALLS]
    return verdicts, forge.experience.receipts(), [m.memory for m in forge.recall("note 3 topic3", k=1)]
