"""Which of a test's runs on a server, its legs, `make test` leaves to `make test-long`.

A leg is left only if the same case runs on another database. Every leg on a live cluster is kept.
The lists hold the beginnings of test ids, less `tests/`.
"""

SQLITE, POSTGRESQL, DIALECT = "sqlite", "postgresql", "cockroachdb-dialect"
_FIXTURES = ("url", "server_url", "shared_database")

# The CockroachDB dialect writes the same SQL as PostgreSQL's, which `sent_sql` checks for every statement.
# It differs in how it connects and how it binds values, and these tests are about that.
THROUGH_THE_DIALECT = (
    "core/storage/db/",
    "core/memories/test_browsing.py",
    "core/search/test_filters.py::test_every_database_agrees",
    "core/search/test_scores.py::test_every_database_gives",
    "core/test_namespaces.py::test_text_stays_text",
    "core/test_doctor.py",
)

# Rules that are worked out in Python, whose statements other tests send to PostgreSQL.
ON_SQLITE_ALONE = (
    "adapters/langchain/test_standard_suites.py::TestTool",
    "adapters/langgraph/test_graphs.py",
    "adapters/langgraph/test_modes.py::test_blocks_are_not_failures",
    "adapters/langgraph/test_recording.py::test_an_interrupt",
    "adapters/langgraph/test_recording.py::test_a_fix_is_learned",
    "cli/",
    "core/experience/test_holds.py::test_a_call_that_never_worked",
    "core/experience/test_holds.py::test_a_new_call_with_the_same_mistake",
    "core/experience/test_holds.py::test_in_a_closed_loop",
    "core/experience/test_holds.py::test_polling",
    "core/memories/test_kinds.py::test_a_procedure_that_fails_half",
    "core/search/test_links.py::test_a_link_alone",
    "core/search/test_links.py::test_why_reaches_a_ticket",
    "core/search/test_scores.py::test_an_unrelated_question",
    "core/search/test_text_features.py::test_only_a_common_name",
    "core/test_embedders.py::test_an_unusable_vector",
    "core/test_embedders.py::test_the_default_model",
    "core/versions/test_lessons.py::test_an_agent_taught",
    "core/versions/test_merging.py::test_shared_ratings",
    "demo/",
)


def leg_of(item):
    params = item.callspec.params if hasattr(item, "callspec") else {}
    return next((params[name] for name in _FIXTURES if name in params), None)


def left_for_later(items):
    on_a_database = [item for item in items if leg_of(item)]
    runs = {(_case_of(item), leg_of(item)) for item in on_a_database}
    for item in on_a_database:
        name, case, leg = item.nodeid.removeprefix("tests/"), _case_of(item), leg_of(item)
        marked = any(leg in mark.args for mark in item.iter_markers("long_on"))
        same_sql = leg == DIALECT and (case, POSTGRESQL) in runs and not name.startswith(THROUGH_THE_DIALECT)
        pure = leg == POSTGRESQL and (case, SQLITE) in runs and name.startswith(ON_SQLITE_ALONE)
        if marked or same_sql or pure:
            yield item


def _case_of(item):
    others = {name: value for name, value in item.callspec.params.items() if name not in _FIXTURES}
    return item.parent.nodeid, item.originalname, *map(id, others.values())
