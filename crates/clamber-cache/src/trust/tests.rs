use std::fs::Permissions;
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown, symlink};

use nix::unistd::geteuid;

use super::*;

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

#[track_caller]
fn assert_refused(directory: &Path, culprit: &Path, cause: &str) {
    let error = check_directory(directory, Missing::Create).unwrap_err();
    assert!(is_refusal(&error), "{error}");
    let expected = format!("{} {cause}", culprit.display());
    assert!(error.to_string().contains(&expected), "{error}");
}

/// A directory with `a/b` in it.
fn tree() -> (TempDir, PathBuf, PathBuf) {
    let root = scratch("test-").unwrap();
    let outer = root.path().canonicalize().unwrap().join("a");
    let inner = outer.join("b");
    check_directory(&inner, Missing::Create).unwrap();
    (root, outer, inner)
}

#[test]
fn new_directories_are_private() {
    let (root, outer, inner) = tree();
    for directory in [root.path(), &outer, &inner] {
        assert_eq!(fs::metadata(directory).unwrap().mode() & 0o777, 0o700);
    }
}

#[test]
fn a_shared_directory_may_be_passed_through_only_if_it_is_sticky() {
    let (_root, outer, inner) = tree();
    set_mode(&outer, 0o777);
    assert_refused(&inner, &outer, "can be written by any user");
    assert_refused(&outer.join("new"), &outer, "can be written by any user");
    assert!(!outer.join("new").exists());

    set_mode(&outer, 0o1777);
    check_directory(&inner, Missing::Fail).unwrap();
    assert_refused(&outer, &outer, "can be written by any user");
}

#[test]
fn links_are_judged_by_every_directory_that_they_pass_through() {
    let (root, outer, inner) = tree();
    let link = |name: &str, target: &str| {
        symlink(target, root.path().join(name)).unwrap();
        root.path().join(name)
    };
    let (direct, detour) = (link("direct", "a/b"), link("detour", "a/back"));
    link("a/back", "..");
    check_directory(&direct, Missing::Fail).unwrap();
    check_directory(&detour, Missing::Fail).unwrap();
    set_mode(&inner, 0o777);
    assert_refused(&direct, &inner, "can be written");
    set_mode(&outer, 0o777);
    assert_refused(&detour, &outer, "can be written");
    assert!(check_directory(&link("loop", "loop"), Missing::Create).is_err());
}

#[test]
fn a_group_may_write_only_if_it_is_private() {
    let (_root, _, inner) = tree();
    set_mode(&inner, 0o775);
    let is_private = accounts::is_private_group(fs::metadata(&inner).unwrap().gid());
    assert_eq!(check_directory(&inner, Missing::Fail).is_ok(), is_private);
    assert!(!accounts::is_private_group(geteuid().as_raw() + 1));
}

#[test]
fn another_users_directory_is_refused() {
    let (root, outer, inner) = tree();
    let link = root.path().join("link");
    symlink(&inner, &link).unwrap();
    assert!(permissions::check_owner(&inner, geteuid().as_raw() + 1).is_err());
    // Only root can give a file away.
    if !geteuid().is_root() {
        return;
    }
    for path in [&inner, &outer, &link] {
        lchown(path, Some(4321), None).unwrap();
        let name = Path::new(path.file_name().unwrap());
        assert_refused(&link, name, "belongs to another user, with id 4321");
    }
}

#[test]
fn only_a_plain_file_that_others_cannot_write_is_read() {
    let (_root, _, inner) = tree();
    let (file, link) = (inner.join("file"), inner.join("link"));
    fs::write(&file, "code").unwrap();
    set_mode(&file, 0o644);
    assert!(holds(&file, b"code") && !holds(&file, b"other"));
    check_contents(&inner).unwrap();

    set_mode(&file, 0o646);
    assert!(!holds(&file, b"code") && check_contents(&inner).is_err());
    set_mode(&file, 0o644);
    symlink(&file, &link).unwrap();
    assert!(!holds(&link, b"code") && check_contents(&inner).is_err());
}
