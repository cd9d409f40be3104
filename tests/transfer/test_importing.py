import gzip
import json
from contextlib import closing
from datetime import UTC, datetime
from operator import methodcaller

import pytest

from memoryforge_integrations.core.storage.db.database import Database
from memoryforge_integrations.transfer import text_files
from tests.support.better_memory import better_memory_file
from tests.support.moving import WORDS, command, contents

TABLE = 'id,text,team\na,"Disk is full, again",red\nb,"Café said ""no""\ntwice",\n'
SECOND = '"Café said ""no""\ntwice"'


@pytest.fixture
def bring(local_forge, tmp_path):
    def bring(source, content=None, *options):
        if content is not None:
            (source := tmp_path / source).write_bytes(
                content if isinstance(content, bytes) else content.encode()
            )
        return command(
            "import", source, "--url", tmp_path / "local.db", "--embeddings", WORDS, "--json", *options
        )

    return bring


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("clean.csv", TABLE),
        ("excel.CSV", "\ufeff" + TABLE.replace("\n", "\r\n")),
        ("european.csv", f"sep=;\nID;Text;team;\na;Disk is full, again;red;\n;;;\nb;{SECOND};;\n"),
        ("titled.tsv", f"Our facts\n\nid\tcontent\tteam\na\tDisk is full, again\tred\nb\t{SECOND}"),
        ("typed.csv", f'id, text, team\na, "Disk is full, again", red \n\nb, {SECOND}\n'),
        ("packed.csv.gz", gzip.compress(TABLE.encode(), mtime=0)),
        ("saved.txt", TABLE),
        ("fenced.csv", f"```csv\n{TABLE}```\n"),
        ("dated-title.csv", "Exported on March 3, 2026, by Ana\n" + TABLE),
        ("compound.csv", TABLE.replace("text", "FactText")),
        ("title-like-a-column.csv", "Memory,,\n\n" + TABLE),
        ("joined.csv", f'id,text,team\na,"Disk is full, again",red\n\ufeffTeam,ID,Text\n,b,{SECOND}\n'),
        ("two-line-heading.csv", TABLE.replace("team\n", 'team,"Notes\n(optional)"\n')),
        (
            "facts.jsonl",
            '{"id": "a", "text": "Disk is full, again", "metadata": {"team": "red"}}\n'
            '\ufeff{"id": "b", "pageContent": "Café said \\"no\\"\\ntwice"}\n',
        ),
    ],
)
def test_facts_as_people_save_them(bring, local_forge, name, content):
    assert bring(name, content).counts("added") == (2,)
    assert [(m.id, m.text, m.metadata) for m in local_forge.recent()] == [
        ("b", 'Café said "no"\ntwice', {}),
        ("a", "Disk is full, again", {"team": "red"}),
    ]
    assert local_forge.recall("disk", mode="vector")[0].memory.id == "a"


@pytest.mark.parametrize(
    "table",
    [
        "id,type,statement\n1,fact,Shut at six\n2,rule,No deploys\n",
        "type,statement\n\ntext,Shut\nrule,Open\n",
        "statement;source\nShut at six;memory\nNo deploys;chat\n",
        "1,text,Shut\n2,rule,Open\n",
        "fact,The office shuts at six\nrule,No deploys\n",
        "fact,Shut\nfact,Open\n",
        "word\ntext\ncat\n",
        "Words to know\nmemory\ncat\n",
    ],
)
def test_a_data_cell_is_not_taken_for_the_header(bring, local_forge, table):
    assert ("--text-column" in bring("f.csv", table).err, local_forge.count()) == (True, 0)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("f.csv", "Our rules\n\nid,text,What We Know\n1,fact,Shut at six\n"),
        ("f.json", '{"data": [{"id": 1, "text": "fact", "whatWeKnow": "Shut at six"}]}'),
    ],
)
def test_the_text_column_can_be_named(bring, local_forge, name, content):
    assert "what_we_think" in bring(name, content, "--text-column", "What we think").err
    bring(name, content, "--text-column", "What we know")
    assert [(m.id, m.text, m.metadata) for m in local_forge.recent()] == [
        ("1", "Shut at six", {"text": "fact"})
    ]


@pytest.mark.parametrize(("telling", "month"), [("25/12/2025", 2), ("12/25/2025 9:30 AM", 1)])
def test_one_date_shows_the_order_of_a_files_others(bring, local_forge, telling, month):
    bring("f.csv", f"id,text,created_at\na,x,01/02/2026\nb,y,{telling}\n")
    assert local_forge.get("a").created_at == datetime(2026, month, 3 - month, tzinfo=UTC)


def test_cells_keep_their_commas_and_indentation(bring, local_forge):
    bring("f.tsv", 'text\nfull, again\n"  if x:\n    y\n"\n')
    assert [memory.text for memory in local_forge.recent()] == ["  if x:\n    y\n", "full, again"]


def test_a_new_expiry_is_something_new(bring, local_forge):
    for row, updated in [(",", 0), ("600,", 1), ("600,", 0), (",2099-01-02 03:00:00 UTC", 1)]:
        assert bring("f.csv", f"text,id,ttl,expires_at\nt,a,{row}\n").counts("updated") == (updated,)
    assert local_forge.get("a").expires_at == datetime(2099, 1, 2, 3, tzinfo=UTC)


def test_a_line_of_a_table_is_bounded(bring, monkeypatch):
    monkeypatch.setattr(text_files, "MAX_CHARACTERS", 200_000)
    assert "line 2: it runs past" in bring("f.csv.gz", gzip.compress(b"text\n" + b"a," * 200_000)).err


@pytest.mark.parametrize("typo", ["postgresql:/app:swordfish@db/x", "host=db password=swordfish"])
def test_a_mistyped_url_is_not_repeated(bring, typo):
    message = bring(typo).err
    assert ("URL cannot be read" in message, "swordfish" in message) == (True, False)


def test_into_a_branch(bring, local_forge, tmp_path):
    local_forge.versions.snapshot("before")
    trial = local_forge.versions.fork("trial")
    assert "snapshot" in bring("f.csv", TABLE, "--branch", "before").err
    assert "'trial'" in bring("f.csv", TABLE, "--branch", "trail").err
    assert bring("f.csv", TABLE, "--branch", "trial").counts("added") == (2,)
    assert (trial.recall("disk", mode="vector")[0].memory.id, local_forge.count()) == ("a", 0)

    command("export", file := tmp_path / "e.jsonl", "--url", tmp_path / "local.db", "--branch", "trial")
    second = local_forge.versions.fork("second")
    assert "--replace" in bring(file, None, "--branch", "second", "--replace").err
    bring(file, None, "--branch", "second")
    assert (contents(second), local_forge.count()) == (contents(trial), 0)


def test_a_second_import_adds_only_what_is_new(bring, local_forge):
    table = "text,kind,id\nrestarted,episodic,\nrestarted,episodic,\nport is 7001,,\nold words,,x\n"
    assert bring("facts.csv", table).counts("added") == (4,)
    before = contents(local_forge)
    assert bring("facts.csv", table).counts("added", "unchanged", "embedded") == (0, 4, 0)
    assert contents(local_forge) == before

    edited = table.replace("old", "new").replace("id\n", "id\nfirst,episodic,\n")
    assert bring("facts.csv", edited).counts("added", "updated") == (1, 1)
    assert local_forge.get("x").text == "new words"


def test_a_fact_takes_the_arguments_of_remember(bring, local_forge):
    facts = [
        {
            "id": 1,
            "text": "Release",
            "kind": "procedural",
            "steps": ["tag"],
            "links": [["2", "needs"]],
            "n": 3,
        },
        {"id": 2, "text": "Tests pass", "created_at": "2026-01-02T03:00:00+01:00", "ttl": 60},
        {"text": "Orphan", "links": [["nobody", "needs"]]},
    ]
    assert "left out" in bring("facts.json", json.dumps(facts, indent=2)).json["notes"][0]
    first, second = local_forge.get("1"), local_forge.get("2")
    assert (first.steps, first.metadata, contents(local_forge)[1]) == (
        ["tag"],
        {"n": 3},
        [("1", "2", "needs")],
    )
    assert (second.created_at, bool(second.expires_at)) == (datetime(2026, 1, 2, 2, tzinfo=UTC), True)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("f.csv", "text,created_at\nok,2026-01-02\nx,01/02/2026\n", "line 3: `created_at` is '01/02/2026'"),
        ("f.csv", "text\nok\none, two\n", "line 3: the cell 'two' has no heading"),
        ("f.csv", 'text\nok\n"never closed\nmore\n', "line 3: a quoted cell"),
        ("f.csv", "text,team\nok,red\n,blue\n", "line 3: It has no `text`"),
        ("f.csv", "text,Text\na,b\n", "two columns"),
        ("f.csv", "a,b\n1,2\n", "no header row"),
        ("f.csv", "text\ncafé\n".encode("cp1252"), "not UTF-8"),
        ("f.csv", "text\n", "nothing to import"),
        ("f.jsonl", '{"text": "ok"}\n{"text": "x", "kind": "failure"}\n', "line 2: The kind must be"),
        ("f.jsonl", '{"text": "ok"}\n{"text": "a\\u0000"}\n', "line 2: The text holds a NUL"),
        ("f.csv", "text,memory\nok,8 GB\n,16 GB\n", "line 3: It has no `text`, only memory"),
        ("f.csv", "id,text\n1,a\n1,a\n1,b\n", "line 4: line 2 has another fact with the id '1'"),
        ("f.csv", "text,createdAt\na,2701011200123\n", "`created_at` is '2701011200123'"),
        ("f.csv", "text,created_at\na,31/01/2026\nb,01/31/2026\nc,01/02/2026\n", "2026-02-01 or 2026-01-02"),
        ("f.jsonl", '{"statement": "a"}', "only statement. --text-column"),
        ("f.jsonl", '{"text": "a", "n": NaN}', "line 1: The metadata is not JSON"),
        ("f.xlsx", b"PK", "spreadsheet"),
    ],
)
def test_a_bad_file_is_told_why_and_stores_nothing(bring, local_forge, name, content, cause):
    result = bring(name, content)
    assert (result.code, cause in result.err, local_forge.count()) == (1, True, 0), result.err


@pytest.mark.parametrize("version", [2, 7, 8, 9, 10, 13, 19])
def test_better_memory_of_every_version(bring, local_forge, tmp_path, version):
    file = better_memory_file(tmp_path / "better #1.db", version)
    untouched = file.read_bytes()

    assert bring(file).counts("namespaces") == (["blog", "shop"],)

    shop, blog = local_forge.scope("shop"), local_forge.scope("blog")
    lesson = shop.get("r1")
    assert (lesson.text, lesson.steps) == (
        "Do not force-push\nWhen a push is rejected",
        ["Fetch first", "Rebase"],
    )
    assert (lesson.confidence, lesson.created_at) == (0.8, datetime(2026, 4, 20, 8, 30, tzinfo=UTC))
    since = {"useful_count": (9, 5), "times_misled": (9, 2), "times_overlooked": (10, 1)}
    since |= {"times_ignored": (13, 7), "triggers": (19, ["Bash"])}
    since |= {"polarity": (2, "dont"), "status": (2, "confirmed")}
    for name, (first, value) in since.items():
        assert lesson.metadata.get(name) == (value if version >= first else None)
    assert contents(shop)[1] == [("r0", "r1", "superseded_by"), ("r1", "o1", "learned_from")]
    assert (blog.get("r1"), blog.get("r2").metadata["polarity"]) == (None, "do")
    assert bool(shop.get("s1")) == bool(blog.get("s1")) == (version >= 8)
    assert bring(file).counts("added", "kept") == (0, 0)
    assert file.read_bytes() == untouched


def test_better_memory_in_one_namespace_goes_on_from_its_ratings(bring, local_forge, tmp_path):
    bring(better_memory_file(tmp_path / "better.db"), None, "--namespace", "default")
    assert local_forge.count() == 5
    assert local_forge.reinforce("r1", False) == (6 + 1) / (6 + 3 + 2)


def test_the_agent_memories_table(server_url, bring, local_forge):
    assert "no table agent_memories" in bring(server_url).err
    for statement in (
        """CREATE TABLE IF NOT EXISTS agent_memories (
            id UUID PRIMARY KEY DEFAULT gen_random_uuid(), agent_id TEXT, memory_type TEXT, summary TEXT,
            task_context JSONB, confidence DECIMAL DEFAULT 0.5, created_at TIMESTAMPTZ DEFAULT now(),
            last_accessed_at TIMESTAMPTZ DEFAULT now(), decision TEXT, outcome TEXT, reasoning TEXT)""",
        """INSERT INTO agent_memories (agent_id, memory_type, task_context, summary, confidence, decision)
            VALUES ('ops', 'failure', '{"task": "deploy"}', 'It timed out', 0.96, 'async_job')""",
        """INSERT INTO agent_memories (agent_id, memory_type, task_context, summary)
            SELECT 'bulk', 'preference', '{}', 'likes ' || n::TEXT FROM generate_series(1, 600) AS n""",
    ):
        with closing(Database(server_url)) as database:
            if statement.startswith("CREATE"):
                database.alter(statement)
            else:
                database.transact(methodcaller("exec_driver_sql", statement))

    assert bring(server_url).counts("added", "namespaces") == (601, ["bulk", "ops"])

    (memory,) = local_forge.scope("ops").recent()
    assert (memory.text, memory.kind, memory.confidence) == ("It timed out", "episodic", 0.96)
    assert (memory.metadata["task_context"], memory.metadata["decision"]) == ({"task": "deploy"}, "async_job")
    assert bring(server_url).counts("added", "unchanged") == (0, 601)


def test_a_dump_of_the_agent_memories_table(bring, local_forge):
    bring(
        "dump.csv",
        "ID,Agent ID,memory_type,task_context,Summary,confidence,created_at,embedding\n"
        'u1,ops,Workflow,"{""task"": ""x""}",Tag then push,0.70,2026-03-01 10:00:00.5+00,"[0.1,0.2]"\n',
    )
    memory = local_forge.scope("ops").get("u1")
    assert (memory.kind, memory.confidence, memory.created_at.microsecond) == ("procedural", 0.7, 500_000)
    assert memory.metadata == {"agent_id": "ops", "memory_type": "Workflow", "task_context": {"task": "x"}}
