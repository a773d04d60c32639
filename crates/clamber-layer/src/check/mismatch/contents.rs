//! What type a buffer holds as time goes on.
//!
//! Programs reuse a buffer for one type after another, so a host type is held against only the
//! kernels that read what the host wrote, and the kernel that wrote what the host reads.

use clamber_instrument::Parameter;
use clamber_report::Finding;

use super::compare;
use super::host::{HostType, Origin};

/// The types that one buffer has been given.
#[derive(Clone, Debug, Default)]
pub struct Contents {
    /// What the host put there, or the type of the `Array` that owns it.
    host: Option<HostType>,
    /// The kernel that wrote it since, and as which parameter.
    writer: Option<(String, Parameter)>,
    /// Whether arrays of different types share it, so that no one type is right.
    is_punned: bool,
}

impl Contents {
    /// Takes in the hook's latest description. Reading back a kernel's output can show a fault.
    pub fn describe(&mut self, host: HostType) -> Option<Finding> {
        let differs = (self.host.as_ref()).is_some_and(|known| known.dtype != host.dtype);
        match host.origin {
            Origin::Allocation => {
                *self = Self::default();
                self.host = Some(host).filter(|host| !host.dtype.is_raw());
            }
            Origin::View if differs && self.belongs_to_array() => self.is_punned = true,
            Origin::View => self.host = Some(host),
            Origin::Download if self.is_punned => {}
            Origin::Download => {
                let (kernel, parameter) = self.writer.take()?;
                return compare(&kernel, &parameter, &host);
            }
            Origin::Upload | Origin::Patch | Origin::Value => {
                self.writer = None;
                if self.belongs_to_array() && (!differs || host.dtype.is_raw()) {
                    return None;
                }
                let is_mixed = host.origin == Origin::Patch && (differs || self.host.is_none());
                self.host = (!is_mixed).then_some(host);
            }
        }
        None
    }

    /// Notes that a launch has the buffer as `parameter`, and compares their types.
    pub fn launch(&mut self, kernel: &str, parameter: &Parameter) -> Option<Finding> {
        if self.is_punned {
            return None;
        }
        let only_writes = parameter.written.is_some() && parameter.read.is_none();
        if only_writes && !self.belongs_to_array() {
            self.host = None;
        }
        let finding = (self.host.as_ref()).and_then(|host| compare(kernel, parameter, host));
        let is_repeat = |it: &(String, Parameter)| (&*it.0, &it.1) == (kernel, parameter);
        let is_known = || finding.is_none() && self.writer.as_ref().is_some_and(is_repeat);
        if parameter.written.is_some() && !is_known() {
            // Reading the result back would only repeat a finding.
            self.writer = (finding.is_none()).then(|| (kernel.to_owned(), parameter.clone()));
        }
        finding
    }

    fn belongs_to_array(&self) -> bool {
        let origin = self.host.as_ref().map(|host| host.origin);
        matches!(origin, Some(Origin::Allocation | Origin::View))
    }
}
