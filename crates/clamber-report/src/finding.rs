//! One thing that is wrong with a program.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Context, HostCall, Stack};

/// What sort of fault a finding is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// Two work-items use the same bytes in no set order, and one of them writes.
    DataRace,
    /// An access outside its buffer or array.
    OutOfBounds,
    /// Only part of a work-group reaches a barrier.
    BarrierDivergence,
    /// A lock or wait that can deadlock.
    SpinLock,
    /// A loop that does not end.
    EndlessLoop,
    /// A read of what nothing wrote.
    UninitializedRead,
    /// A buffer used against its flags, or while it is mapped.
    AccessViolation,
    /// The host's type for an argument is not the kernel's.
    HostMismatch,
    /// Two commands use the same bytes in no set order, and one of them writes.
    CommandRace,
    /// An OpenCL call failed.
    ApiError,
    /// Code that builds, but is unlikely to mean what it says.
    CompilerWarning,
    /// An access at an address that its type does not allow.
    MisalignedAccess,
    /// An object or shared memory is used after it was released.
    UseAfterRelease,
    /// Objects that are never released.
    Leak,
    /// Finite numbers give a NaN or an infinity, which is then stored.
    NonFinite,
    /// Arithmetic whose result OpenCL leaves open, such as an integer division by zero.
    UndefinedArithmetic,
    /// A launch gives another result when it is built or run in another way.
    ResultMismatch,
    /// A launch gives another result each time that it runs.
    NondeterministicResult,
    /// Work-groups too small for the device.
    TinyWorkGroup,
    /// Data that is read back and uploaded again unchanged.
    RoundTrip,
    /// Data that is uploaded although the device has had it already.
    RepeatedUpload,
    /// One source built again with the same options, for the same device.
    RepeatedBuild,
    /// Builds that were meant to overlap, and that the driver ran one at a time.
    SerializedBuilds,
}

impl Kind {
    /// The kinds that `check`, `compare` and `lint` find. The others are advice from `profile`.
    pub const FAULTS: [Self; 18] = [
        Self::DataRace,
        Self::OutOfBounds,
        Self::BarrierDivergence,
        Self::SpinLock,
        Self::EndlessLoop,
        Self::UninitializedRead,
        Self::AccessViolation,
        Self::HostMismatch,
        Self::CommandRace,
        Self::ApiError,
        Self::CompilerWarning,
        Self::MisalignedAccess,
        Self::UseAfterRelease,
        Self::Leak,
        Self::NonFinite,
        Self::UndefinedArithmetic,
        Self::ResultMismatch,
        Self::NondeterministicResult,
    ];

    /// Its name in reports and suppression files.
    pub fn name(self) -> &'static str {
        match self {
            Self::DataRace => "data-race",
            Self::OutOfBounds => "out-of-bounds",
            Self::BarrierDivergence => "barrier-divergence",
            Self::SpinLock => "spin-lock",
            Self::EndlessLoop => "endless-loop",
            Self::UninitializedRead => "uninitialized-read",
            Self::AccessViolation => "access-violation",
            Self::HostMismatch => "host-mismatch",
            Self::CommandRace => "command-race",
            Self::ApiError => "api-error",
            Self::CompilerWarning => "compiler-warning",
            Self::MisalignedAccess => "misaligned-access",
            Self::UseAfterRelease => "use-after-release",
            Self::Leak => "leak",
            Self::NonFinite => "non-finite",
            Self::UndefinedArithmetic => "undefined-arithmetic",
            Self::ResultMismatch => "result-mismatch",
            Self::NondeterministicResult => "nondeterministic-result",
            Self::TinyWorkGroup => "tiny-work-group",
            Self::RoundTrip => "round-trip",
            Self::RepeatedUpload => "repeated-upload",
            Self::RepeatedBuild => "repeated-build",
            Self::SerializedBuilds => "serialized-builds",
        }
    }
}

/// Errors fail a check; warnings do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// Suspect, though perhaps harmless.
    Warning,
    /// Wrong.
    Error,
}

/// A place in the user's source.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    /// A path, or a name in angle brackets for source that came from no known file.
    pub file: String,
    /// Counts from 1.
    pub line: u32,
    /// Counts characters from 1.
    pub column: u32,
    /// How many characters are meant.
    pub length: u32,
    /// The whole line, as the user wrote it.
    pub source: String,
    /// What happens here. May be empty.
    pub label: String,
}

/// One cause of trouble, however often it occurred.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// What sort of fault it is.
    pub kind: Kind,
    /// Whether it fails the check.
    pub severity: Severity,
    /// What is wrong, in one line.
    pub message: String,
    /// How many times it occurred.
    pub count: u64,
    /// The kernel concerned, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernel: Option<String>,
    /// Where, with the main place first.
    pub locations: Vec<Location>,
    /// The host's stacks at the calls that it concerns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stacks: Vec<Stack>,
    /// What helps to place it and to show it.
    #[serde(default, skip_serializing_if = "Context::is_empty")]
    pub context: Box<Context>,
    /// The facts of the first occurrence.
    pub notes: Vec<String>,
    /// What to do about it.
    pub help: String,
    /// For advice, the most time that following it could save.
    #[serde(rename = "seconds_at_stake", with = "seconds")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at_stake: Option<Duration>,
}

mod seconds {
    use std::time::Duration;

    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(time: &Option<Duration>, to: S) -> Result<S::Ok, S::Error> {
        time.map(|time| time.as_secs_f64()).serialize(to)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Option<Duration>, D::Error> {
        let time = Option::deserialize(from)?.map(Duration::try_from_secs_f64);
        time.transpose().map_err(D::Error::custom)
    }
}

impl Location {
    /// All of a line but its indentation.
    pub fn of_line(file: &str, line: u32, source: &str) -> Self {
        let source = source.trim_end();
        let length = source.trim_start().chars().count();
        Self {
            file: file.to_owned(),
            line,
            column: (source.chars().count() - length) as u32 + 1,
            length: length as u32,
            source: source.to_owned(),
            label: String::new(),
        }
    }

    /// This place, with a word on what happens there.
    pub fn labelled(&self, label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            ..self.clone()
        }
    }
}

impl Finding {
    /// An error that occurred once.
    pub fn error(kind: Kind, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            kind,
            severity: Severity::Error,
            message: message.into(),
            count: 1,
            kernel: None,
            locations: Vec::new(),
            stacks: Vec::new(),
            context: Box::default(),
            notes: Vec::new(),
            help: help.into(),
            at_stake: None,
        }
    }

    /// A warning that up to `at_stake` went to waste, on `count` occasions.
    pub fn advice(
        kind: Kind,
        message: impl Into<String>,
        help: impl Into<String>,
        count: u64,
        at_stake: Duration,
    ) -> Self {
        Self {
            severity: Severity::Warning,
            count,
            at_stake: Some(at_stake),
            ..Self::error(kind, message, help)
        }
    }

    /// Makes it a warning if `harmless`.
    pub fn warning_if(mut self, harmless: bool) -> Self {
        if harmless {
            self.severity = Severity::Warning;
        }
        self
    }

    /// Names the kernel.
    pub fn in_kernel(mut self, kernel: impl Into<String>) -> Self {
        self.kernel = Some(kernel.into());
        self
    }

    /// Adds a place.
    pub fn at(mut self, location: Location) -> Self {
        self.locations.push(location);
        self
    }

    /// Adds a call of the host.
    pub fn called_from(mut self, call: HostCall) -> Self {
        self.context.calls.push(call);
        self
    }

    /// Adds a fact, which holds for its parts too.
    pub fn note(mut self, note: impl Into<String>) -> Self {
        let note = note.into();
        (self.context.parts.iter_mut()).for_each(|part| part.notes.push(note.clone()));
        self.notes.push(note);
        self
    }

    /// Its own places and those of its parts, some of which it may have had no room to show.
    pub fn all_places(&self) -> impl Iterator<Item = &Location> {
        let parts = self.context.parts.iter();
        (self.locations.iter()).chain(parts.flat_map(|part| &part.locations))
    }

    /// Whether it has this place, under any label.
    pub fn has_place(&self, place: &Location) -> bool {
        let bare = place.labelled("");
        self.locations.iter().any(|it| it.labelled("") == bare)
    }
}
