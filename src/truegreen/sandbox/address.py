"""Gives a new network namespace an address that is not loopback, and keeps it until standard input closes.

Run as `python -I -S address.py ADDRESS`, with CAP_NET_ADMIN in that namespace. It prints its process id when done.
"""

import _socket
import fcntl
import os
import sys

SIOCSIFFLAGS, SIOCSIFADDR, SIOCSIFNETMASK, SIOCSIFMTU, SIOCBRADDBR = (
    0x8914,
    0x8916,
    0x891C,
    0x8922,
    0x89A0,
)
IFF_UP = 1
# Too small for IPv6, whose address would arrive a second later and make Chromium drop its requests. No packet uses it.
MTU = 1000


def main(address: str) -> None:
    handle = _socket.socket()

    def ask(request: int, name: bytes, value: bytes = b"") -> None:
        fcntl.ioctl(handle.fileno(), request, name.ljust(16, b"\0") + value.ljust(24, b"\0"))

    try:
        # A bridge with no ports leads nowhere. With no interface but `lo`, `navigator.onLine` is false.
        ask(SIOCBRADDBR, name := b"lan0")
        ask(SIOCSIFMTU, name, MTU.to_bytes(4, sys.byteorder))
    except OSError:
        name = b"lo:1"  # This kernel has no bridges.
    for request, value in ((SIOCSIFADDR, address), (SIOCSIFNETMASK, "255.255.255.255")):
        ask(
            request,
            name,
            _socket.AF_INET.to_bytes(2, sys.byteorder) + b"\0\0" + _socket.inet_aton(value),
        )
    ask(SIOCSIFFLAGS, name, IFF_UP.to_bytes(2, sys.byteorder))
    os.write(1, f"{os.getpid()}\n".encode())
    os.read(0, 1)


if __name__ == "__main__":
    main(sys.argv[1])
