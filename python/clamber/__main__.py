"""`python -m clamber`."""

from ._command import main

main()
