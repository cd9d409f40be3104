"""The rules that keep server SQL valid on both CockroachDB and PostgreSQL.

The list is wide on purpose: it mixes forms that CockroachDB refuses, forms that nobody has
verified there, and forms that only CockroachDB accepts.
"""

import re
from functools import lru_cache

from memoryforge_integrations.core.storage.db import vector_index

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
]
MAX_VECTORS_PER_STATEMENT = 100

_FORBIDDEN = re.compile("|".join(FORBIDDEN), re.IGNORECASE)
_DDL = re.compile(r"\s*(CREATE|ALTER|DROP)\b", re.IGNORECASE)
_APPROXIMATE = re.compile(r"WHERE (?P<where>(?:(?!WHERE).)*?) ORDER BY (?P<order>\S+ <=> .*?) LIMIT")
_PREFIX_ONLY = re.compile(r"\w+\.namespace = \S+")
_ONE_SORT_KEY = re.compile(r"\S+ <=> CAST\(\S+ AS VECTOR\)")
_TSQUERY = re.compile(r"to_tsquery\('\w+', (?:CAST\()?%\((\w+)\)s")
_WORDS = re.compile(r"\w+( [|&] \w+)*")
_WIDENING = vector_index.POSTGRESQL.widening.replace(":width", "%(width)s")
_VECTOR_TEXT = re.compile(r"\[-?\d[\d.e,+-]*\]")


def violations(statement, parameters=(), in_transaction=False):
    """What is not portable about one statement, given its rows of bound parameters."""
    if _is_from_vector_index(statement):
        return []
    flat, found = _read(statement, in_transaction)
    return found + _parameter_violations(flat, parameters)


@lru_cache(maxsize=2000)  # The suite sends the same statements again and again.
def _read(statement, in_transaction):
    """The statement on one line, and what is not portable about it whatever its parameters."""
    flat = " ".join(statement.split()).replace(_WIDENING, "true")
    found = [f"uses {match[0]!r}" for match in _FORBIDDEN.finditer(flat)]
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
        for value in (given if isinstance(given, list) else [given])
        if isinstance(value, str) and _VECTOR_TEXT.fullmatch(value)
    ]
    if any(not re.search(rf"CAST\((%\({name}\)s|{name}) AS VECTOR\)", statement) for name in set(vectors)):
        found.append("binds a vector without a cast")
    if len(vectors) > MAX_VECTORS_PER_STATEMENT:
        found.append("writes too many vectors at once")
    if any(not _WORDS.fullmatch(row[name]) for name in _TSQUERY.findall(statement) for row in rows):
        found.append("binds a keyword query that is not plain words")
    return found


def _is_from_vector_index(statement):
    index = vector_index.POSTGRESQL
    return statement in index.prerequisites or statement.startswith(f"SET LOCAL {index.search_width} = ")
