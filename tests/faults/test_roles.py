"""An owner who upgrades the schema, and an application that may only read and write."""

import json
import uuid

import psycopg
import pytest
from psycopg.sql import SQL, Identifier
from sqlalchemy import make_url, text
from typer.testing import CliRunner

from memoryforge_integrations import MemoryForge, MemoryForgeError
from memoryforge_integrations.cli import app
from memoryforge_integrations.core import doctor
from memoryforge_integrations.core.storage.db import grants, migrations
from tests.faults import crowd
from tests.faults.inspecting import UniqueEmbeddings, unfound
from tests.support.sql import run_sql

EMBEDDER = "tests.faults.inspecting:UniqueEmbeddings"


def larger():
    return UniqueEmbeddings(24)


def db(*arguments):
    return CliRunner().invoke(app, ["db", *arguments], catch_exceptions=False).stdout


@pytest.fixture
def role(postgres_url):
    name = f'My "app" 100% {uuid.uuid4().hex}'
    with psycopg.connect(postgres_url) as owner:
        owner.execute(SQL("CREATE ROLE {} LOGIN PASSWORD 'secret'").format(Identifier(name)))
        owner.execute("REVOKE ALL ON SCHEMA public FROM PUBLIC")
    return name


@pytest.fixture
def role_url(postgres_url, role):
    return make_url(postgres_url).set(username=role, password="secret").render_as_string(hide_password=False)


@pytest.fixture
def granted(postgres_url, role):
    db("upgrade", "--url", postgres_url, "--embeddings", EMBEDDER)
    with psycopg.connect(postgres_url) as owner:
        owner.execute(db("grants", role, "--url", postgres_url))


def test_the_printed_grants_are_enough_and_allow_no_change_of_schema(
    granted, postgres_url, role, role_url, embeddings
):
    with MemoryForge(role_url, embeddings=embeddings, setup=False) as forge:
        crowd.verify(forge, [crowd.work(forge, 0, 2)], 2)
        forge.versions.snapshot("start")
        assert forge.forget("w0n0", purge=True) == 1
        forge.versions.rollback("start")
        assert forge.expire() == 0
    for statement in ("CREATE TABLE mine (id TEXT)", "DELETE FROM memoryforge_migrations"):
        with (
            psycopg.connect(postgres_url, user=role, password="secret") as own,
            pytest.raises(psycopg.errors.InsufficientPrivilege),
        ):
            own.execute(statement)


def test_the_role_keeps_working_after_an_upgrade_and_a_new_embedder(
    granted, postgres_url, role_url, embeddings, monkeypatch
):
    with MemoryForge(role_url, embeddings=embeddings, setup=False) as forge:
        forge.remember("kept", id="kept")
    step = migrations.Migration(("CREATE TABLE IF NOT EXISTS memoryforge_later (id TEXT PRIMARY KEY)",))
    monkeypatch.setattr(migrations, "MIGRATIONS", (*migrations.MIGRATIONS, step))
    with pytest.raises(MemoryForgeError, match="memoryforge db upgrade"):
        MemoryForge(role_url, setup=False)

    db("upgrade", "--url", postgres_url)
    db("reembed", "--url", postgres_url, "--embeddings", "tests.faults.test_roles:larger")

    assert run_sql(role_url, text("SELECT id FROM memoryforge_later")) == []
    with MemoryForge(role_url, embeddings=larger(), setup=False) as forge:
        assert unfound(forge, ["kept", forge.remember("new", id="new")]) == []


def test_a_missing_grant_names_the_command(granted, postgres_url, role, role_url, embeddings):
    with psycopg.connect(postgres_url) as owner:
        owner.execute(SQL("REVOKE INSERT ON memoryforge_memories FROM {}").format(Identifier(role)))
    with (
        MemoryForge(role_url, embeddings=embeddings, setup=False) as forge,
        pytest.raises(MemoryForgeError, match=r"permission denied .* `memoryforge db grants ROLE`"),
    ):
        forge.remember("refused")


def test_upgrade_prepares_a_store_for_its_embedder_and_can_be_repeated(url, open_forge):
    first = json.loads(db("upgrade", "--url", url, "--embeddings", EMBEDDER, "--json"))
    assert (first["format"], first["dimensions"]) == (len(migrations.MIGRATIONS), 16)
    forge = open_forge(setup=False)
    forge.remember("kept", id="kept")

    assert json.loads(db("upgrade", "--url", url, "--json")) == first
    with pytest.raises(MemoryForgeError, match="db reembed"):
        db("upgrade", "--url", url, "--embeddings", "none")
    assert unfound(forge, ["kept"]) == []


def test_sqlite_has_no_grants(tmp_path):
    db("upgrade", "--url", url := str(tmp_path / "memory.db"))
    with pytest.raises(MemoryForgeError, match="no roles"):
        db("grants", "app", "--url", url)


@pytest.fixture
def owner(postgres_url):
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        yield connection


@pytest.fixture(params=["anon", "another name", "PUBLIC"])
def visitor(request, owner):
    """The role of a web API's callers, to which new tables are handed, as Supabase can do."""
    name = "anon" if request.param == "anon" else f"visitor_{uuid.uuid4().hex}"
    if not owner.execute("SELECT 1 FROM pg_roles WHERE rolname = %s", [name]).fetchone():
        owner.execute(f"CREATE ROLE {name}; CREATE ROLE gateway_{name} LOGIN NOINHERIT IN ROLE {name}")
    handed_to = "PUBLIC" if request.param == "PUBLIC" else name
    owner.execute(f"ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON TABLES TO {handed_to}")
    return name


def usable_by(owner, role):
    query = """SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = 'r'
        AND has_table_privilege(%s, oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE')"""
    return [name for (name,) in owner.execute(query, [role])]


def test_an_anonymous_role_gets_none_of_our_tables_now_or_later(
    visitor, granted, owner, postgres_url, role_url, monkeypatch
):
    owner.execute("CREATE TABLE theirs (id TEXT)")
    assert usable_by(owner, visitor) == ["theirs"]

    step = migrations.Migration(("CREATE TABLE IF NOT EXISTS memoryforge_later (id TEXT PRIMARY KEY)",))
    monkeypatch.setattr(migrations, "MIGRATIONS", (*migrations.MIGRATIONS, step))
    MemoryForge(postgres_url, embeddings=False).close()
    assert usable_by(owner, visitor) == ["theirs"]
    db("reembed", "--url", postgres_url, "--embeddings", "tests.faults.test_roles:larger")
    assert usable_by(owner, visitor) == ["theirs"]

    with MemoryForge(role_url, embeddings=larger(), setup=False) as forge:
        assert unfound(forge, [forge.remember("new", id="new")]) == []


def test_an_exposed_store_of_the_first_format_is_closed_when_it_is_opened(
    visitor, owner, postgres_url, role, role_url, embeddings, monkeypatch
):
    with monkeypatch.context() as released:
        released.setattr(migrations, "MIGRATIONS", migrations.MIGRATIONS[:1])
        released.setattr(grants, "revocations", lambda _: {})
        db("upgrade", "--url", postgres_url, "--embeddings", EMBEDDER)
        owner.execute(db("grants", role, "--url", postgres_url))
    assert {"memoryforge_memories", "memoryforge_vectors_1"} < set(usable_by(owner, visitor))

    MemoryForge(postgres_url, embeddings=embeddings).close()

    assert usable_by(owner, visitor) == []
    with MemoryForge(role_url, embeddings=embeddings, setup=False) as forge:
        assert unfound(forge, [forge.remember("new", id="new")]) == []


@pytest.mark.parametrize("visitor", ["another name"], indirect=True)
def test_doctor_finds_a_later_exposure_and_upgrade_ends_it(visitor, granted, owner, postgres_url, embeddings):
    def exposure():
        findings = doctor.examine(postgres_url, "default", lambda _: embeddings)
        return next(each for each in findings if each.check == "exposure")

    owner.execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {visitor}")
    assert (exposure().status, visitor in exposure().detail) == ("failed", True)
    db("upgrade", "--url", postgres_url)
    assert (exposure().status, usable_by(owner, visitor)) == ("ok", [])


@pytest.mark.parametrize("visitor", ["another name"], indirect=True)
def test_roles_that_are_meant_to_have_the_tables_keep_them(visitor, owner, postgres_url):
    group, login = (f"{kind}_{uuid.uuid4().hex}" for kind in ("backups", "analyst"))
    owner.execute(f"CREATE ROLE {group}; CREATE ROLE {login} LOGIN IN ROLE {group}")
    owner.execute(f"ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {group}")
    db("upgrade", "--url", postgres_url, "--embeddings", EMBEDDER)
    owner.execute(db("grants", visitor, "--url", postgres_url))

    db("reembed", "--url", postgres_url, "--embeddings", "tests.faults.test_roles:larger")

    for name in (login, visitor):
        assert set(usable_by(owner, name)) == set(usable_by(owner, "postgres"))
