import os
import sqlite3
from contextlib import closing

import pytest

from tests.support.agents import ScriptedModel
from tests.support.real_tools import shop_service

os.environ["FASTMCP_CHECK_FOR_UPDATES"] = "off"


@pytest.fixture(scope="session")
def shop():
    with shop_service() as address:
        yield address


@pytest.fixture
def folder(tmp_path):
    """Where the tools work."""
    (path := tmp_path / "work").mkdir()
    (path / "menu.txt").write_text("tea\ncake\n")
    (path / "app.log").write_text("Error: disk full\nretrying\n")
    (path / "app.py").write_text("# Error: retry\n")
    return path


@pytest.fixture
def toolkits(folder):
    """The tools of LangChain's SQL and file toolkits."""
    from langchain_community.agent_toolkits import FileManagementToolkit, SQLDatabaseToolkit
    from langchain_community.utilities import SQLDatabase

    with closing(sqlite3.connect(folder / "shop.db")) as connection:
        connection.executescript("CREATE TABLE orders (id, item); INSERT INTO orders VALUES (1, 'tea');")
    database = SQLDatabase.from_uri(f"sqlite:///{folder / 'shop.db'}")
    sql = SQLDatabaseToolkit(db=database, llm=ScriptedModel(replies=[]))
    yield sql.get_tools() + FileManagementToolkit(root_dir=str(folder)).get_tools()
    database._engine.dispose()
