//! A NumPy type, as the Python start-up hook describes it.

use clamber_report::Location;
use serde::Deserialize;

/// The type of a host array or scalar, and how it met a buffer or an argument.
#[derive(Clone, Debug, Deserialize)]
pub struct HostType {
    pub(super) origin: Origin,
    pub(super) dtype: Dtype,
    pub(super) shape: Vec<u64>,
    /// The Python line that brought the two together.
    pub(super) location: Option<Location>,
}

/// The event that revealed a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Origin {
    /// The buffer was given to a new `pyopencl.array.Array`, or taken from a pool.
    Allocation,
    /// A further `Array` was laid over it.
    View,
    /// The host wrote it from the start.
    Upload,
    /// The host wrote it at an offset.
    Patch,
    /// The host read it.
    Download,
    /// It is an argument passed by value.
    Value,
}

/// A `numpy.dtype`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(super) struct Dtype {
    /// NumPy's letter: `f`, `i`, `u`, `b`, `c` or another.
    pub kind: char,
    /// The size of one of `count`.
    pub bytes: u64,
    /// More than 1 for a subarray.
    pub count: u64,
    /// Whether its byte order is not the machine's.
    pub swapped: bool,
    /// Each field's name, offset and type.
    pub fields: Vec<(String, u64, Dtype)>,
}

impl HostType {
    /// Reads the hook's JSON.
    pub fn parse(json: &str) -> Option<Self> {
        serde_json::from_str(json).ok()
    }

    /// The type and shape in words.
    pub(super) fn name(&self) -> String {
        let element = self.dtype.name();
        let lengths: Vec<_> = self.shape.iter().map(u64::to_string).collect();
        match &lengths[..] {
            [] => element,
            [length] => format!("{element} of shape ({length},)"),
            _ => format!("{element} of shape ({})", lengths.join(", ")),
        }
    }
}

impl Dtype {
    /// Whether it stands for bytes of any meaning.
    pub fn is_raw(&self) -> bool {
        let is_number = "fiubc".contains(self.kind) && (self.kind, self.bytes) != ('u', 1);
        self.fields.is_empty() && !is_number
    }

    pub fn name(&self) -> String {
        let bits = self.bytes.saturating_mul(8);
        match self.kind {
            _ if !self.fields.is_empty() => format!("a structured dtype of {} bytes", self.bytes),
            'f' => format!("float{bits}"),
            'i' => format!("int{bits}"),
            'u' => format!("uint{bits}"),
            'c' => format!("complex{bits}"),
            'b' => "bool".to_owned(),
            kind => format!("{kind}{}", self.bytes),
        }
    }
}
