"""How to start some well-known servers from this machine's own programs, in place of an image."""

import glob
import shlex
import shutil
from collections.abc import Callable

from msgspec import Struct

from truegreen.config.services import Service
from truegreen.setup.services.containers import Container, product_of

_POSTGRES = """\
for bin in /usr/lib/postgresql/*/bin; do PATH=$PATH:$bin; done
export PGDATA="$TRUEGREEN_SERVICE_DIR"
initdb --username="$PGUSER" --auth=trust --encoding=UTF8 --no-sync &&
exec postgres -F -k "" -c dynamic_shared_memory_type=mmap
"""


class Recipe(Struct, frozen=True):
    """One kind of server."""

    # Gives the service for a container of this kind, at a port.
    service: Callable[[Container, int], Service]
    usual_port: int
    # The program that it needs, and a glob for where else than on PATH that may be.
    program: str
    elsewhere: str
    # A regex for the names of the packages that talk to it.
    clients: str

    @property
    def is_installed(self) -> bool:
        """Whether this machine has the server."""
        return bool(shutil.which(self.program) or glob.glob(self.elsewhere))


def _postgres(container: Container, port: int) -> Service:
    user = container.variables.get("POSTGRES_USER") or "postgres"
    database = container.variables.get("POSTGRES_DB") or user
    setup = None
    if database != "postgres":
        setup = f"createdb -- {shlex.quote(database)}"
    return Service(
        run=_POSTGRES,
        port=port,
        ready="pg_isready --quiet",
        setup=setup,
        set_env={"PGHOST": "localhost", "PGPORT": str(port), "PGUSER": user},
    )


def _key_value_store(program: str) -> Recipe:
    def service(_container: Container, port: int) -> Service:
        options = f'--bind 127.0.0.1 -::1 --port {port} --dir "$TRUEGREEN_SERVICE_DIR" --save ""'
        return Service(run=f"exec {program} {options}", port=port)

    return Recipe(service, 6379, program, "", r"\w*redis|\w*valkey|bull(mq)?|rq|arq|celery")


_BY_PRODUCT = {
    "postgres": Recipe(
        _postgres,
        5432,
        "initdb",
        "/usr/lib/postgresql/*/bin/initdb",
        r"psycopg2?|asyncpg|pg8000|pg|postgres|prisma|slonik",
    ),
    "redis": _key_value_store("redis-server"),
    "valkey": _key_value_store("valkey-server"),
}


def recipe_for(container: Container) -> Recipe | None:
    """None if its image is of no server that has a recipe."""
    return _BY_PRODUCT.get(product_of(container.image))
