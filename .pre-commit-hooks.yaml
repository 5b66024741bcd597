# There is none for pre-push: pre-commit does not pass on git's list of refs. `truegreen hook install` works beside it.
- id: truegreen
  name: truegreen
  description: Checks the exact tree being committed, and runs only what the change can affect.
  language: python
  entry: python -P -m truegreen.cli.managed
  stages: [pre-commit, pre-merge-commit]
  always_run: true
  pass_filenames: false
  require_serial: true
  minimum_pre_commit_version: 3.2.0
