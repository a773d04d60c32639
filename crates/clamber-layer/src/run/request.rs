//! One build from source, from the cache or a worker to a binary program, or else through the
//! driver.

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::path::PathBuf;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use clamber_build::service::Event;
use clamber_build::{Job, Slot};
use clamber_driver::{DeviceKey, Vendor, compiler_settings};
use clamber_intercept::call::guard;
use clamber_intercept::driver::{self, Code, Device, Handle, InfoQuery, Key, call};
use opencl_sys::*;

use super::binary_program::BinaryProgram;
use super::objects::Outcome;
use super::{background, launcher, predictor, readback};
use crate::supply::{self, Part, Turn};

/// Options that ask for more than an executable.
const NATIVE_OPTIONS: [&str; 2] = ["-create-library", "-save-temps"];

/// One call of `clBuildProgram` that can be done elsewhere.
pub struct BuildRequest {
    pub devices: Vec<Device>,
    /// Drivers tell no options from empty ones.
    pub options: Option<CString>,
    /// Where the program was when it made the call.
    directory: PathBuf,
    /// Identical devices are compiled for once.
    kinds: Vec<DeviceKey>,
    /// For each device, its place in `kinds`.
    kind_of: Vec<usize>,
}

type Ending = (Outcome, Result<(), Code>);

impl BuildRequest {
    /// `None` if the build is one for the driver, which also names whatever is wrong with it.
    pub fn new(program: Handle, listed: &[Key], options: Option<&CStr>) -> Option<Self> {
        let all = InfoQuery::Program(program).devices();
        let known = |key: &Key| all.iter().find(|it| it.key() == *key).copied();
        let devices = match listed {
            [] => all.clone(),
            _ => listed.iter().map(known).collect::<Option<_>>()?,
        };
        let matched = all.iter().filter(|it| devices.contains(it)).count();
        let text = options.unwrap_or_default().to_string_lossy();
        if matched != devices.len() || NATIVE_OPTIONS.iter().any(|it| text.contains(it)) {
            return None;
        }
        // Once the program has changed them, a worker's driver need not agree with its own.
        compiler_settings()?;
        let (kinds, kind_of) = supply::kinds(&devices)?;
        Some(Self {
            kinds,
            kind_of,
            devices,
            options: options.map(CStr::to_owned),
            directory: std::env::current_dir().ok()?,
        })
    }

    pub fn position(&self, device: Handle) -> Option<usize> {
        self.devices.iter().position(|&it| it == device)
    }

    pub fn vendor(&self) -> Vendor {
        Vendor::of(&self.kinds[0].platform)
    }

    /// Whether nothing of an earlier build is left after this one.
    pub fn replaces(&self, earlier: &Self) -> bool {
        self.vendor().keeps_one_build()
            || earlier.devices.iter().all(|it| self.devices.contains(it))
    }

    /// Has the driver build a program, and waits for it.
    pub fn build(&self, program: Handle) -> Result<(), Code> {
        let (count, devices) = driver::counted(&self.devices);
        let options = self.options.as_deref().map_or(null(), CStr::as_ptr);
        // SAFETY: the handles are alive, and the options are null or a C string.
        unsafe {
            call!(clBuildProgram(
                program.raw(),
                count,
                devices,
                options,
                None,
                null_mut()
            ))
        }
    }

    pub fn carry_out(self: &Arc<Self>, program: Handle) -> Ending {
        let ending = guard(|| self.imitate(program)).flatten();
        ending.unwrap_or_else(|| {
            launcher::count(Event::Native);
            (
                Outcome::Native,
                background::with_driver(|| self.build(program)),
            )
        })
    }

    fn job(&self, program: Handle) -> Option<Job> {
        let source =
            background::with_driver(|| InfoQuery::Program(program).list(CL_PROGRAM_SOURCE));
        let length = source.iter().rposition(|&byte: &u8| byte != 0)? + 1;
        let source = &source[..length];
        let implied = self.vendor().implied_options().as_bytes();
        let options = self.options.as_deref().map_or(implied, CStr::to_bytes);
        // Drivers differ on where such a source ends.
        (!source.contains(&0)).then(|| Job {
            source: source.to_vec(),
            options: options.to_vec(),
            directory: self.directory.clone(),
            ..Job::default()
        })
    }

    /// `None` leaves the build to the driver. So does a source with errors: only the driver knows
    /// what each query answers after one, and the worker has shown that it does not crash.
    fn imitate(self: &Arc<Self>, program: Handle) -> Option<Ending> {
        let (pool, job) = (launcher::pool()?, self.job(program)?);
        let look_up = |kind| Part::look_up(kind, |cache| Slot::of_job(cache, kind, &job));
        let mut parts = Vec::from_iter(self.kinds.iter().map(look_up));
        if parts.iter().all(|part| part.compiled.is_some()) {
            if let Some(ending) = self.load(program, &parts, Event::Cached) {
                return Some(ending);
            }
            // The driver has rejected them.
            parts.iter_mut().for_each(|part| part.compiled = None);
        }
        if let Some(turn) = Turn::take(pool, self.vendor()) {
            return Some(background::with_driver(|| {
                self.build_and_keep(program, &parts, turn)
            }));
        }
        match supply::compile(pool, &mut parts, &job, predictor::guess()) {
            Ok(()) => self.load(program, &parts, Event::Compiled),
            Err(None) => None,
            Err(Some(fault)) => {
                launcher::count(Event::Lost);
                let log = format!("clamber run: {fault}\n");
                let failure = Err(Code(CL_BUILD_PROGRAM_FAILURE));
                Some((Outcome::Lost(self.clone(), log.into()), failure))
            }
        }
    }

    fn load(self: &Arc<Self>, program: Handle, parts: &[Part], event: Event) -> Option<Ending> {
        let compiled = self.kind_of.iter().map(|&part| parts[part].binary());
        let compiled = compiled.collect::<Option<Vec<_>>>()?;
        let loaded = background::with_driver(|| BinaryProgram::load(program, self, &compiled))?;
        for compiled in compiled {
            print(&compiled.printed);
        }
        launcher::count(event);
        Some((Outcome::Loaded(Arc::new(loaded)), Ok(())))
    }

    fn build_and_keep(&self, program: Handle, parts: &[Part], _turn: Turn) -> Ending {
        launcher::count(Event::Native);
        let result = self.build(program);
        if result.is_ok() {
            for (&device, &part) in self.devices.iter().zip(&self.kind_of) {
                guard(|| parts[part].keep(|| readback::compiled(program, device)));
            }
        }
        (Outcome::Native, result)
    }
}

/// Writes where the driver would have. It takes no lock, which a `fork` could leave held.
fn print(text: &[u8]) {
    // SAFETY: the descriptor is only written to, and is not closed.
    let mut stderr = ManuallyDrop::new(unsafe { File::from_raw_fd(libc::STDERR_FILENO) });
    let _ = stderr.write_all(text);
}
