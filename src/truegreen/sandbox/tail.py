"""Follows a file that a child is writing to."""

import os
from collections.abc import Iterator
from typing import BinaryIO


def read_new(file: BinaryIO, chunk_size: int) -> Iterator[bytes]:
    """What has been written since the last call. It ends even if the child keeps writing."""
    size = os.fstat(file.fileno()).st_size
    if size < file.tell():  # `> /dev/stderr` empties a file.
        file.seek(0)
    while file.tell() < size:
        chunk = file.read(chunk_size)
        if not chunk:
            return
        yield chunk
