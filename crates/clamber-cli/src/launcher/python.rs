//! The start-up hook through which Python tells the layer of dtypes and lines.

use std::process::Command;
use std::{fs, io};

use super::attachment::{Attachment, prepend};

const HOOK: &str = include_str!("python/sitecustomize.py");

/// `variable` is the one in which the hook looks for this tool's layer.
pub fn install(variable: &str, attachment: &Attachment, command: &mut Command) -> io::Result<()> {
    let directory = attachment.directory().join("python");
    fs::create_dir(&directory)?;
    fs::write(directory.join("sitecustomize.py"), HOOK)?;
    prepend(command, "PYTHONPATH", &directory);
    command.env(variable, attachment.layer());
    Ok(())
}
