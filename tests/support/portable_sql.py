"""The rules that keep server SQL valid on both CockroachDB and PostgreSQL.

The list is wide on purpose: it mixes forms that CockroachDB refuses, forms that nobody has
verified there, and forms that only CockroachDB accepts. The few forms that we keep for one server are allowed
only on a connection to that server.
"""

import re
from functools import lru_cache

from memoryforge_integrations.core.storage.db import grants, vector_index

FORBIDDEN = [
    r"websearch_to_tsquery|ts_rank_cd|setweight|tsquery_phrase|ts_headline|numnode|regconfig",
    r"\b(plainto|phraseto)_tsquery",
    r"halfvec|sparsevec|ivfflat|l2_normalize|<\+>|\bhnsw\.|ef_construction",
    r"pg_(try_)?advisory|pg_notify|^\s*(LISTEN|NOTIFY|LOCK|COPY|MERGE|VACUUM|DO)\b|SKIP\s+LOCKED",
    r"\b(SMALL|BIG)?SERIAL\b|nextval",
    r"CREATE\s+(SEQUENCE|DOMAIN|TRIGGER|FUNCTION|EXTENSION|TEMP|TEMPORARY|UNLOGGED)\b",
    r"jsonb_path_|jsonpath|@\?|\b(ctid|xmin|xmax)\b|\b(ts|tstz|int4|int8|num|date)range\b",
    r"\bEXCLUDE\b|DEFERRABLE|\bCYCLE\b",
    r"^\s*SET\b(?!\s+(LOCAL|TRANSACTION))|^\s*SET\b.*%\(|SELECT\s+\*|\bAS\s*\(\s*(INSERT|UPDATE|DELETE)\b",
    r"(?<!')\bSTRING\b|^\s*UPSERT\b|AS\s+OF\s+SYSTEM\s+TIME|unique_rowid|crdb_internal",
    r"cluster_logical_timestamp|CLUSTER\s+SETTING",
    r"JSONB\[\]|REPEATABLE\s+READ|\bNOWAIT\b|\bFOR\s+(UPDATE|SHARE)\b|\bOPERATOR\(|pg_extension|aclexplode",
]
MAX_VECTORS_PER_STATEMENT = 100
MAX_BYTES = 16 * 2**20
MAX_PARAMETERS = 65_535

# Each server's own forms, with the portable form that they are judged as.
_WIDENING = vector_index.PGVECTOR_WIDENING.replace(":width", "%(width)s")
_ONLY_POSTGRESQL = {
    re.escape(_WIDENING): "true",
    re.escape(" ".join(vector_index.PGVECTOR_QUERY.split())): "",
    re.escape(" ".join(grants.EXPOSED_QUERY.split())): "",
    r"^CREATE EXTENSION IF NOT EXISTS vector$|^CREATE INDEX IF NOT EXISTS .* USING hnsw .*": "",
    r"^BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY$": "",
    r"OPERATOR\([^()]+\.<=>\)": "<=>",
    r"CAST\((\w+\.embedding) AS [^()]*halfvec\(\d+\)\)": r"\1",
    r"AS [^()]*(halfvec\(\d+\)|\.VECTOR)\)": "AS VECTOR)",
}
_ONLY_COCKROACHDB = {r"^BEGIN AS OF SYSTEM TIME '[\d :.+-]+'$": ""}

_FORBIDDEN = re.compile("|".join(FORBIDDEN), re.IGNORECASE)
_DDL = re.compile(r"\s*(CREATE|ALTER|DROP)\b", re.IGNORECASE)
_APPROXIMATE = re.compile(r"WHERE (?P<where>(?:(?!WHERE).)*?) ORDER BY (?P<order>\S+ <=> .*?) LIMIT")
_PREFIX_ONLY = re.compile(r"\w+\.namespace = \S+")
_ONE_SORT_KEY = re.compile(r"\S+ <=> CAST\(\S+ AS VECTOR\)")
_TSQUERY = re.compile(r"to_tsquery\('\w+', (?:CAST\()?%\((\w+)\)s")
_WORDS = re.compile(r"\w+( [|&] \w+)*")
_WRITE = re.compile(r"(INSERT|UPDATE|DELETE)\b")
_FLOAT_COLUMN = re.compile(r"(risk|confidence)(_\d+)?")
_VECTOR_TEXT = re.compile(r"\[-?\d[\d.e,+-]*\]")


def violations(statement, parameters=(), in_transaction=False, cockroachdb=False):
    """What is not portable about one statement, given its rows of bound parameters."""
    flat, found = _read(statement, in_transaction, cockroachdb)
    return found + _parameter_violations(flat, parameters)


@lru_cache(maxsize=2000)  # The suite sends the same statements again and again.
def _read(statement, in_transaction, cockroachdb):
    """The statement on one line, and what is not portable about it whatever its parameters."""
    flat = " ".join(statement.split())
    for form, portable in (_ONLY_COCKROACHDB if cockroachdb else _ONLY_POSTGRESQL).items():
        flat = re.sub(form, portable, flat)
    found = [f"uses {match[0]!r}" for match in _FORBIDDEN.finditer(flat)]
    found += _transaction_violations(flat, in_transaction)
    if "unnest(" in flat and "AS VECTOR" in flat:
        found.append("sends vectors in an array")
    if _DDL.match(flat):
        found += _ddl_violations(flat, in_transaction)
    if re.search(r"<->|<#>", flat):
        found.append("uses a distance that the cosine index does not serve")
    for search in _APPROXIMATE.finditer(flat):
        if not _PREFIX_ONLY.fullmatch(search["where"]):
            found.append("filters the approximate search on more or less than the index's prefix")
        if not _ONE_SORT_KEY.fullmatch(search["order"]):
            found.append("sorts the approximate search on more than the distance")
    return flat, found


def _transaction_violations(statements, in_transaction):
    found = []
    for statement in statements.split("; "):
        if statement.startswith("BEGIN"):
            in_transaction = True
            if not re.search("READ (COMMITTED|ONLY)", statement):
                found.append("begins a SERIALIZABLE write, which readers would wait for")
        elif write := _WRITE.match(statement):
            if not in_transaction:
                found.append("writes outside a transaction, and so as SERIALIZABLE")
            if write[1] != "INSERT" and " WHERE " not in statement:
                found.append("has no WHERE, which sql_safe_updates refuses")
    return found


def _ddl_violations(statement, in_transaction):
    found = ["runs DDL in a transaction"] if in_transaction else []
    if not re.search(r"IF (NOT )?EXISTS", statement):
        found.append("is DDL that cannot be repeated")
    if statement.startswith("CREATE TABLE") and "PRIMARY KEY" not in statement:
        found.append("creates a table with no primary key")
    return found


def _parameter_violations(statement, rows):
    found = []
    vectors = [
        name
        for row in rows
        for name, given in row.items()
        if name.startswith(("embedding", "query"))
        for value in _listed(given)
        if isinstance(value, str) and _VECTOR_TEXT.fullmatch(value)
    ]
    if any(not re.search(rf"CAST\((%\({name}\)s|{name}) AS VECTOR\)", statement) for name in set(vectors)):
        found.append("binds a vector without a cast")
    if len(vectors) > MAX_VECTORS_PER_STATEMENT:
        found.append("writes too many vectors at once")
    if any(not _WORDS.fullmatch(row[name]) for name in _TSQUERY.findall(statement) for row in rows):
        found.append("binds a keyword query that is not plain words")
    for row in rows:
        values = [(name, each) for name, given in row.items() for each in _listed(given)]
        if any(type(value) is int and _FLOAT_COLUMN.fullmatch(name) for name, value in values):
            found.append("binds an integer to a float column")
        if len(row) > MAX_PARAMETERS:
            found.append("has too many parameters")
        if sum(len(value.encode(errors="replace")) for _, value in values if type(value) is str) > MAX_BYTES:
            found.append("is larger than CockroachDB's limit")
    return found


def _listed(given):
    return given if isinstance(given, list) else [given]
