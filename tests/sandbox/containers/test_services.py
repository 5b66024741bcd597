"""Services in the gate's container, and from an image of their own."""

import pytest

from tests.support.project import wait_until

pytestmark = pytest.mark.root

# As those of databases do, its entry point writes as root, and then goes on as another user.
IMAGE = """
FROM localhost/busybox
RUN mkdir -p /etc && echo 'web:x:77:77::/:/bin/sh' > /etc/passwd && echo {version} > /version
WORKDIR /srv
ENTRYPOINT ["/bin/sh", "-c", "echo $WORD $(cat /version) >> index.html && chown 77 . && exec su web -c \\"$*\\"", "-"]
CMD ["httpd", "-f", "-p", "8000"]
"""
CONFIG = """
[sandbox]
image = "localhost/busybox"
[services.web]
image = "localhost/web"
port = 8000
ready = "test -e /version && test -z $(ls $TRUEGREEN_SERVICE_DIR)"
set_env = { WORD = "hello" }
[services.own]
run = 'cp seeds.txt $TRUEGREEN_SERVICE_DIR/index.html && exec httpd -f -p 8080 -h $TRUEGREEN_SERVICE_DIR'
port = 8080
setup = "wget -qO- 127.0.0.1:8000"
[gates.a]
services = ["web", "own"]
run = "sh test.sh"
"""
TEST = 'test "$(wget -qO- 127.0.0.1:8000) $(wget -qO- 127.0.0.1:8080)" = "hello 1 seed"'


def build(guest, version):
    guest.write({"../box/Dockerfile": IMAGE.format(version=version)})
    options = ["--network=none", "--tag=localhost/web", str(guest.base / "box")]
    built = guest.run(guest.env["TRUEGREEN_ENGINE"], "build", *options, DOCKER_BUILDKIT="0")
    assert built.code == 0, built.text


def test_an_images_content_is_its_version_and_no_kill_leaves_its_container(guest):
    build(guest, 1)
    guest.configure(CONFIG).commit({"test.sh": TEST, "seeds.txt": "seed"}).check()
    assert guest.write({"test.sh": TEST}).plan().gate()["action"] == "reuse"
    build(guest, 2)
    guest.check(expect=1)

    check = guest.write({"test.sh": "sleep 654"}).start("check", doomed=True)
    wait_until(lambda: guest.machine.processes("sleep 654"))
    for process in guest.machine.processes("-m truegreen check"):
        process.kill()
    check.communicate()
    wait_until(lambda: not guest.containers())
