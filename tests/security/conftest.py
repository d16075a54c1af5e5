import pytest

from tests.security.cluster import SecuredCluster
from tests.security.deployment import SecuredDeployment


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with SecuredCluster(tmp_path_factory.mktemp("secured")) as secured_cluster:
        yield secured_cluster


@pytest.fixture
def deployment(cluster, tmp_path):
    """Overrides the top-level fixture, which uses the plaintext broker."""
    return SecuredDeployment(cluster, tmp_path)
