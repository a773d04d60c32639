//! Reports each call that fails, once, with whatever its hook could say about why.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;

use clamber_intercept::call::guard;
use clamber_intercept::driver::Code;
use clamber_report::{Check, Finding, Message};
use opencl_sys::cl_int;

use crate::check::launch::Facts;
use crate::check::ordering::Timestamp;
use crate::check::{explain, launcher};
use crate::interpreter::python;

pub type Call<'a> = clamber_intercept::call::Call<'a, Verdict>;

#[derive(Default)]
pub struct Verdict {
    explanation: Cell<Option<Box<Finding>>>,
    reported: Cell<bool>,
    /// A code with which it would only repeat what has been reported.
    pub excused_code: Cell<Option<cl_int>>,
    /// The place in the order of the command that it enqueues.
    pub stamp: Cell<Option<Arc<Timestamp>>>,
    /// What its findings say of the launch that it makes.
    pub launch: OnceCell<Arc<Facts>>,
    /// Whether it gives the object that it makes to a callback.
    pub has_callback: Cell<bool>,
}

/// Runs around every hook of the checker.
pub fn watch(call: &Call, hook: &dyn Fn()) {
    if launcher::wants(Check::Host)
        && let Err(cause) = python::enter(call.name)
    {
        let reason = format!("NumPy's types are not checked: {cause}");
        launcher::send([Message::gap(reason)]);
    }
    if guard(hook).is_none() {
        let reason = "Clamber failed while it watched this call, which is a bug in Clamber";
        launcher::send([launcher::unchecked(call.name, reason)]);
    }
    let Err(code) = call.forward() else { return };
    let is_known = call.state.reported.get() || call.state.excused_code.get() == Some(code.0);
    if !is_known && launcher::wants(Check::Api) {
        let explanation = call.state.explanation.take().map(|finding| *finding);
        if let Some(mut finding) = explain::failure(call.name, code, explanation) {
            if let Some(launch) = call.state.launch.get().filter(|_| finding.kernel.is_none()) {
                finding = launch.describe(finding, &[]);
            }
            launcher::report_here(finding);
        }
    }
}

/// What the checker can say about a call.
pub trait Judge {
    /// Forwards the call. If it fails, `explain` may say why.
    fn forward_or(&self, explain: impl FnOnce(cl_int) -> Option<Finding>) -> Option<()>;

    /// Says that this call's failure would be an answer, and no fault.
    fn excuse(&self);

    /// Reports a fault in this call at once. If the call fails too, that is no second finding.
    fn report(&self, finding: Finding);

    /// Reports a fault that could crash the driver, and fails the call without forwarding it.
    fn refuse(&self, code: cl_int, finding: Finding);
}

impl Judge for Call<'_> {
    fn forward_or(&self, explain: impl FnOnce(cl_int) -> Option<Finding>) -> Option<()> {
        let result = self.forward();
        if let Err(Code(code)) = result {
            self.state.explanation.set(explain(code).map(Box::new));
        }
        result.ok()
    }

    fn excuse(&self) {
        self.state.reported.set(true);
    }

    fn report(&self, finding: Finding) {
        self.excuse();
        launcher::report_here(finding);
    }

    fn refuse(&self, code: cl_int, finding: Finding) {
        self.answer(Err(Code(code)));
        self.report(finding.note(match self.name {
            "clSVMAlloc" | "clSVMFree" => "the driver was not called".to_owned(),
            name => format!("{name} returned {} without calling the driver", Code(code)),
        }));
    }
}
