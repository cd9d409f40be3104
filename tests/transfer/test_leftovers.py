"""What a copy or a re-embedding must not leave behind, or keep a reader from seeing."""

from unittest import mock

import pytest
from sqlalchemy import text

from memoryforge_integrations.core.forge import handle_of
from memoryforge_integrations.core.maintenance.reembed import reembed_store
from memoryforge_integrations.core.storage.admin.dump import open_dump
from memoryforge_integrations.transfer import detect_format, write_rows
from memoryforge_integrations.transfer.load import load
from memoryforge_integrations.transfer.spool import Spool
from tests.support.embedders import WordEmbeddings


def copy(source, destination):
    with open_dump(handle_of(source).store, None, None) as dump:
        load(handle_of(destination).store, dump.records(), dump.source, delete_missing=True)


def test_an_idle_expire_does_not_stop_a_copy_from_passing_on_deletions(local_forge, forge):
    local_forge.remember_many([{"id": "secret", "text": "secret"}, {"id": "other", "text": "other"}])
    copy(local_forge, forge)
    forge.expire()
    local_forge.forget("secret", purge=True)
    copy(local_forge, forge)
    assert [memory.id for memory in forge.recent()] == ["other"]


def test_a_write_and_an_expire_during_a_copy_lose_nothing(local_forge, forge, open_forge, monkeypatch):
    local_forge.remember_many({"text": f"fact w{number}"} for number in range(150))
    usual = Spool.add

    def add(*arguments):
        assert forge.count() <= 1
        forge.remember("my own fact", id="own")
        forge.expire()
        usual(*arguments)

    monkeypatch.setattr(Spool, "add", add)
    copy(local_forge, open_forge())
    assert len(forge.recall("fact", k=999, mode="vector")) == forge.count() == 151


def test_an_interrupted_file_of_facts_stores_none(forge, tmp_path, monkeypatch):
    (tmp_path / "facts.csv").write_text("text\n" + "\n".join(f"fact w{number}" for number in range(150)))
    monkeypatch.setattr(write_rows, "after_writing", mock.Mock(side_effect=KeyboardInterrupt))
    with detect_format.opened(str(tmp_path / "facts.csv"), None) as found, pytest.raises(KeyboardInterrupt):
        load(handle_of(forge).store, found.records())
    assert forge.count() == 0


@pytest.mark.parametrize("when", ["while it is embedded", "once it is embedded"])
def test_a_purge_reaches_the_vectors_of_a_reembedding(forge, open_forge, when):
    forge.remember_many([{"id": "secret", "text": "secret"}, {"id": "other", "text": "other"}])

    class Purging(WordEmbeddings):
        def embed_documents(self, texts):
            if "secret" in texts and when == "while it is embedded":
                forge.forget("secret", purge=True)
            return super().embed_documents(texts)

    def progress(done, total):
        if done and when == "once it is embedded":
            forge.forget("secret", purge=True)

    store = handle_of(open_forge(embeddings=Purging(32))).store
    reembed_store(store, progress)
    ids = store.database.read(
        lambda connection: connection.scalars(text("SELECT id FROM memoryforge_vectors_2")).all()
    )
    assert ids == ["other"]
