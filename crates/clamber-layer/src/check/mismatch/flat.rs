//! Host and device types reduced to one form: the numbers in an element, and where each lies.

use clamber_instrument::{Layout, Number, Shape};

use super::host::Dtype;

/// Types with more numbers than this are not compared.
const MOST_CELLS: usize = 1 << 14;

/// A number without its signedness, which does not change what the bits mean to most code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub is_float: bool,
    pub bytes: u64,
}

impl Scalar {
    /// Whether one can stand for the other. Halves travel as 16-bit integers on both sides.
    pub fn suits(self, other: Self) -> bool {
        self.bytes == other.bytes && (self.is_float == other.is_float || self.bytes == 2)
    }
}

/// One number of an element, or a run of bytes whose meaning is unknown.
#[derive(Clone, Debug)]
pub struct Cell {
    /// The fields that lead to it, joined by dots.
    pub path: String,
    pub offset: u64,
    pub bytes: u64,
    pub scalar: Option<Scalar>,
    /// Its type in its own language.
    pub type_name: String,
    pub swapped: bool,
}

/// One element.
#[derive(Debug)]
pub struct Flat {
    pub cells: Vec<Cell>,
    pub bytes: u64,
}

impl Flat {
    pub fn of_device(layout: &Layout) -> Option<Self> {
        let mut flat = Self::empty(layout.bytes);
        flat.add_layout(layout, "", 0)?;
        Some(flat)
    }

    pub fn of_host(dtype: &Dtype) -> Option<Self> {
        let mut flat = Self::empty(dtype.bytes * dtype.count);
        flat.add_dtype(dtype, "", 0)?;
        Some(flat)
    }

    /// The type of every cell, if they agree.
    pub fn uniform(&self) -> Option<Scalar> {
        let first = self.cells.first()?.scalar?;
        let agree = self.cells.iter().all(|cell| cell.scalar == Some(first));
        agree.then_some(first)
    }

    /// The bytes that are not padding.
    pub fn used_bytes(&self) -> u64 {
        self.cells.iter().map(|cell| cell.bytes).sum()
    }

    /// The cell that holds a byte.
    pub fn at(&self, offset: u64) -> Option<&Cell> {
        let holds = |cell: &&Cell| (cell.offset..cell.offset + cell.bytes).contains(&offset);
        self.cells.iter().find(holds)
    }

    /// The first cell of a field.
    pub fn field(&self, path: &str) -> Option<&Cell> {
        self.cells.iter().find(|cell| cell.path == path)
    }

    fn empty(bytes: u64) -> Self {
        let cells = Vec::new();
        Self { cells, bytes }
    }

    fn push(&mut self, cell: Cell) -> Option<()> {
        (self.cells.len() < MOST_CELLS).then(|| self.cells.push(cell))
    }

    fn add_layout(&mut self, layout: &Layout, path: &str, offset: u64) -> Option<()> {
        let bytes = layout.bytes;
        let scalar = match &layout.shape {
            Shape::Vector(element, count) | Shape::Array(element, count) => {
                let mut offsets = (0..*count).map(|index| offset + index * element.bytes);
                return offsets.try_for_each(|offset| self.add_layout(element, path, offset));
            }
            Shape::Struct(fields) => {
                return fields.iter().try_for_each(|(name, start, field)| {
                    self.add_layout(field, &join(path, name), offset + start)
                });
            }
            Shape::Scalar(number) => Some(Scalar {
                is_float: *number == Number::Float,
                bytes,
            }),
            Shape::Opaque => None,
        };
        self.push(Cell {
            path: path.to_owned(),
            offset,
            bytes,
            scalar,
            type_name: layout.name.clone(),
            swapped: false,
        })
    }

    fn add_dtype(&mut self, dtype: &Dtype, path: &str, offset: u64) -> Option<()> {
        let parts = if dtype.kind == 'c' { 2 } else { 1 };
        let bytes = dtype.bytes / parts;
        for offset in (0..dtype.count * parts).map(|index| offset + index * bytes) {
            for (name, start, field) in &dtype.fields {
                self.add_dtype(field, &join(path, name), offset + start)?;
            }
            if dtype.fields.is_empty() {
                let is_float = matches!(dtype.kind, 'f' | 'c');
                self.push(Cell {
                    path: path.to_owned(),
                    offset,
                    bytes,
                    scalar: (!dtype.is_raw()).then_some(Scalar { is_float, bytes }),
                    type_name: dtype.name(),
                    swapped: dtype.swapped,
                })?;
            }
        }
        Some(())
    }
}

fn join(path: &str, name: &str) -> String {
    if path.is_empty() {
        name.to_owned()
    } else {
        format!("{path}.{name}")
    }
}

/// The Python expression for a dtype with the device's layout.
pub fn numpy_spelling(layout: &Layout) -> String {
    let bits = layout.bytes * 8;
    match &layout.shape {
        Shape::Scalar(Number::Float) => format!("np.float{bits}"),
        Shape::Scalar(Number::Signed) => format!("np.int{bits}"),
        Shape::Scalar(Number::Unsigned) => format!("np.uint{bits}"),
        Shape::Vector(element, count) | Shape::Array(element, count) => {
            format!("({}, {count})", numpy_spelling(element))
        }
        Shape::Struct(fields) => {
            let list = |item: fn(&(String, u64, Layout)) -> String| {
                fields.iter().map(item).collect::<Vec<_>>().join(", ")
            };
            format!(
                r#"np.dtype({{"names": [{}], "formats": [{}], "offsets": [{}], "itemsize": {}}})"#,
                list(|field| format!("{:?}", field.0)),
                list(|field| numpy_spelling(&field.2)),
                list(|field| field.1.to_string()),
                layout.bytes,
            )
        }
        Shape::Opaque => format!("\"V{}\"", layout.bytes),
    }
}
