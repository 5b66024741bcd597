"""A test's child may be any Python, and each of them reads the probe's `sitecustomize.py`."""

import ast

from truegreen.runners.protocol import PROBES

AT_START = PROBES / "python-path" / "at-start" / "sitecustomize.py"


def test_the_first_file_of_the_probe_has_no_annotation_or_f_string():
    source = AT_START.read_text(encoding="ascii")
    for node in ast.walk(ast.parse(source)):
        assert not isinstance(node, ast.JoinedStr)
        assert getattr(node, "returns", None) is None
        assert getattr(node, "annotation", None) is None
