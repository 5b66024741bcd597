from typing import get_args

from truegreen.config.gates import EngineName
from truegreen.sandbox.containers.client import all_clients
from truegreen.sandbox.engines import CONTAINER_ENGINES, HOST_ENGINES


def test_the_config_and_the_table_name_the_same_engines():
    assert set(get_args(EngineName)) == {"auto", *HOST_ENGINES, *CONTAINER_ENGINES}
    assert tuple(client.name for client in all_clients()) == CONTAINER_ENGINES
