from truegreen.cli.commands import controls
from truegreen.model.plan import no_run
from truegreen.model.verdict import Diagnostic
from truegreen.state.secrets import Secrets


def test_the_run_that_is_printed_beside_toml_hides_secrets(monkeypatch, capsys):
    monkeypatch.setattr(controls, "SECRETS", Secrets(["hunter2-is-a-secret"]))
    controls._print(no_run([Diagnostic("exit-status", "it printed hunter2-is-a-secret")]), "human", toml=True)
    printed = capsys.readouterr()
    assert printed.out == "" and "it printed *** [exit-status]" in printed.err
