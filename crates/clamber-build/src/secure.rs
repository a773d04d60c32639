//! Secure-execution mode: the process has rights that whoever started it lacks, as a set-user-ID
//! program does, and so its environment comes from someone who is not trusted.
//!
//! Reading variables with care would not be enough, since the OpenCL loader and the drivers read
//! their own, and load the libraries that those name. So they are all removed before `main`, as the
//! dynamic linker removes `LD_PRELOAD`. Any that the program then sets are its own, and count.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use clamber_cache::trust::{self, is_secure_execution};
use clamber_driver::{NO_DISK_CACHES, POCL_CACHE, is_driver_variable};
use nix::unistd::{getegid, geteuid, getgid, getuid};

use crate::workers::allows_code;

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = clean_environment;

/// Whether `executable` may be in that mode if this process starts it. It would then be no worker,
/// and would run the program's `main` again.
pub(crate) fn would_be_secure(executable: &Path) -> bool {
    let sets_ids = |metadata: fs::Metadata| metadata.mode() & (libc::S_ISUID | libc::S_ISGID) != 0;
    is_secure_execution()
        || (getuid(), getgid()) != (geteuid(), getegid())
        || fs::metadata(executable).is_ok_and(sets_ids)
        || trust::has_attribute(executable, c"security.capability")
}

extern "C" fn clean_environment() {
    if !is_secure_execution() {
        return;
    }
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        let is_unsafe =
            text.starts_with("CLAMBER_") || text == "TMPDIR" || is_driver_variable(&text);
        if is_unsafe {
            // SAFETY: the program has no other thread yet.
            unsafe { env::remove_var(&name) };
        }
    }
    // Drivers keep machine code under `HOME`, which is not ours to remove.
    for (name, value) in NO_DISK_CACHES {
        // SAFETY: as above.
        unsafe { env::set_var(name, value) };
    }
    move_pocl_cache();
    // By then the program may have given up its rights, and with them that directory.
    clamber_driver::before_loading(move_pocl_cache);
}

/// PoCL cannot work without a directory. Given one that cannot exist, it offers no device.
fn move_pocl_cache() {
    let own = trust::in_temporary_directory(|parent| match allows_code(parent) {
        true => trust::own_directory(parent),
        false => Err(io::ErrorKind::Unsupported.into()),
    });
    let directory = own.unwrap_or(PathBuf::from("/dev/null")).join("pocl");
    // SAFETY: the first call comes before any other thread. The second replaces the variable's
    // pointer, and the C library neither moves the list nor frees the old text.
    unsafe { env::set_var(POCL_CACHE, directory) };
}
