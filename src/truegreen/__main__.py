"""`python -m truegreen`, which is how the installed hooks start it."""

from truegreen.cli import main

main()
