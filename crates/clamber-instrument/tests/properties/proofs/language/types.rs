//! C's types and conversions. Every value is an `i128`: a number, a float's bits, or up to 16 bytes.

use super::Word;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Constant,
    Local,
    Private,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    Bool,
    Integer {
        bytes: usize,
        is_signed: bool,
    },
    Float,
    Vector(&'static Type, usize),
    /// The one struct, which [`Type::ITEM`] defines.
    Item,
    Array(&'static Type, usize),
    Pointer {
        space: Space,
        is_const: bool,
        to: &'static Type,
    },
}

const fn integer(bytes: usize, is_signed: bool) -> Type {
    Type::Integer { bytes, is_signed }
}

const UCHAR: Type = integer(1, false);
const SHORT: Type = integer(2, true);
pub const INT: Type = integer(4, true);
pub const UINT: Type = integer(4, false);
pub const LONG: Type = integer(8, true);
pub const ULONG: Type = integer(8, false);

pub const INTEGERS: [(Word, Type); 8] = [
    ("char", integer(1, true)),
    ("uchar", UCHAR),
    ("short", SHORT),
    ("ushort", integer(2, false)),
    ("int", INT),
    ("uint", UINT),
    ("long", LONG),
    ("ulong", ULONG),
];

pub(super) const OTHERS: [(Word, Type); 5] = [
    ("void", Type::Void),
    ("bool", Type::Bool),
    ("float", Type::Float),
    ("Item", Type::Item),
    ("size_t", ULONG),
];

impl Type {
    pub const ITEM: &str =
        "typedef struct { int key; short tag; uchar flags[2]; int pair[2]; } Item;";

    pub fn named(word: &str) -> Option<Self> {
        let stem = word.trim_end_matches(char::is_numeric);
        let (_, scalar) = INTEGERS.into_iter().chain(OTHERS).find(|it| it.0 == stem)?;
        let lanes = word[stem.len()..].parse();
        Some(lanes.map_or(scalar, |lanes| Self::Vector(scalar.kept(), lanes)))
    }

    /// Types are few and small, so they are never freed, and can be copied.
    pub fn kept(self) -> &'static Self {
        Box::leak(Box::new(self))
    }

    /// As the oracle stores it. No pointer is ever in a buffer, so those are as wide as a value.
    pub fn bytes(self) -> usize {
        match self {
            Self::Void => 0,
            Self::Bool => 1,
            Self::Integer { bytes, .. } => bytes,
            Self::Float => 4,
            Self::Vector(lane, lanes) => lane.bytes() * lanes.next_power_of_two(),
            Self::Array(element, length) => element.bytes() * length,
            Self::Item | Self::Pointer { .. } => 16,
        }
    }

    pub fn alignment(self) -> usize {
        match self {
            Self::Item => 4,
            Self::Array(element, _) => element.alignment(),
            _ => self.bytes(),
        }
    }

    /// The offset and the type of a field or a component.
    pub fn member(self, name: &str) -> Option<(usize, Self)> {
        match (self, name) {
            (Self::Item, "key") => Some((0, INT)),
            (Self::Item, "tag") => Some((4, SHORT)),
            (Self::Item, "flags") => Some((6, Self::Array(&UCHAR, 2))),
            (Self::Item, "pair") => Some((8, Self::Array(&INT, 2))),
            (Self::Vector(lane, lanes), _) => {
                let index = "xyzw"[..lanes.min(4)].find(name)?;
                Some((index * lane.bytes(), *lane))
            }
            _ => None,
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Bool | Self::Integer { .. })
    }

    pub fn is_number(self) -> bool {
        self.is_integer() || self == Self::Float
    }

    pub fn is_signed(self) -> bool {
        matches!(
            self,
            Self::Integer {
                is_signed: true,
                ..
            }
        )
    }

    pub fn promoted(self) -> Self {
        if self.is_integer() && self.bytes() < 4 {
            INT
        } else {
            self
        }
    }

    /// The usual arithmetic conversions.
    pub fn common(self, other: Self) -> Self {
        let rank = |ty: &Self| (*ty == Self::Float, ty.bytes(), !ty.is_signed());
        std::cmp::max_by_key(self.promoted(), other.promoted(), rank)
    }

    /// The value that the low bytes of `bits` stand for.
    pub fn wrap(self, bits: i128) -> i128 {
        let spare = 128 - 8 * self.bytes() as u32;
        match self.is_signed() {
            true => bits << spare >> spare,
            false => ((bits as u128) << spare >> spare) as i128,
        }
    }

    /// A number of this type as one of another, or `None` if C does not say.
    pub fn convert(self, value: i128, to: Self) -> Option<i128> {
        let float = f32::from_bits(value as u32);
        match (self, to) {
            (Self::Float, Self::Float) => Some(value),
            (Self::Float, Self::Bool) => Some((float != 0.0).into()),
            (Self::Float, _) => {
                Some(float as i128).filter(|&it| !float.is_nan() && to.wrap(it) == it)
            }
            (_, Self::Float) => Some((value as f32).to_bits().into()),
            (_, Self::Bool) => Some((value != 0).into()),
            _ => Some(to.wrap(value)),
        }
    }
}

/// The bits of a vector, from its components.
pub fn pack(lane: Type, values: impl IntoIterator<Item = i128>) -> i128 {
    let bits = 8 * lane.bytes();
    let placed = (0..)
        .zip(values)
        .map(|(index, it)| (it & ((1 << bits) - 1)) << (index * bits));
    placed.fold(0, |all, it| all | it)
}
