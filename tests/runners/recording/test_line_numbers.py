"""Which numbers in a test's data may stand for a line of a module."""

import pytest

from truegreen.runners.recording.lines import LineNumbers
from truegreen.runners.recording.texts import Texts
from truegreen.runners.recording.usage_builder import EVERY, UsageBuilder


@pytest.mark.parametrize(("data", "is_read"), [("routes.py:13", True), ("font-size:13px", False)])
def test_a_size_in_a_style_is_no_line_number(tmp_path, data, is_read):
    (tmp_path / "lines").write_text(f'["line", "{tmp_path}/routes.py", 13]\n')
    (tmp_path / "mail.html").write_text(data)
    usage = UsageBuilder(modules={"routes.py": EVERY}, read={"mail.html"})
    LineNumbers(tmp_path, tmp_path, Texts(tmp_path)).amend(usage, "test_mail.py")
    assert ("routes.py" in usage.read) == is_read
