import pytest
from pycarlo.core import Mutation, Query

from tests.support.monte_carlo import pycarlo_client


@pytest.fixture
def typed(server):
    """Make one typed pycarlo call. With no `select`, pycarlo chooses the fields."""
    client = pycarlo_client(server)

    def call(name, select=lambda call: None, /, client=client, **arguments):
        operation = Mutation() if name.startswith(("create", "bulk", "delete")) else Query()
        select(getattr(operation, name)(**arguments))
        return getattr(client(operation), name)

    return call
