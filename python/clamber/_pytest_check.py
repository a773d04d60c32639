"""`pytest --clamber-check`: gives each finding to the test that caused it."""

from __future__ import annotations

from collections.abc import Generator
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from . import _forks, _native
from ._checker import Checker

_LAYER_NOT_LOADED = (
    "OpenCL was used, but its loader did not load the checker, so nothing was checked; "
    "`clamber check -- pytest` says why"
)
_GAPS = (
    "a gap fails the run; accept it with --clamber-allow-unchecked, or with "
    "`unchecked kernel=PATTERN` in a suppression file"
)


class CheckedTests:
    def __init__(self, suppression_files: list[str], allow_unchecked: bool) -> None:
        suppressions = [(it, Path(it).read_bytes()) for it in suppression_files]
        self.new_findings = partial(_native.Findings, suppressions, allow_unchecked)
        self.all = self.new_findings()
        self.checker = Checker()
        # The current test's, or between tests those that no test is to blame for.
        self.current = self.between = self.new_findings()
        self.unblamed: list[str] = []
        # An xdist controller hears all that its workers do, and learns from them at
        # the end which errors their tests have answered for.
        self.blamed: set[str] = set()

    def _new_errors(self, is_last: bool = False) -> list[str]:
        messages = self.checker.take(is_last)
        self.all.add(messages)
        return self.current.add(messages)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self) -> Generator[None, object, object]:
        self.unblamed += self._new_errors()
        self.current = self.new_findings()
        try:
            return (yield)
        finally:
            self.current = self.between

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        # What a fixture's kernels did is left for the test's own verdict.
        if call.when == "setup" and report.passed:
            return report
        errors = self._new_errors()
        self.blamed.update(errors)
        if call.when == "call" and not self.all.is_attached and _forks.has_driver():
            errors.append(_LAYER_NOT_LOADED)
        if errors and report.failed:
            report.sections.append(("clamber check", "\n".join(errors)))
        elif errors:
            failure = pytest.CallInfo.from_call(
                lambda: pytest.fail("\n".join(errors), pytrace=False), call.when
            )
            # With this, `xfail` treats a finding as it does any other failure.
            call.excinfo = failure.excinfo
            assert call.excinfo is not None
            report.outcome = "failed"
            report.longrepr = call.excinfo.getrepr(style="value")
        return report

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        blamed, unblamed = getattr(node, "workeroutput", {}).get("clamber", ([], []))
        self.blamed.update(blamed)
        self.unblamed += [text for text in unblamed if text not in self.unblamed]

    # Last, so that xdist's workers have ended.
    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        errors = self._new_errors(is_last=True)
        if session.config.pluginmanager.has_plugin("dsession"):
            known = self.blamed.union(self.unblamed)
            errors = [text for text in errors if text not in known]
        self.unblamed += errors
        output = getattr(session.config, "workeroutput", None)
        if output is not None:
            output["clamber"] = list(self.blamed), self.unblamed
        elif session.exitstatus != pytest.ExitCode.OK:
            self.all.fail(f"pytest exited with status {int(session.exitstatus)}")
        elif self.unblamed:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        elif self.all.gap_status:
            session.exitstatus = self.all.gap_status

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section("clamber check")
        if self.unblamed:
            terminalreporter.line("Outside any test:", red=True)
        for text in [*self.unblamed, *self.all.warnings(), self.all.summary()]:
            terminalreporter.line(text)
        if self.all.gap_status:
            terminalreporter.line(_GAPS, red=True)
