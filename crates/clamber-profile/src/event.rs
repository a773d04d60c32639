//! What a profiled process records. One release writes and reads these, so they have no version.

use clamber_report::Location;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;

/// A length of time, or a reading of the host's monotonic clock, which all processes share.
pub type Nanos = u64;

/// Names a queue, kernel, buffer, context, device or command within one process.
pub type Id = u64;

/// One record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    /// The first of each process.
    Process {
        /// Its number.
        pid: u32,
        /// Its program.
        name: String,
        /// Whether `clamber run` is in it too.
        builds_in_workers: bool,
    },
    /// Comes before the queue's first command.
    Queue(Queue),
    /// Comes before the kernel's first launch.
    Kernel(Kernel),
    /// A kernel or a buffer is gone.
    Released(Id),
    /// A call that only takes the host's time has returned.
    Call(Call, Span),
    /// A build has ended.
    Build(Build),
    /// The driver has accepted a command.
    Enqueued(Command),
    /// The command was seen to have ended. It has no times if it failed or the driver gave none.
    Ended(Id, Option<DeviceTimes>),
    /// Data has reached the host.
    Downloaded(Payload),
    /// Data is on its way to a device.
    Uploaded(Payload),
    /// Something other than an upload of known data writes here.
    Changed(Region),
    /// Something went unrecorded, for this reason.
    Gap(String),
}

/// The time that one thread spent in a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// The system's number for the thread.
    pub thread: u32,
    /// When the call began.
    pub start: Nanos,
    /// When it ended.
    pub end: Nanos,
}

impl Span {
    /// How long it took.
    pub fn length(&self) -> Nanos {
        self.end.saturating_sub(self.start)
    }
}

/// The calls that are timed without being commands or builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Call {
    /// Finding devices or creating a context, in which drivers start up.
    SetUp,
    /// `clFinish`.
    Finish,
    /// `clWaitForEvents`.
    Wait,
}

/// A command queue.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Queue {
    /// A later queue on the same device may take it over.
    pub id: Id,
    /// Its context.
    pub context: Id,
    /// Its device.
    pub device: Device,
}

/// What the analysis needs to know of a device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Device {
    /// Tells devices of one name apart.
    pub id: Id,
    /// As the driver gives it.
    pub name: String,
    /// Whether it is a CPU.
    pub is_cpu: bool,
    /// How many compute units it has.
    pub compute_units: u64,
    /// The most work-items in any group.
    pub max_group: u64,
    /// The most along each side of a group.
    pub max_sides: [u64; 3],
    /// Bytes of local memory for one group.
    pub local_memory: u64,
}

/// One kernel of one program, on one device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kernel {
    /// What its launches call it.
    pub id: Id,
    /// As written in the source.
    pub name: String,
    /// The most work-items in a group.
    pub max_group: u64,
    /// The multiple of work-items that the driver prefers in a group.
    pub lanes: u64,
    /// Bytes of local memory that a group took at the first launch.
    pub local_memory: u64,
    /// Whether it has `reqd_work_group_size`.
    pub requires_group: bool,
    /// Whether its groups need not divide the range.
    pub allows_uneven_groups: bool,
    /// Its name in the source, and the line that first launched it, as far as they are known.
    pub locations: Vec<Location>,
}

/// One command, as it was enqueued.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Command {
    /// What [`Event::Ended`] will call it.
    pub id: Id,
    /// None for the copy that creates a buffer, which is over when its call is.
    pub queue: Option<Id>,
    /// The call that enqueued it.
    pub call: Span,
    /// Whether that call waited for it.
    pub blocks: bool,
    /// What it does.
    pub work: Work,
}

/// What a command does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Work {
    /// Runs a kernel.
    Launch {
        /// Which.
        kernel: Id,
        /// Over what.
        grid: Grid,
        /// Whether the range starts elsewhere than at 0.
        has_offset: bool,
        /// The memory that it may write to.
        writes: Vec<Region>,
    },
    /// Moves this many bytes.
    Transfer(Operation, u64),
}

/// The work sizes of a launch. Unused dimensions are 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Grid {
    /// From 1 to 3.
    pub dimensions: u8,
    /// The range.
    pub global: [u64; 3],
    /// The group, unless it was left to the driver.
    pub local: Option<[u64; 3]>,
}

impl Grid {
    /// The used dimensions of `sizes`.
    pub fn used<'a>(&self, sizes: &'a [u64; 3]) -> &'a [u64] {
        &sizes[..usize::from(self.dimensions).clamp(1, 3)]
    }
}

/// A way of moving data. Each covers buffers, rectangles, images and shared virtual memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    /// Creation with `CL_MEM_COPY_HOST_PTR`.
    Create,
    /// From the host.
    Write,
    /// To the host.
    Read,
    /// Mapping for the host.
    Map,
    /// The end of a mapping.
    Unmap,
    /// Within device memory.
    Copy,
    /// Of a pattern.
    Fill,
}

impl Operation {
    /// Its name in summaries, reports and traces.
    pub fn name(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Write => "write",
            Self::Read => "read",
            Self::Map => "map",
            Self::Unmap => "unmap",
            Self::Copy => "copy",
            Self::Fill => "fill",
        }
    }
}

/// When a command ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceTimes {
    /// When it was enqueued, by the device's clock.
    pub queued: u64,
    /// When it began, by the device's clock.
    pub start: u64,
    /// When it ended, by the device's clock.
    pub end: u64,
    /// A moment after that, by the host's clock.
    pub seen: Nanos,
}

/// Bytes of an allocation. Sub-buffers are given as parts of their parents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    /// The allocation.
    pub buffer: Id,
    /// The first byte.
    pub offset: u64,
    /// How many.
    pub bytes: u64,
}

/// Data that passes between the host and a device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Payload {
    /// How it passes.
    pub operation: Operation,
    /// The context of its buffer.
    pub context: Id,
    /// Where it is on the device.
    pub region: Region,
    /// Where it is on the host.
    pub address: u64,
    /// What it is.
    pub content: Content,
    /// The line that moved it, if an interpreter said.
    pub location: Option<Location>,
}

/// What is known of a payload's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    /// They were hashed.
    Hashed(Digest),
    /// They are those that an unfinished read of this region will deliver.
    ReadFrom(Region),
}

/// The three calls that run the compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Step {
    /// `clBuildProgram`.
    Build,
    /// `clCompileProgram`.
    Compile,
    /// `clLinkProgram`.
    Link,
}

/// One run of the compiler.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Build {
    /// Which call it was.
    pub step: Step,
    /// From the call until it returned or, if it had a callback, until that was called.
    pub span: Span,
    /// How long the calling thread ran or was ready to run in that call.
    pub busy: Nanos,
    /// A hash of the step, the input and the options. None if the input is not wholly known.
    pub key: Option<u128>,
    /// The devices that it was for.
    pub devices: Vec<Id>,
    /// The first few kernels in its source.
    pub kernels: Vec<String>,
    /// Whether the input was a binary.
    pub from_binary: bool,
    /// Whether the call returned an error.
    pub failed: bool,
    /// Whether the program gave a callback, and so did not mean to wait.
    pub has_callback: bool,
    /// Whether the call returned before the build had ended.
    pub in_background: bool,
    /// Whether the driver is one that is known to have a lock around its compiler.
    pub driver_locks: bool,
    /// Whether another build of the process was still going on at the end of this one.
    pub others_remain: bool,
    /// The line that asked for it, if an interpreter said.
    pub location: Option<Location>,
}

impl Event {
    /// Replaces `bytes` with the form in which this event is sent.
    pub fn encode(&self, bytes: &mut Vec<u8>) {
        bytes.clear();
        // Only a writer can fail, and a vector does not.
        let _ = postcard::to_io(self, bytes);
    }

    /// The event that was sent as `bytes`, or a gap if they are damaged.
    pub fn decode(bytes: &[u8]) -> Self {
        let damaged = |_| Self::Gap("an event was damaged, and is lost".to_owned());
        postcard::from_bytes(bytes).unwrap_or_else(damaged)
    }
}
