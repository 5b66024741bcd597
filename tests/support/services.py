"""A small real server to use as a service: it keeps words, and tells them to whoever asks."""

import socket
from textwrap import dedent

# A client sends a line, and gets all that the server has been sent, its seeds first.
SERVER = """
import os, socket, sys
assert os.listdir(os.environ["TRUEGREEN_SERVICE_DIR"]) == []
open(os.environ["TRUEGREEN_SERVICE_DIR"] + "/data", "w")
words = open("seeds.txt").read().split()
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
print("the store is up", flush=True)
while True:
    with server.accept()[0] as client:
        sent = client.makefile().readline().split()
        if sent == ["die"]:
            sys.exit("the store was told to die")
        words += sent
        client.sendall(" ".join(words).encode())
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def store_files(port):
    """The server is in no module, as PostgreSQL is in none. `ask.py` and `ask.js` talk to it."""
    python = f"""
        import socket, sys
        def ask(words=""):
            with socket.create_connection(("127.0.0.1", {port})) as store:
                store.sendall(words.encode() + b"\\n")
                return store.makefile().read()
        if __name__ == "__main__":
            print(ask(" ".join(sys.argv[1:])))
    """
    node = f"""
        module.exports = (words = "") => require("node:stream/consumers").text(
          require("node:net").connect({port}, "127.0.0.1", function () {{ this.write(words + "\\n"); }}));
    """
    return {"store": SERVER, "seeds.txt": "seed", "ask.py": dedent(python), "ask.js": dedent(node)}


def store_table(port):
    return f'[services.db]\nrun = "exec python3 -S store {port}"\nport = {port}\n'
