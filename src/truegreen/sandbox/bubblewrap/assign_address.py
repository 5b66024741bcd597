"""Gives a new network namespace an address that is not loopback.

Run as `python -I -S assign_address.py ADDRESS`, with CAP_NET_ADMIN in that namespace. It prints its
process id when that is done, and then keeps the namespace alive until standard input closes.
"""

import _socket
import fcntl
import os
import sys

SIOCSIFFLAGS = 0x8914
SIOCSIFADDR = 0x8916
SIOCSIFNETMASK = 0x891C
SIOCSIFMTU = 0x8922
SIOCBRADDBR = 0x89A0
IFF_UP = 1
# Too small for IPv6, whose address would arrive a second later and make Chromium drop its requests.
# No packet uses it.
MTU = 1000


def _configure(request: int, interface: bytes, value: bytes = b"") -> None:
    """Send the kernel a `struct ifreq`."""
    handle = _socket.socket()
    fcntl.ioctl(handle.fileno(), request, interface.ljust(16, b"\0") + value.ljust(24, b"\0"))


def _socket_address(address: str) -> bytes:
    family = _socket.AF_INET.to_bytes(2, sys.byteorder)
    port = b"\0\0"
    return family + port + _socket.inet_aton(address)


def _make_interface() -> bytes:
    """A bridge with no ports, which leads nowhere. With only `lo`, `navigator.onLine` is false."""
    bridge = b"lan0"
    try:
        _configure(SIOCBRADDBR, bridge)
        _configure(SIOCSIFMTU, bridge, MTU.to_bytes(4, sys.byteorder))
    except OSError:
        return b"lo:1"  # This kernel has no bridges.
    return bridge


def _main(address: str) -> None:
    interface = _make_interface()
    _configure(SIOCSIFADDR, interface, _socket_address(address))
    _configure(SIOCSIFNETMASK, interface, _socket_address("255.255.255.255"))
    _configure(SIOCSIFFLAGS, interface, IFF_UP.to_bytes(2, sys.byteorder))
    os.write(1, f"{os.getpid()}\n".encode())
    os.read(0, 1)


if __name__ == "__main__":
    _main(sys.argv[1])
