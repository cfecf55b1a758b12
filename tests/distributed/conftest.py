import pytest
from distributed import Client

from encina.distributed.cluster import local_cluster


@pytest.fixture(scope="session")
def running_client():
    """Two worker processes on loopback, shared by these tests."""
    with local_cluster(2) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def client(running_client):
    with running_client.as_current():
        yield running_client
