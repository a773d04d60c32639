//! The command that the user gave, and the messages about how it ended.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Command;

use nix::sys::signal::Signal;

use super::{Child, Ending};
use crate::failure::{Failure, Result};
use crate::output::STANDARD;
use crate::terminal;

#[derive(clap::Args)]
pub struct Program {
    /// The program to run, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Program {
    /// What the program may need, and no report must replace: each word, and its standard input.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        (self.command.iter().map(Path::new)).chain([Path::new(STANDARD)])
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]);
        command
    }

    /// Starts [`Program::command`], once the tool has added to it.
    pub fn start(&self, command: Command) -> Result<Child> {
        let name = Path::new(&self.command[0]);
        let is_bare = name.parent() == Some(Path::new(""));
        Child::spawn(command).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound if is_bare && name.is_file() => Failure::Launch(format!(
                "cannot run `{0}`: it is not in PATH; write `./{0}`, or put its interpreter before it",
                name.display()
            )),
            _ => self.cannot("run", error),
        })
    }

    pub fn cannot(&self, verb: &str, error: io::Error) -> Failure {
        let name = self.command[0].display();
        Failure::Launch(format!("cannot {verb} `{name}`: {error}"))
    }

    /// How the program failed, if it did.
    pub fn failure(&self, ending: Ending) -> Option<String> {
        let how = match ending {
            Ending::Exit(0) => return None,
            Ending::Exit(status) => format!("exited with status {status}"),
            Ending::Signal(number) => match Signal::try_from(number) {
                Ok(signal) => format!("was ended by {signal}"),
                Err(_) => format!("was ended by signal {number}"),
            },
        };
        Some(format!("`{}` {how}", self.command[0].display()))
    }

    /// Reports a fatal signal, as the shell would if the program were its own child.
    pub fn note_signal(&self, ending: Ending) {
        if let (Ending::Signal(_), Some(failure)) = (ending, self.failure(ending)) {
            terminal::note(failure);
        }
    }
}
