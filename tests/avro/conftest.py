import pytest

from tests.support.fake_schema_registry import FakeSchemaRegistry


@pytest.fixture
def registry():
    with FakeSchemaRegistry() as fake_registry:
        yield fake_registry
