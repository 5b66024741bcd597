"""A container of its own for a service that has an image, in the network of the gate's."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from truegreen.config.caps import Caps
from truegreen.config.services import Service
from truegreen.sandbox.containers.child import ContainerLauncher
from truegreen.sandbox.containers.client import Client
from truegreen.sandbox.containers.container import Container, ContainerSpec, mount
from truegreen.sandbox.containers.image import LocalImage
from truegreen.sandbox.containers.steps import Steps
from truegreen.sandbox.protocol import ServiceSandbox

# What a service writes there may belong to another user, so it must end with the container.
_DATA = Path("/run/truegreen-service")
# An image's entry point often makes its folders as root, and then becomes another user.
_CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "NET_BIND_SERVICE", "SETGID", "SETUID")


@contextmanager
def service_container(
    client: Client, image: LocalImage, service: Service, gates: Container, spool: Path, steps: Steps
) -> Iterator[ServiceSandbox]:
    """It runs as the image's user, and sees nothing of the host but `spool`, for its output."""
    spool.chmod(0o755)
    options = (
        *client.joining_options(gates.name),
        f"--user={image.user or '0:0'}",
        "--read-only=false",
        *(f"--cap-add={name}" for name in _CAPABILITIES),
        f"--tmpfs={_DATA}:exec,mode=1777",
        mount(spool, writable=True),
    )
    spec = ContainerSpec(image.id, options, Caps(), joins=gates)
    with closing(Container(client, spec, steps, "service")) as container:
        container.wait_until_ready(steps.cancel)
        env = {"HOME": str(_DATA), **image.env}
        launcher = ContainerLauncher(container, env, Path("/"), spool)
        folder = image.folder or "/"
        launcher.output_of(["mkdir", "-p", folder])  # An engine makes it only to start there.
        yield ServiceSandbox(
            launcher=launcher,
            start_in=Path(folder),
            data=_DATA,
            command=(*image.entry_point, *(service.command or image.command)),
        )
