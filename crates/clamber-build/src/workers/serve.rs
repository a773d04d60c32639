//! The life of a worker, from before `main` to its exit.

use std::error::Error;
use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::parent_id;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, hint, io, panic, ptr, thread};

use clamber_cache::trust::is_secure_execution;
use clamber_driver::{Context, DeviceId, DeviceKey};
use serde::{Deserialize, Serialize};

use super::scratch::DriverCache;
use crate::job::Driver;
use crate::{Compiled, Job, wire};

/// What `ps` shows.
pub const NAME: &CStr = c"clamber-worker";

/// Marks a process as a worker, and holds its parent's process id.
pub const PARENT: &str = "CLAMBER_WORKER_OF";

/// The first message to a worker. Jobs follow.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub device: DeviceKey,
    pub loader: Option<PathBuf>,
}

/// An error is a cause that lies outside the job.
pub type Reply<T> = Result<T, String>;

/// The C runtime calls this before `main`, so programs and test harnesses need no set-up.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = serve_if_worker;

/// Whether running this process's executable again would reach [`BEFORE_MAIN`].
pub fn is_in_executable() -> bool {
    let base = |address: *const c_void| {
        let mut object = MaybeUninit::<libc::Dl_info>::zeroed();
        // SAFETY: `dladdr` takes any address, and all zeros is a valid `Dl_info`.
        unsafe {
            libc::dladdr(address, object.as_mut_ptr());
            object.assume_init().dli_fbase
        }
    };
    // SAFETY: this has no preconditions.
    let executable = unsafe { libc::getauxval(libc::AT_PHDR) };
    base(hint::black_box(&raw const BEFORE_MAIN).cast()) == base(executable as _)
}

extern "C" fn serve_if_worker() {
    // A worker loads the library that it is told to. The variable may not have been removed yet.
    if is_secure_execution() {
        return;
    }
    let Ok(Ok(parent)) = env::var(PARENT).map(|number| number.parse::<u32>()) else {
        return;
    };
    let _ = panic::catch_unwind(|| {
        reset_inherited_state();
        // A worker exits when its parent's process id changes. Waiting for the socket to close is
        // not enough: a build may hang, and a fork of the parent keeps the socket open.
        // `PR_SET_PDEATHSIG` would fire when the parent's thread ends.
        thread::spawn(move || {
            while parent_id() == parent {
                thread::sleep(Duration::from_millis(50));
            }
            exit()
        });
        serve()
    });
    exit()
}

/// Leaves nothing behind, and runs none of the exit handlers of the program or the driver.
fn exit() -> ! {
    DriverCache::of_this_worker().remove();
    // SAFETY: the group is this worker and any linker that it started. Neither call returns here.
    unsafe {
        libc::killpg(libc::getpid(), libc::SIGKILL);
        libc::_exit(1)
    }
}

fn reset_inherited_state() {
    let no_core = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    let mut none = MaybeUninit::uninit();
    // SAFETY: each pointer is to a live value of the right type, and no handler is installed.
    unsafe {
        libc::sigemptyset(none.as_mut_ptr());
        libc::sigprocmask(libc::SIG_SETMASK, none.as_ptr(), ptr::null_mut());
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        libc::setrlimit(libc::RLIMIT_CORE, &no_core);
        libc::prctl(libc::PR_SET_NAME, NAME.as_ptr());
    }
}

fn serve() -> io::Result<()> {
    let socket = &mut UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (context, device) = match open(wire::receive(socket)?) {
        Ok(opened) => opened,
        Err(cause) => return wire::send(socket, &Reply::<()>::Err(cause.to_string())),
    };
    wire::send(socket, &Reply::Ok(()))?;
    let driver = Driver {
        context: &context,
        device,
    };
    let files = DriverCache::of_this_worker();
    loop {
        let compiled = compile(driver, &wire::receive(socket)?, &files);
        files.clear();
        wire::send(socket, &compiled.map_err(|cause| cause.to_string()))?;
    }
}

fn open(setup: Setup) -> Result<(Context, DeviceId), Box<dyn Error>> {
    if let Some(loader) = setup.loader {
        clamber_driver::use_loader(loader);
    }
    let mut devices = clamber_driver::devices()?.iter();
    let found = devices.find(|(_, info)| DeviceKey::of(info).identity() == setup.device.identity());
    let &(device, _) = found.ok_or(format!("a new process cannot see {}", setup.device.name))?;
    Ok((Context::new(device)?, device))
}

fn compile(driver: Driver, job: &Job, files: &DriverCache) -> Result<Compiled, Box<dyn Error>> {
    if !job.directory.as_os_str().is_empty() {
        env::set_current_dir(&job.directory)?;
    }
    let (program, mut compiled) = driver.run(job)?;
    if compiled.status == 0 {
        compiled.binary = program.binary(driver.device)?;
        if let Some(machine_code) = files.machine_code(&compiled.binary) {
            let ptx = std::mem::replace(&mut compiled.binary, machine_code);
            compiled.reported_binary = (!job.wants_signatures).then_some(ptx);
        }
    }
    Ok(compiled)
}
