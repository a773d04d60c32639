"""The options that Clamber adds to pytest. Every run of pytest imports this."""

from __future__ import annotations

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("clamber", "checking OpenCL kernels")
    group.addoption(
        "--clamber-check",
        action="store_true",
        help="fail each test whose OpenCL kernels or calls have an error finding",
    )
    group.addoption(
        "--clamber-suppressions",
        action="append",
        default=[],
        metavar="FILE",
        help="leave out the findings and gaps that FILE lists; may be repeated",
    )
    group.addoption(
        "--clamber-allow-unchecked",
        action="store_true",
        help="do not exit 67 if something went unchecked",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Attaches before any conftest.py can open a device."""
    options = early_config.known_args_namespace
    if not options.clamber_check:
        return
    from ._errors import Error
    from ._pytest_check import CheckedTests

    try:
        plugin = CheckedTests(
            options.clamber_suppressions, options.clamber_allow_unchecked
        )
    except (Error, OSError, ValueError) as error:
        raise pytest.UsageError(f"--clamber-check: {error}") from None
    early_config.add_cleanup(plugin.checker.close)
    early_config.pluginmanager.register(plugin, "clamber-check")
