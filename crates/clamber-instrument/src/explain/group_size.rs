//! A launch whose groups are not of the size that the device headers were told.

use clamber_report::{Finding, Kind};

use super::Explainer;
use crate::layout;

impl Explainer<'_> {
    /// Only a warning, since the launch may never come to the call.
    pub fn wrong_group_size(&self) -> Option<Finding> {
        let (launch, (stated, call)) = (&self.plan.launch, self.model.stated_group.as_ref()?);
        let fault = (self.faults.iter()).find(|it| it.kind == layout::WRONG_GROUP_SIZE)?;
        let local = self.local_size(fault);
        let sizes = Vec::from_iter(local[..launch.dimensions].iter().map(u64::to_string));
        let finding = Finding::error(
            Kind::HostMismatch,
            format!(
                "`CLAMBER_GROUP_SIZE` is {stated}, but the launch's local size is {}",
                sizes.join(" x ")
            ),
            format!(
                "launch one-dimensional groups of {stated} and state that in \
                 `reqd_work_group_size`, or leave `CLAMBER_GROUP_SIZE` undefined"
            ),
        );
        let place = call.labelled("this gives wrong results in groups of any other size");
        Some(finding.warning_if(true).at(place))
    }
}
