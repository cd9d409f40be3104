"""Each trial has a quick size for every change, and a long one for `make stress`."""

import pytest

from memoryforge_integrations.core.storage.db import database
from tests.conftest import empty_database, scratch_database
from tests.faults.inspecting import UniqueEmbeddings
from tests.faults.relay import Relay


def pytest_addoption(parser):
    parser.addoption("--stress", action="store_true", help="Run the fault trials at their long size.")


def pytest_terminal_summary(terminalreporter, config):
    if config.getoption("stress", False):
        terminalreporter.section("measured")
        for report in terminalreporter.stats.get("passed", []):
            if report.user_properties:
                figures = ", ".join(f"{name} {value}" for name, value in report.user_properties)
                terminalreporter.line(f"{report.head_line}: {figures}")


@pytest.fixture
def size(request):
    return lambda quick, long: long if request.config.getoption("stress", False) else quick


@pytest.fixture
def measured(request):
    return lambda **figures: request.node.user_properties.extend(figures.items())


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    with empty_database(request, tmp_path) as location:
        yield location


@pytest.fixture
def postgres_url(postgres):
    with scratch_database(postgres.url) as location:
        yield location


@pytest.fixture
def embeddings():
    return UniqueEmbeddings()


@pytest.fixture
def relay(postgres_url):
    with Relay(postgres_url) as running:
        yield running


@pytest.fixture
def no_backoff(monkeypatch):
    monkeypatch.setattr(database, "_FIRST_DELAY_SECONDS", 0)
