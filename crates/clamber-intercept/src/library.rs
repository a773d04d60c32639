//! The shared libraries of this process.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

fn name(address: *const c_void) -> Option<*const c_char> {
    let mut library = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` takes any address, and fills `library` if it succeeds.
    let name = unsafe {
        (libc::dladdr(address, library.as_mut_ptr()) != 0).then(|| library.assume_init().dli_fname)
    };
    name.filter(|name| !name.is_null())
}

/// The file of the library that holds `address`, as it was named when it was loaded.
pub fn holding(address: *const c_void) -> Option<PathBuf> {
    // SAFETY: the name is a C string that lasts as long as its library.
    let name = unsafe { CStr::from_ptr(name(address)?) };
    Some(OsStr::from_bytes(name.to_bytes()).into())
}

/// Whether the path of any loaded library has `part` in it.
pub fn is_loaded(part: &str) -> bool {
    unsafe extern "C" fn test(info: *mut libc::dl_phdr_info, _: usize, part: *mut c_void) -> c_int {
        // SAFETY: the linker passes a library whose name is a C string, and the pointer below.
        let (name, part) = unsafe { (CStr::from_ptr((*info).dlpi_name), *part.cast::<&str>()) };
        name.to_string_lossy().contains(part).into()
    }
    // SAFETY: `test` takes this pointer as what it is, and only during the call.
    unsafe { libc::dl_iterate_phdr(Some(test), (&raw const part).cast_mut().cast()) != 0 }
}

/// Keeps the library that holds `address` loaded for as long as the process lasts.
pub fn pin(address: *const c_void) {
    let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
    if let Some(name) = name(address) {
        // SAFETY: the name is a C string, and `RTLD_NOLOAD` runs no code of the library's.
        unsafe { libc::dlopen(name, flags) };
    }
}
