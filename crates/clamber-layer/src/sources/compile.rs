//! Builds of the layer's own sources, by the driver in this process.

use std::path::Path;

use clamber_build::{Diagnostic, Job};
use clamber_driver::NO_WARNINGS;
use clamber_instrument::PROBE_BYTES;
use clamber_intercept::driver::{Handle, InfoQuery, Owned, programs};
use clamber_intercept::launch::{RecordPool, run_once};
use opencl_sys::CL_PROGRAM_BUILD_LOG;

use crate::device::Device;

pub const DUMP: &str = clamber_report::Settings::DUMP_VARIABLE;

/// A program, and one of its kernels.
pub type Built = (Owned, Owned);

/// The errors in a log that have a place.
pub fn errors(log: &str) -> impl Iterator<Item = Diagnostic<'_>> {
    let diagnostics = log.lines().filter_map(Diagnostic::parse);
    diagnostics.filter(|it| it.severity.ends_with("error"))
}

/// The first error in a log, without its place.
pub fn first_error(log: &str) -> Option<String> {
    let mut entries = log.lines().map(str::trim).filter(|it| !it.is_empty());
    let placed = errors(log).next().map(|error| error.message);
    let any = entries
        .clone()
        .find(|it| it.to_lowercase().contains("error"));
    placed.or(any).or(entries.next()).map(str::to_owned)
}

/// The job of building a source and its options, or of compiling and linking several.
pub fn job(units: Vec<(String, String)>, options_end: &str) -> Job {
    // PoCL counts warnings on the program's standard error.
    let mut units = (units.into_iter())
        .map(|(text, options)| (format!("{NO_WARNINGS}\n{text}"), options + options_end));
    let (source, options) = units.next().unwrap_or_default();
    Job {
        source: source.into(),
        options: options.into(),
        linked: units.collect(),
        ..Job::default()
    }
}

fn dump(kernel: &str, text: &str, options: &str, log: &str) {
    let Some(directory) = std::env::var_os(DUMP) else {
        return;
    };
    let key = clamber_cache::cache_key([text, options]);
    let path = Path::new(&directory).join(format!("{kernel}-{}", &key[..8]));
    // A dump that cannot be written must not cost the check. Under pytest, no command has made the
    // directory.
    let _ = std::fs::create_dir_all(&directory);
    let _ = std::fs::write(path.with_extension("cl"), text);
    let _ = std::fs::write(
        path.with_extension("log"),
        format!("options: {options}\n{log}"),
    );
}

/// Has the driver do a job in this process.
pub fn build_here(
    context: Handle,
    device: &Device,
    job: &Job,
    name: &str,
) -> Result<Built, String> {
    let device = device.handle;
    let mut objects = Vec::new();
    for unit in job.units() {
        let [text, options] = &unit.map(String::from_utf8_lossy);
        // Written first as well, in case the compiler crashes.
        dump(name, text, options, "");
        let program = programs::with_source(context, text).map_err(|code| code.to_string())?;
        let built = match job.linked.is_empty() {
            true => programs::build(&program, device, options),
            false => programs::compile(&program, device, options),
        };
        let log = InfoQuery::Build(program.handle(), device).text(CL_PROGRAM_BUILD_LOG);
        dump(name, text, options, &log);
        built.map_err(|code| first_error(&log).unwrap_or_else(|| code.to_string()))?;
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
    context: Handle,
    device: &Device,
    text: &str,
    options: &str,
) -> Result<Vec<u8>, String> {
    let units = vec![(text.into(), options.into())];
    let job = job(units, device.vendor.checking_options());
    let (_, kernel) = build_here(context, device, &job, "probe")?;
    let answer = RecordPool::new(context, device.handle, 0)
        .and_then(|pool| run_once(&pool, kernel, PROBE_BYTES));
    answer.map(|it| it.1).map_err(|code| code.to_string())
}
