//! Kernels with checks in them, and the programs that the driver builds from those.

use std::path::Path;
use std::sync::Arc;

use clamber_driver::NO_WARNINGS;
use clamber_instrument::{PROBE_BYTES, Plan};
use clamber_intercept::driver::{InfoQuery, Owned, programs};
use clamber_intercept::launch::run_once;
use clamber_intercept::objects::Memo;
use clamber_intercept::process;
use clamber_report::{Check, Settings};
use opencl_sys::*;
use parking_lot::Mutex;

use super::variant_cache::Entry;
use crate::check::objects::{Context, Device};
use crate::check::{explain, launcher};

/// Names a directory that gets each rewritten source and its build log.
const DUMP: &str = "CLAMBER_CHECK_DUMP";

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
    variants: Memo<clamber_instrument::Variant, Result<Arc<Variant>, String>>,
}

/// A rewritten kernel as the driver built it.
pub struct Variant {
    /// Locked from its first argument to its enqueuing.
    pub kernel: Mutex<Owned>,
    /// Intel's runtime makes no further kernel from a program that has been released.
    _program: Owned,
    /// What it needs beside its arguments.
    pub local_memory: u64,
    /// The largest group that the driver says it can have.
    pub max_group: u64,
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

    /// The kernel that a plan needs, built on first use.
    pub fn variant(
        &self,
        plan: &Plan,
        context: &Context,
        device: &Device,
    ) -> Result<Arc<Variant>, String> {
        self.variants.get(&plan.variant, || {
            let units = self.kernel.sources(plan);
            // Unoptimised, Intel's CPU runtime runs a shuffle as a barrier of the whole sub-group.
            let options = match self.kernel.has_partial_exchange() {
                true => "",
                false => device.vendor.checking_options(),
            };
            let entry = Entry::of(device, &units, options);
            // A dump is of what is built.
            let usable = entry.as_ref().filter(|_| std::env::var_os(DUMP).is_none());
            let (_program, kernel) = match usable.and_then(|it| it.load(context, &self.name)) {
                Some(loaded) => loaded,
                None => build(context, device, &units, options, &self.name)
                    .inspect(|(program, _)| entry.iter().for_each(|it| it.store(program)))
                    .map_err(|cause| format!("the driver cannot build it with checks: {cause}"))?,
            };
            process::run_exit_first();
            let group = InfoQuery::Group(kernel.handle(), device.handle);
            Ok(Arc::new(Variant {
                local_memory: group.value(CL_KERNEL_LOCAL_MEM_SIZE).unwrap_or(0),
                max_group: group.value(CL_KERNEL_WORK_GROUP_SIZE).unwrap_or(usize::MAX) as u64,
                kernel: Mutex::new(kernel),
                _program,
            }))
        })
    }
}

fn dump(kernel: &str, text: &str, options: &str, log: &str) {
    let Some(directory) = std::env::var_os(DUMP) else {
        return;
    };
    let key = clamber_cache::cache_key([text, options]);
    let path = Path::new(&directory).join(format!("{kernel}-{}", &key[..8]));
    // A dump that cannot be written must not cost the check.
    let _ = std::fs::create_dir_all(&directory);
    let _ = std::fs::write(path.with_extension("cl"), text);
    let _ = std::fs::write(
        path.with_extension("log"),
        format!("options: {options}\n{log}"),
    );
}

/// Builds one unit, or compiles and links several, and gives the program and one of its kernels.
pub fn build(
    context: &Context,
    device: &Device,
    units: &[(String, String)],
    options_end: &str,
    name: &str,
) -> Result<(Owned, Owned), String> {
    let (context, device) = (context.handle(), device.handle);
    let mut objects = Vec::new();
    for (text, options) in units {
        // PoCL counts warnings on the program's standard error.
        let text = format!("{NO_WARNINGS}\n{text}");
        let options = &format!("{options}{options_end}");
        // Written first as well, in case the compiler crashes.
        dump(name, &text, options, "");
        let program = programs::with_source(context, &text).map_err(|code| code.to_string())?;
        let built = match units.len() {
            1 => programs::build(&program, device, options),
            _ => programs::compile(&program, device, options),
        };
        let log = InfoQuery::Build(program.handle(), device).text(CL_PROGRAM_BUILD_LOG);
        dump(name, &text, options, &log);
        built.map_err(|code| explain::first_error(&log).unwrap_or_else(|| code.to_string()))?;
        objects.push(program);
    }
    let program = match objects.len() {
        1 => objects.remove(0),
        _ => programs::link(context, device, &objects).map_err(|code| code.to_string())?,
    };
    let kernel = programs::kernel(program.handle(), name).map_err(|code| code.to_string())?;
    Ok((program, kernel))
}

/// Does what [`clamber_instrument::Probe`] says.
pub fn probe(
    context: &Context,
    device: &Device,
    text: &str,
    options: &str,
) -> Result<Vec<u8>, String> {
    let (units, options) = (
        [(text.into(), options.into())],
        device.vendor.checking_options(),
    );
    let (_, kernel) = build(context, device, &units, options, "probe")?;
    let answer = (context.pool(device)).and_then(|pool| run_once(&pool, kernel, PROBE_BYTES));
    answer.map(|it| it.1).map_err(|code| code.to_string())
}
