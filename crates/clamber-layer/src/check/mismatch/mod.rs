//! Host types that differ from the kernel's: dtypes, `float3` strides and struct padding.

mod contents;
mod flat;
mod host;
#[cfg(test)]
mod tests;

use clamber_instrument::{Layout, Number, Parameter, Shape};
use clamber_report::{Finding, Kind};

pub use contents::Contents;
use flat::{Cell, Flat, Scalar, numpy_spelling};
pub use host::HostType;
use host::Origin;

/// The fault, if `host` is not what `parameter` takes and that does not look deliberate.
pub fn compare(kernel: &str, parameter: &Parameter, host: &HostType) -> Option<Finding> {
    let (read, written) = (parameter.read.as_ref(), parameter.written.as_ref());
    let access = match host.origin {
        Origin::Download => written.or(read),
        _ => read.or(written),
    };
    let is_pointer = parameter.space.is_some();
    if parameter.reinterpreted || host.dtype.is_raw() || (is_pointer && access.is_none()) {
        return None;
    }
    let pair = Pair {
        parameter,
        host,
        ours: Flat::of_device(&parameter.layout)?,
        theirs: Flat::of_host(&host.dtype)?,
    };
    let mut finding = pair.difference()?.in_kernel(kernel);
    let type_name = &parameter.layout.name;
    if let Some(access) = access {
        finding = finding.at(access.labelled(format!("used as `{type_name}`")));
    }
    finding = finding.at(parameter.declared.labelled("declared here"));
    Some(match &host.location {
        Some(line) => finding.at(line.labelled(format!("the host has {}", host.name()))),
        None => finding.note(format!("the host has {}", host.name())),
    })
}

/// A parameter and what the host gave it.
struct Pair<'a> {
    parameter: &'a Parameter,
    host: &'a HostType,
    /// The kernel's element.
    ours: Flat,
    /// The host's element.
    theirs: Flat,
}

impl Pair<'_> {
    fn difference(&self) -> Option<Finding> {
        let is_struct = matches!(self.parameter.layout.shape, Shape::Struct(_));
        let is_typed = |cell: &Cell| cell.scalar.is_some() && (is_struct || cell.bytes > 1);
        if !self.ours.cells.iter().any(is_typed) {
            return None;
        }
        if self.theirs.cells.iter().any(|cell| cell.swapped) {
            return Some(self.byte_order());
        }
        if is_struct && !self.host.dtype.fields.is_empty() && !self.is_regrouped() {
            return self.fields();
        }
        // Where one side has several types, the other may be only its container.
        let shares_a_type = self.ours.cells.iter().any(|ours| {
            let agrees = |theirs: &Cell| agree(ours, theirs);
            self.theirs.cells.iter().any(agrees)
        });
        if shares_a_type {
            self.stride()
        } else {
            self.numbers()
        }
    }

    /// Whether both sides are the same numbers without gaps, taken in larger or smaller groups.
    fn is_regrouped(&self) -> bool {
        let Self { ours, theirs, .. } = self;
        let is_dense = |flat: &Flat| flat.uniform().is_some() && flat.used_bytes() == flat.bytes;
        let (small, large) = (ours.bytes.min(theirs.bytes), ours.bytes.max(theirs.bytes));
        is_dense(ours) && is_dense(theirs) && small != large && large % small == 0
    }

    fn error(&self, but: String, help: String) -> Finding {
        let Parameter {
            name,
            layout,
            space,
            ..
        } = self.parameter;
        let verb = if space.is_some() { "points to" } else { "is" };
        let message = format!("`{name}` {verb} `{}`, but {but}", layout.name);
        Finding::error(Kind::HostMismatch, message, help)
    }

    fn byte_order(&self) -> Finding {
        self.error(
            "the host's bytes are in the opposite order".to_owned(),
            "convert the array first: `a.astype(a.dtype.newbyteorder(\"=\"))`".to_owned(),
        )
    }

    /// The two sides have no type of number in common.
    fn numbers(&self) -> Option<Finding> {
        let Parameter { layout, space, .. } = self.parameter;
        let (ours, theirs) = (self.ours.cells.first()?, self.theirs.cells.first()?);
        let floats_as_integers = space.is_some()
            && ours.bytes == theirs.bytes
            && self.ours.uniform().is_some_and(|scalar| !scalar.is_float);
        if floats_as_integers && self.works_on_bits() {
            return None;
        }
        let lane = lane_of(layout);
        let (wanted, found) = (numpy_spelling(lane), self.host.dtype.name());
        let (but, mut help) = match self.host.origin {
            Origin::Value => ("passes", format!("pass a value of type `{wanted}`")),
            Origin::Download => (
                "reads it back as",
                format!("read it into an array made with `dtype={wanted}`"),
            ),
            _ => (
                "array holds",
                format!("make the array with `dtype={wanted}`, or use `.astype({wanted})`"),
            ),
        };
        // Unsigned words are the usual carrier of a float's bits, as in a radix sort.
        let may_be_bits = floats_as_integers && lane.shape == Shape::Scalar(Number::Unsigned);
        if may_be_bits {
            help += &format!("; if the bits are meant, say so with `.view({wanted})`");
        }
        let note = if ours.bytes == theirs.bytes {
            "the bits are passed as they are: nothing converts between integer and float".to_owned()
        } else {
            format!(
                "`{}` has {} bytes, and each number of {} has {}",
                ours.type_name, ours.bytes, theirs.type_name, theirs.bytes
            )
        };
        let finding = self.error(format!("the host {but} {found}"), help);
        Some(finding.note(note).warning_if(may_be_bits))
    }

    /// Whether the accesses show integers standing in for floats, as float atomics require.
    fn works_on_bits(&self) -> bool {
        const SIGNS: [&str; 8] = [
            "as_float",
            "as_double",
            "as_int",
            "as_uint",
            "as_long",
            "as_ulong",
            "xchg",
            "union",
        ];
        let accesses = self.parameter.read.iter().chain(&self.parameter.written);
        let mut lines = accesses.map(|access| &access.source);
        lines.any(|line| SIGNS.iter().any(|sign| line.contains(sign)))
    }

    /// The host packs together what the device pads.
    fn stride(&self) -> Option<Finding> {
        let Self { ours, theirs, .. } = self;
        let packed = ours.used_bytes();
        let total = self.host.shape.iter().product::<u64>() * theirs.bytes;
        let is_packed = match self.host.shape[..] {
            _ if !self.host.dtype.fields.is_empty() => theirs.bytes == packed,
            [_, .., row] if row * theirs.bytes == packed => true,
            _ => total % packed == 0 && total % ours.bytes != 0,
        };
        if packed == ours.bytes || !is_packed {
            return None;
        }
        let layout = &self.parameter.layout;
        let help = match &layout.shape {
            Shape::Vector(..) if self.parameter.space.is_none() => {
                "pass four numbers; the last is ignored".to_owned()
            }
            Shape::Vector(lane, _) => format!(
                "give the array a fourth column, as in `np.pad(a, ((0, 0), (0, 1)))`, or take a \
                 `{} *` and use `vload3` and `vstore3`",
                lane.name
            ),
            _ => self.dtype_help(),
        };
        let but = format!(
            "the host's elements have {packed} bytes, not {}",
            ours.bytes
        );
        let note = "a vector of three is as large as one of four, and every vector and field is \
                    aligned to its size";
        Some(self.error(but, help).note(note))
    }

    /// Both sides are records.
    fn fields(&self) -> Option<Finding> {
        let Self { ours, theirs, .. } = self;
        let is_padding = |cell: &&Cell| cell.path.starts_with('_') || cell.path.starts_with("pad");
        let mut cells = ours.cells.iter().filter(|cell| !is_padding(cell));
        let sizes = format!(
            "an element has {} bytes on the host and {} on the device",
            theirs.bytes, ours.bytes
        );
        let finding = match cells.find_map(|cell| self.field_fault(cell)) {
            Some(fault) => self.error(fault, self.dtype_help()).note(sizes),
            None if ours.bytes != theirs.bytes => self.error(sizes, self.dtype_help()),
            None => return None,
        };
        Some(finding)
    }

    fn field_fault(&self, cell: &Cell) -> Option<String> {
        let Cell { path, offset, .. } = cell;
        let start = self.ours.field(path)?.offset;
        let namesake = self.theirs.field(path);
        if let Some(moved) = namesake.filter(|namesake| namesake.offset != start) {
            return Some(format!(
                "field `{path}` is at byte {} on the host and {start} on the device",
                moved.offset
            ));
        }
        cell.scalar?;
        let found = match self.theirs.at(*offset) {
            Some(other) if other.scalar.is_none() => return None,
            Some(other) if other.offset == *offset && agree(cell, other) => return None,
            Some(other) => format!("{} `{}`", other.type_name, other.path),
            None => "no field".to_owned(),
        };
        Some(format!(
            "the host has {found} at byte {offset}, where the device has `{} {path}`",
            cell.type_name
        ))
    }

    fn dtype_help(&self) -> String {
        let dtype = numpy_spelling(&self.parameter.layout);
        format!("give the host the device's layout: `{dtype}`")
    }
}

fn agree(one: &Cell, other: &Cell) -> bool {
    let scalars = one.scalar.zip(other.scalar);
    scalars.is_none_or(|(one, other)| Scalar::suits(one, other))
}

/// What a vector or array is made of. Any other type is its own lane.
fn lane_of(layout: &Layout) -> &Layout {
    match &layout.shape {
        Shape::Vector(element, _) | Shape::Array(element, _) => lane_of(element),
        _ => layout,
    }
}
