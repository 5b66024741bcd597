"""A test file, cut into its test functions and the rest. Imports no parser."""

from msgspec import Struct


class CaseOutline(Struct, frozen=True, array_like=True):
    """Defining one of these functions does nothing but offer it to the runner."""

    # A digest of all else.
    rest: str
    # By name, a digest of the test functions of that name, in whichever class.
    digests: dict[str, str]
    # By the same name, their indexes among the file's functions, and those of the ones inside.
    functions: dict[str, list[int]]
