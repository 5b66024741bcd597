"""What a file's path says about its purpose."""

import re

_NAMED_FOR_TESTS = re.compile(
    r"""(?x) (^|/) (tests?|specs?|e2e|fixtures|testdata|__(tests|mocks|fixtures|snapshots)__) /
        | (^|/) (conftest|tests?|test[_-][^/]*|[^/]*[._-](test|spec)(-d)?) \.\w+ $
        | \.snap $"""
)


def is_named_for_tests(path: str) -> bool:
    """Whether convention makes this a test, a fixture, a mock or a snapshot."""
    return _NAMED_FOR_TESTS.search(path) is not None
