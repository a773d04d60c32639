//! The checker's messages, gathered for a test or for a whole run of tests.

use clamber_report::{Collector, Message, Report, Severity, Style, Suppressions, counted};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::error::{Failure, Result};

#[pyclass(module = "clamber._native")]
pub struct Findings(Collector);

#[pymethods]
impl Findings {
    /// Takes the name and the contents of each suppression file, and whether to accept all gaps.
    #[new]
    fn new(suppressions: Vec<(String, PyBackedBytes)>, allow_unchecked: bool) -> Result<Self> {
        let mut all = Suppressions::default();
        if allow_unchecked {
            all.accept_all_gaps();
        }
        for (name, contents) in &suppressions {
            all.read(name, contents).map_err(Failure::value)?;
        }
        Ok(Self(Collector::new(all)))
    }

    #[getter]
    fn is_attached(&self) -> bool {
        self.0.attached()
    }

    /// The exit status that the gaps call for.
    #[getter]
    fn gap_status(&self) -> u8 {
        match self.0.report().has_open_gaps() {
            true => Report::GAP_STATUS,
            false => 0,
        }
    }

    /// Records how the tests failed.
    fn fail(&mut self, failure: &str) {
        self.0.fail(failure);
    }

    /// Takes in messages as JSON, and returns the text of each error that is new.
    fn add(&mut self, messages: Vec<String>) -> Vec<String> {
        let mut errors = Vec::new();
        for json in messages {
            let new = self.0.add(Message::decode(json.as_bytes()));
            let severe = new.iter().filter(|it| it.severity == Severity::Error);
            errors.extend(severe.map(|it| it.to_text(Style::Plain)));
        }
        errors
    }

    fn warnings(&self) -> Vec<String> {
        let findings = self.0.report().findings;
        let warnings = findings.iter().filter(|it| it.severity != Severity::Error);
        warnings.map(|it| it.to_text(Style::Plain)).collect()
    }

    fn summary(&self) -> String {
        let report = self.0.report();
        let launches = counted(report.launches_checked, "launch", "launches");
        report.summary(&launches, Style::Plain).trim_end().into()
    }
}
