"""How a coverage run ends."""

from unittest.mock import Mock

import pytest

from truegreen.execute.rundir import CAPTURES
from truegreen.features.coverage import stage


def test_secrets_are_hidden_in_captures_even_if_measuring_is_interrupted(monkeypatch, tmp_path):
    (tmp_path / CAPTURES).mkdir()
    hide = Mock()
    monkeypatch.setattr(stage, "SECRETS", True)
    monkeypatch.setattr(stage, "hide_in_captures", hide)
    monkeypatch.setattr(stage, "report_on_run", Mock(side_effect=KeyboardInterrupt))
    context = Mock(request=Mock(shard=None))
    with pytest.raises(KeyboardInterrupt):
        stage.CoverageStage(context).conclude(Mock(diagnostics=[]), Mock(), Mock(path=tmp_path))
    hide.assert_called_once_with(tmp_path / CAPTURES, context.tree)
