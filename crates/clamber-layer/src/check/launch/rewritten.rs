//! Kernels with checks in them.

use std::sync::Arc;

use clamber_build::Job;
use clamber_driver::Vendor;
use clamber_instrument::Plan;
use clamber_intercept::objects::Memo;
use clamber_report::{Check, Settings};

use super::builds::Variant;
use crate::check::launcher;
use crate::sources::compile;

/// How much a kernel checks.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Level {
    Full,
    Bounds,
    None,
}

impl Level {
    /// Whether bounds alone are a part, and not all, of what the user wants of a kernel.
    pub fn can_step_down() -> bool {
        use Check::*;
        let of_memory = [Races, Uninitialized, UninitializedGlobal, Access];
        let others = [Barriers, Hangs, Commands];
        of_memory.into_iter().any(launcher::wants)
            || launcher::wants(Bounds) && others.into_iter().any(launcher::wants)
    }

    fn settings(self) -> Settings {
        let mut settings = launcher::settings().clone();
        match self {
            Self::Full => {}
            Self::Bounds => settings.checks = [Check::Bounds].into(),
            Self::None => settings.checks.clear(),
        }
        settings
    }
}

/// One kernel with checks in it.
pub struct Rewritten {
    pub name: Arc<str>,
    pub level: Level,
    pub kernel: Arc<clamber_instrument::Kernel>,
    pub variants: Memo<clamber_instrument::Variant, Result<Arc<Variant>, String>>,
}

impl Rewritten {
    pub fn new(
        program: &clamber_instrument::Program,
        name: Arc<str>,
        level: Level,
    ) -> Result<Self, String> {
        let kernel = program.kernel(&name, &level.settings());
        Ok(Self {
            kernel: Arc::new(kernel.map_err(|it| it.to_string())?),
            name,
            level,
            variants: Memo::default(),
        })
    }

    /// What the driver must build for a plan.
    pub fn job(&self, plan: &Plan, vendor: Vendor) -> Job {
        // Unoptimised, Intel's CPU runtime runs a shuffle as a barrier of the whole sub-group.
        let options = match self.kernel.has_partial_exchange() {
            true => "",
            false => vendor.checking_options(),
        };
        compile::job(self.kernel.sources(plan), options)
    }
}
