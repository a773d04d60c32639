//! Who can change one file or directory.

use std::fs::{self, DirBuilder, Metadata, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

use nix::unistd::geteuid;

use super::{accounts, refuse};

const STICKY: u32 = 0o1000;
const GROUP_WRITES: u32 = 0o020;
const OTHERS_WRITE: u32 = 0o002;

/// Succeeds if nobody but this user and root can change it.
pub fn check(path: &Path, metadata: &Metadata) -> io::Result<()> {
    if metadata.is_symlink() {
        return refuse(path, "is a symbolic link");
    }
    check_owner(path, metadata.uid())?;
    check_writers(path, metadata)
}

/// Succeeds if nobody but this user and root can redirect a path that passes through it.
pub fn check_ancestor(path: &Path, metadata: &Metadata) -> io::Result<()> {
    // In a user namespace, as under Apptainer, the host's root has no id of its own. Outside
    // shared directories, an owner without one is taken for root.
    let is_closed = |parent: &Path| {
        let metadata = fs::metadata(parent);
        metadata.and_then(|it| check_writers(parent, &it)).is_ok()
    };
    let is_hosts = || accounts::is_unmapped(metadata.uid()) && path.parent().is_none_or(is_closed);
    match check_owner(path, metadata.uid()) {
        Err(refusal) if !is_hosts() => return Err(refusal),
        _ => {}
    }
    if metadata.is_symlink() || metadata.mode() & STICKY != 0 {
        return Ok(());
    }
    check_writers(path, metadata)
}

pub fn check_owner(path: &Path, owner: u32) -> io::Result<()> {
    if owner == 0 || owner == geteuid().as_raw() {
        return Ok(());
    }
    refuse(path, format!("belongs to another user, with id {owner}"))
}

fn check_writers(path: &Path, metadata: &Metadata) -> io::Result<()> {
    if metadata.mode() & OTHERS_WRITE != 0 {
        return refuse(path, "can be written by any user");
    }
    if metadata.mode() & GROUP_WRITES == 0 {
        return Ok(());
    }
    // Under an access control list, the group's bits are the most that any named user may have.
    if has_attribute(path, c"system.posix_acl_access") {
        return refuse(path, "can be written through its access control list");
    }
    match metadata.gid() {
        group if accounts::is_private_group(group) => Ok(()),
        group => refuse(path, format!("can be written by the group with id {group}")),
    }
}

/// Whether a file has an extended attribute.
#[cfg(target_os = "linux")]
pub fn has_attribute(path: &Path, name: &std::ffi::CStr) -> bool {
    use nix::NixPath;
    // SAFETY: both strings end with a NUL, and with a size of 0 nothing is written.
    let size = path.with_nix_path(|path| unsafe {
        libc::getxattr(path.as_ptr(), name.as_ptr(), std::ptr::null_mut(), 0)
    });
    size.is_ok_and(|size| size >= 0)
}

#[cfg(not(target_os = "linux"))]
pub fn has_attribute(_: &Path, _: &std::ffi::CStr) -> bool {
    false
}

pub fn create_directory(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)
}

/// Follows no link, does not wait for a pipe's other end, and keeps a new file private.
pub fn restrict(options: &mut OpenOptions) -> &mut OpenOptions {
    let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
    options.custom_flags(flags).mode(0o600)
}

/// A name that differs between users.
pub fn own_name() -> String {
    format!("clamber-{}", geteuid())
}
