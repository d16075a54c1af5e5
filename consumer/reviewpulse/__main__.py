"""`python -m reviewpulse`."""

from reviewpulse.cli import main

main()
