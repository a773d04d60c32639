//! What `capture`, `compare` and `check --capture` share: a directory of captures, and the layer's
//! part in filling it.

use std::path::{Path, PathBuf};
use std::process::Command;

use clamber_capture::{Event, Purpose, Settings, Spool, Staged, Store};
use clamber_instrument::Clang;
use clamber_locate::Locator;
use clamber_report::{Finding, Kind, Message, Selection};

use crate::failure::{Failure, Result};
use crate::launcher::{Attachment, Tool, Watch};

/// The layer's tool behind `capture` and `compare`.
const TOOL: Tool = Tool("capture");

#[derive(clap::Args)]
pub struct Limit {
    /// The most that this run's captures may take on disk, as in 500MB or 20GiB
    #[arg(long, value_name = "SIZE", default_value = "4GB", value_parser = size)]
    disk_limit: u64,
}

fn size(text: &str) -> Result<u64, &'static str> {
    parse_size::parse_size(text).map_err(|_| "expected a size such as 500MB or 20GiB")
}

/// `None` if the message is damaged.
pub fn decode(event: serde_json::Value) -> Option<Event> {
    serde_json::from_value(event).ok()
}

pub struct Keeper {
    store: Store,
    limit: u64,
    locator: Locator,
}

impl Keeper {
    pub fn open(directory: &Path, limit: &Limit) -> Result<Self> {
        let unusable = |error| {
            Failure::Input(format!(
                "cannot keep captures in {}: {error}",
                directory.display()
            ))
        };
        Ok(Self {
            store: Store::open(directory, limit.disk_limit).map_err(unusable)?,
            limit: limit.disk_limit,
            locator: Locator::default(),
        })
    }

    pub fn spool(&self) -> &Spool {
        self.store.spool()
    }

    /// Has one of the layer's tools put a command's launches in the spool.
    pub fn offer(&self, tool: Tool, purpose: Purpose, selection: Selection, command: &mut Command) {
        let settings = Settings {
            purpose,
            spool: self.spool().directory().into(),
            limit: self.limit,
            selection,
        };
        command.env(Settings::variable(tool.0), settings.to_json());
    }

    /// Puts the layer that only captures into a command.
    pub fn attach(
        &self,
        purpose: Purpose,
        selection: Selection,
        command: &mut Command,
    ) -> Result<(Attachment, Watch)> {
        let clang = Clang::find().map_err(|error| Failure::Launch(error.to_string()))?;
        // PyOpenCL's cache would hand over binaries, whose source would have to be searched for.
        command
            .env(Clang::VARIABLE, clang.path())
            .env("PYOPENCL_NO_CACHE", "1");
        self.offer(TOOL, purpose, selection, command);
        let cannot_prepare = |error| Failure::Launch(format!("cannot set up the capture: {error}"));
        let attachment = Attachment::new(TOOL, command).map_err(cannot_prepare)?;
        let watch = Watch::new(TOOL, &attachment, command).map_err(cannot_prepare)?;
        Ok((attachment, watch))
    }

    /// Adds the host's call of a launch to a finding, and finds its line.
    pub fn place(&mut self, mut finding: Finding, staged: &Staged) -> Option<Finding> {
        finding.context.program.clone_from(&staged.program);
        match self
            .locator
            .place(Message::Finding(finding.called_from(staged.call.clone())))?
        {
            Message::Finding(finding) => Some(finding),
            _ => None,
        }
    }

    /// Makes a launch in the spool a whole capture there, and returns its folder.
    pub fn complete(&self, staged: &Staged) -> Result<PathBuf, String> {
        self.store
            .complete(staged)
            .map_err(|error| format!("its files cannot be written: {error}"))
    }

    /// Moves a launch from the spool into the directory, or says why it is lost.
    pub fn keep(&mut self, mut staged: Staged) -> Result<PathBuf, String> {
        let placed = self.place(Finding::error(Kind::ResultMismatch, "", ""), &staged);
        let line = placed.and_then(|it| it.context.calls.first()?.place.clone());
        staged.launch.launched_from = line.map(|it| format!("{}:{}", it.file, it.line));
        self.store.keep(&staged).map_err(|error| {
            self.spool().discard(&staged.folder);
            format!("its files cannot be written: {error}")
        })
    }
}
