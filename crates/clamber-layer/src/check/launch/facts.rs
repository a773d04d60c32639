//! What a finding says of its launch: which it was, who made it, its sizes and its scalars.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clamber_instrument::{Layout, Number, Parameter, Shape, Space};
use clamber_intercept::decode::{Launch, Work};
use clamber_intercept::launch::NdRange;
use clamber_report::units::sides;
use clamber_report::{Finding, Message, Role};
use parking_lot::Mutex;

use crate::call_site::CallSite;
use crate::check::command::Command;
use crate::check::objects::{Argument, Kernel};
use crate::check::origin::{self, texts};
use crate::check::{launcher, sources};
use crate::sources::Build;

/// How many elements or fields of a value are shown.
const MAX_PARTS: usize = 16;

/// It keeps none of the program's objects alive.
pub struct Facts {
    /// Among all of the process's launches, and among those of the kernel.
    pub numbers: (u64, u64),
    /// Under `--capture`, whether it has had a finding that no earlier launch had.
    pub is_first_at_fault: AtomicBool,
    site: CallSite,
    build: Option<Arc<Build>>,
    dimensions: usize,
    global: Option<[u64; 3]>,
    local: Option<[u64; 3]>,
    offset: [u64; 3],
    values: Vec<Value>,
}

enum Value {
    Bytes(Vec<u8>),
    Size(usize),
    Other,
}

/// Names the kernel and the launch in a finding about the call that enqueues `command`.
pub fn described(command: &Command, finding: Finding) -> Finding {
    let Work::Launch(Launch {
        kernel: Some(kernel),
        range,
        ..
    }) = &command.work
    else {
        return finding;
    };
    let parameters = sources::parameters(kernel).unwrap_or_default();
    Facts::of(command, kernel, range).describe(finding.in_kernel(&*kernel.name), &parameters)
}

impl Facts {
    /// Those of the launch that the current call makes, which is counted the first time.
    ///
    /// No lock may be held, as for [`CallSite::here`].
    pub fn of<'a>(command: &'a Command, kernel: &Kernel, range: &NdRange) -> &'a Arc<Self> {
        let new = || Arc::new(Self::new(command, kernel, range));
        command.call.state.launch.get_or_init(new)
    }

    fn new(command: &Command, kernel: &Kernel, range: &NdRange) -> Self {
        let value = |argument: &Argument| match argument {
            Argument::Bytes { bytes, .. } => Value::Bytes(bytes.to_vec()),
            Argument::Size(size) => Value::Size(*size),
            _ => Value::Other,
        };
        let values = kernel.setup.lock().arguments.iter().map(value).collect();
        let executable = kernel
            .program
            .sources
            .executable(command.queue.device.handle);
        Self {
            numbers: origin::note_launch(&kernel.name, kernel.program.is_own),
            is_first_at_fault: false.into(),
            site: CallSite::here(),
            build: executable.ok().map(|it| it.build.clone()),
            dimensions: (range.dimensions as usize).min(3),
            global: range.global.map(|_| NdRange::padded(range.global, 1)),
            local: range.local.map(|_| NdRange::padded(range.local, 1)),
            offset: NdRange::padded(range.offset, 0),
            values,
        }
    }

    /// Adds all that to a finding. `parameters` are the kernel's, if they are known.
    pub fn describe(&self, mut finding: Finding, parameters: &[Parameter]) -> Finding {
        static CAUSES: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());
        if launcher::recorder().is_some() && CAUSES.lock().insert(launcher::cause(&finding)) {
            self.is_first_at_fault.store(true, Ordering::Relaxed);
            finding.context.launch = Some(self.numbers.0);
        }
        finding = finding.note(self.launch());
        let arguments = parameters.iter().zip(&self.values);
        let arguments = Vec::from_iter(arguments.filter_map(|(it, value)| argument(it, value)));
        if !arguments.is_empty() {
            finding = finding.note(format!("with {}", arguments.join(", ")));
        }
        let finding = finding.called_from(self.site.stack(Role::Example, "launched here"));
        match &self.build {
            Some(build) => texts::attach(finding, build),
            None => finding,
        }
    }

    /// Says that the launch ran without some checks, or without any.
    pub fn unchecked(&self, kernel: &str, reason: impl Into<String>) -> Message {
        let mut message = launcher::unchecked(kernel, reason);
        if let (Message::Unchecked { reason, text, .. }, Some(build)) = (&mut message, &self.build)
        {
            *text = texts::named_in(reason, build);
        }
        message
    }

    fn launch(&self) -> String {
        let sizes = |sizes: &[u64; 3]| sides(&sizes[..self.dimensions]);
        let mut text = match self.numbers {
            (all, own) if all == own => format!("in launch {all}"),
            (all, own) => format!("in launch {all}, which is launch {own} of this kernel"),
        };
        if let Some(global) = self.global.filter(|_| self.dimensions > 0) {
            let local = self
                .local
                .as_ref()
                .map_or("left to the driver".into(), sizes);
            text += &format!(": global size {}, local size {local}", sizes(&global));
        }
        if self.offset != [0; 3] {
            text += &format!(", offset {}", sizes(&self.offset).replace('x', ","));
        }
        text
    }
}

fn argument(parameter: &Parameter, value: &Value) -> Option<String> {
    let Parameter { name, layout, .. } = parameter;
    match (parameter.space, value) {
        (None, Value::Bytes(bytes)) if bytes.len() as u64 == layout.bytes => {
            Some(format!("`{name} = {}`", shown(layout, bytes)?))
        }
        (Some(Space::Local), Value::Size(size)) => Some(format!("{size} bytes for `{name}`")),
        _ => None,
    }
}

/// The value that `bytes` begin with, much as C would write it.
fn shown(layout: &Layout, bytes: &[u8]) -> Option<String> {
    let part = |layout, offset: u64| {
        let value = bytes
            .get(offset as usize..)
            .and_then(|it| shown(layout, it));
        value.unwrap_or_else(|| "?".to_owned())
    };
    let elements = |element, count| {
        let element: &Layout = element;
        listed((0..count).map(|index| part(element, index * element.bytes)))
    };
    Some(match &layout.shape {
        Shape::Scalar(kind) => number(*kind, bytes.get(..layout.bytes as usize)?)?,
        Shape::Vector(element, count) => format!("({})", elements(element, *count)),
        Shape::Array(element, count) => format!("{{{}}}", elements(element, *count)),
        Shape::Struct(fields) => {
            let fields = fields.iter();
            let fields =
                fields.map(|(name, at, layout)| format!(".{name} = {}", part(layout, *at)));
            format!("{{{}}}", listed(fields))
        }
        Shape::Opaque => return None,
    })
}

fn listed(mut parts: impl Iterator<Item = String>) -> String {
    let mut shown = Vec::from_iter(parts.by_ref().take(MAX_PARTS));
    shown.extend(parts.next().map(|_| "...".to_owned()));
    shown.join(", ")
}

fn number(kind: Number, bytes: &[u8]) -> Option<String> {
    let mut padded = [0; 8];
    padded.get_mut(..bytes.len())?.copy_from_slice(bytes);
    let (bits, unused) = (u64::from_le_bytes(padded), 64 - 8 * bytes.len() as u32);
    Some(match (kind, bytes.len()) {
        (Number::Unsigned, _) => bits.to_string(),
        (Number::Signed, _) => (bits.checked_shl(unused)? as i64 >> unused).to_string(),
        (Number::Float, 2) => format!("{:?}", half::f16::from_bits(bits as u16)),
        (Number::Float, 4) => format!("{:?}", f32::from_bits(bits as u32)),
        (Number::Float, _) => format!("{:?}", f64::from_bits(bits)),
    })
}
