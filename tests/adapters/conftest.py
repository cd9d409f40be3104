import uuid
from contextlib import ExitStack

import pytest

from memoryforge_integrations import MemoryForge
from tests.conftest import SERVERS, empty_database


@pytest.fixture(scope="session", params=["sqlite", *SERVERS])
def shared_database(request, tmp_path_factory):
    """Gives a database of each kind for each embedder. Tests keep apart by namespace, which is cheaper."""
    if request.param not in ("sqlite", "live"):
        request.getfixturevalue("postgres")  # Asked for now, so that it stops after this fixture ends.
    with ExitStack() as stack:
        urls = {}

        def url_for(embeddings):
            key = type(embeddings).__name__, getattr(embeddings, "size", None)
            if key not in urls:
                urls[key] = stack.enter_context(empty_database(request, tmp_path_factory.mktemp("shared")))
            return urls[key]

        yield url_for


@pytest.fixture
def open_forge(shared_database, embeddings):
    """Opens the test's namespace again, sharing no cache with earlier openings."""
    namespace = uuid.uuid4().hex
    with ExitStack() as opened:
        yield lambda embeddings=embeddings: opened.enter_context(
            MemoryForge(shared_database(embeddings), namespace=namespace, embeddings=embeddings)
        )


@pytest.fixture
def burnt(local_forge):
    """A memory in which the sync strategy failed, and the async one then worked."""
    xp, context = local_forge.experience, {"task": "Deploy the cart", "run": "earlier"}
    xp.record("deploy", {"strategy": "sync"}, error="unsupported strategy 'sync'", **context)
    xp.record("deploy", {"strategy": "async"}, output="deployed", **context)
    return local_forge
