"""What a check, and coverage, cost a Playwright suite, beside bare `playwright test` on the same Chromium.

`python -m benchmarks.browser_speed` has the three take turns on the example app, with one worker.
Run it on a quiet machine.
"""

import argparse
import json
import shutil
import socket
import tempfile

from benchmarks.timing import TRUEGREEN, compile_truegreen, medians, timed
from tests.support.project import Project
from tests.support.web import web_app
from truegreen.sandbox.chromium import OFFLINE

_CONFIG = (
    '[sandbox]\nhostname = "notes.test"\n[gates.e2e]\nrunner = "playwright"\n[coverage]\nsources = ["public/*.js"]'
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--specs", type=int, default=20, help="spec files, of one scenario each")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    compile_truegreen()
    with tempfile.TemporaryDirectory() as folder:
        project = web_app(Project(folder)).configure(_CONFIG)
        spec, config = ((project.root / name).read_text() for name in ("e2e/notes.spec.js", "playwright.config.js"))
        launch = json.dumps({"executablePath": shutil.which("chromium"), "args": OFFLINE})
        with socket.create_server(("127.0.0.1", 0)) as free:
            config = config.replace("4173", str(free.getsockname()[1]))
        config = config.replace("use: {", f"workers: 1, use: {{ launchOptions: {launch},")
        copies = {f"e2e/copy{number}.spec.js": spec for number in range(options.specs - 2)}
        project.commit({"playwright.config.js": config, **copies})
        commands = {
            "playwright test": ["node_modules/.bin/playwright", "test", f"--output={folder}/results"],
            "truegreen check --all": [TRUEGREEN, "check", "--all"],
            "truegreen coverage": [TRUEGREEN, "coverage", "--report-only"],
        }
        seconds = medians(
            {name: lambda argv=argv: timed(argv, project.root, project.env) for name, argv in commands.items()},
            options.rounds,
        )
    print("| Command | Seconds | Ratio |\n|---|---|---|")
    for name, taken in seconds.items():
        print(f"| `{name}` | {taken:.1f} | {taken / seconds['playwright test']:.2f} |")


if __name__ == "__main__":
    main()
