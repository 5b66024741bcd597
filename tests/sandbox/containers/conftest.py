from contextlib import closing

import pytest

from tests.support.machine import Machine


@pytest.fixture(scope="session")
def machine():
    with closing(Machine()) as made:
        yield made


@pytest.fixture(params=["podman", "docker"])
def guest(request, machine):
    """An unprivileged user's project, once for each engine. No container of it may be left."""
    project = machine.project(request.param, "busybox")
    yield project
    assert project.containers() == []


@pytest.fixture
def podman(machine):
    return machine.project("podman", "busybox")
