//! The start-up hook through which Python tells the checker of dtypes and lines.

use std::process::Command;
use std::{fs, io};

use crate::launcher::{Attachment, prepend};

const HOOK: &str = include_str!("python/sitecustomize.py");

/// Tells the hook where the layer is.
const LAYER_VARIABLE: &str = "CLAMBER_CHECK_LAYER";

pub fn install(attachment: &Attachment, command: &mut Command) -> io::Result<()> {
    let directory = attachment.directory().join("python");
    fs::create_dir(&directory)?;
    fs::write(directory.join("sitecustomize.py"), HOOK)?;
    prepend(command, "PYTHONPATH", &directory);
    command.env(LAYER_VARIABLE, attachment.layer());
    Ok(())
}
