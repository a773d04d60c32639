"""Clamber's own exceptions. Bad arguments raise `TypeError` or `ValueError`."""


class Error(RuntimeError):
    """There is no usable device, or its driver failed."""

    __module__ = "clamber"


class BuildError(Error):
    """A source did not build.

    `index` is its place among the sources, and `log` is the compiler's explanation.
    """

    __module__ = "clamber"

    def __init__(self, index: int, log: str) -> None:
        super().__init__(index, log)
        self.index = index
        self.log = log

    def __str__(self) -> str:
        return f"cannot build source {self.index}:\n{self.log}"
