"""The vectors of past tasks, by their text's digest. Only a cache, so that no task is embedded twice."""

from collections.abc import Mapping, Sequence

import numpy as np
from sqlalchemy import delete, select

from ...embeddings import Vectors
from ..db.tables import task_vectors
from .branch import Branch, Reader, Writer, chunks


def fetch(reader: Reader, embedder: str, digests: Sequence[str]) -> dict[str, Vectors]:
    query = select(task_vectors.c.digest, task_vectors.c.embedding).where(
        reader.in_namespace(task_vectors), task_vectors.c.embedder == embedder
    )
    return {
        digest: np.frombuffer(packed, dtype="<f4")
        for batch in chunks(digests)
        for digest, packed in reader.connection.execute(query.where(task_vectors.c.digest.in_(batch)))
    }


def put(branch: Branch, embedder: str, vectors: Mapping[str, Vectors]) -> None:
    insert = branch.database.backend.insert(task_vectors).on_conflict_do_nothing()
    key = {"namespace": branch.namespace, "embedder": embedder}
    rows = [
        key | {"digest": digest, "embedding": vectors[digest].astype("<f4").tobytes()}
        for digest in sorted(vectors)
    ]
    branch.database.transact(lambda connection: connection.execute(insert, rows))


def clear(writer: Writer) -> None:
    writer.connection.execute(delete(task_vectors).where(writer.in_namespace(task_vectors)))
