//! The oracle's memory, which remembers every use of every shared byte. Buffers are sparse, so they may be huge.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use clamber_report::Kind;

use super::language::code::{Code, Shape};
use super::language::{Space, Word};
use super::launch::{Given, Setting};

/// What a launch did to memory.
#[derive(Debug, Default)]
pub struct Observed {
    /// With the name of the buffer or variable. A race is listed under the names of both sides.
    pub faults: BTreeSet<(Kind, Word)>,
    /// For each parameter, from the first to the last byte that was read, and that was written.
    /// They count from the start of its allocation.
    pub extents: Vec<[Range<u64>; 2]>,
    /// The last value of each byte that was written, by its allocation and its offset.
    pub written: BTreeMap<(usize, u64), u8>,
    pub has_atomics: bool,
    /// Whether a pointer was used that had never been set.
    pub has_wild_pointer: bool,
}

/// A work-item, at some time.
#[derive(Clone, Copy, PartialEq)]
pub struct Actor {
    pub group: usize,
    pub item: usize,
    /// The barriers that it has passed that cover local memory, and global memory.
    pub fences: [u32; 2],
}

#[derive(Clone, Copy)]
pub struct Pointer {
    /// The variables come first, and then the kernel's parameters.
    pub region: usize,
    pub offset: i64,
    /// Whether a subscript exceeded its array's length.
    pub has_strayed: bool,
}

impl Pointer {
    pub fn to(region: usize) -> Self {
        Self {
            region,
            offset: 0,
            has_strayed: false,
        }
    }
}

impl From<Pointer> for i128 {
    fn from(it: Pointer) -> Self {
        i128::from(it.has_strayed) << 96 | (it.region as i128) << 64 | i128::from(it.offset as u64)
    }
}

impl From<i128> for Pointer {
    fn from(bits: i128) -> Self {
        Self {
            region: (bits >> 64) as u32 as usize,
            offset: bits as i64,
            has_strayed: bits >> 96 != 0,
        }
    }
}

/// Why memory is loaded. An update counts towards the extent of the writes alone.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Read,
    Update,
    Atomic,
}

/// A variable or an argument.
struct Region {
    name: Word,
    home: Home,
    bytes: Range<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Home {
    Allocation(usize),
    Local,
    Private,
}

#[derive(Clone, Copy, PartialEq)]
struct Use {
    actor: Actor,
    region: usize,
    is_atomic: bool,
}

/// A byte of global or local memory.
#[derive(Default)]
struct Shared {
    /// The last that was written.
    value: Option<u8>,
    reads: Vec<Use>,
    writes: Vec<Use>,
}

/// A work-item's private memory, and how often any shared byte has changed.
pub type Snapshot = (Vec<Option<u8>>, u64);

pub struct Memory<'a> {
    setting: &'a Setting,
    /// The value of each of the kernel's parameters.
    pub arguments: Vec<i128>,
    regions: Vec<Region>,
    variables: usize,
    shared: BTreeMap<(Home, u64), Shared>,
    /// For each work-item of the group.
    private: Vec<Vec<Option<u8>>>,
    private_bytes: usize,
    changes: u64,
    junk: i128,
    observed: Observed,
}

impl Use {
    /// `fence` is the index in [`Actor::fences`] of the memory that both use.
    fn races_with(&self, other: &Self, fence: usize) -> bool {
        let (one, two) = (self.actor, other.actor);
        let is_ordered = one.item == two.item || one.fences[fence] != two.fences[fence];
        !(one.group == two.group && is_ordered || self.is_atomic && other.is_atomic)
    }
}

impl<'a> Memory<'a> {
    pub fn new(code: &Code, setting: &'a Setting, junk: i128) -> Self {
        let (mut local_bytes, mut private_bytes) = (0, 0);
        let mut reserve = |name, space, length: u64| {
            let (home, end) = match space {
                Space::Local => (Home::Local, &mut local_bytes),
                _ => (Home::Private, &mut private_bytes),
            };
            let start = u64::next_multiple_of(*end, 16);
            *end = start + length;
            Region {
                name,
                home,
                bytes: start..*end,
            }
        };
        let variables = code.variables.iter();
        let mut regions =
            Vec::from_iter(variables.map(|it| reserve(it.name, it.space, it.ty.bytes() as u64)));
        let mut arguments = Vec::new();
        for &(name, ref given) in &setting.arguments {
            arguments.push(match given {
                Given::Scalar(_, value) => *value,
                _ => Pointer::to(regions.len()).into(),
            });
            regions.push(match given.clone() {
                Given::Buffer { allocation, bytes } => Region {
                    name,
                    home: Home::Allocation(allocation),
                    bytes,
                },
                Given::Local(bytes) => reserve(name, Space::Local, bytes),
                Given::Null | Given::Scalar(..) => reserve(name, Space::Private, 0),
            });
        }
        Self {
            setting,
            observed: Observed {
                extents: vec![[0..0, 0..0]; arguments.len()],
                ..Observed::default()
            },
            arguments,
            regions,
            variables: code.variables.len(),
            shared: BTreeMap::new(),
            private: Vec::new(),
            private_bytes: private_bytes as usize,
            changes: 0,
            junk,
        }
    }

    pub fn start_group(&mut self, items: usize) {
        self.shared.split_off(&(Home::Local, 0));
        self.private = vec![vec![None; self.private_bytes]; items];
    }

    pub fn into_observed(mut self) -> Observed {
        for (place, byte) in self.shared {
            if let ((Home::Allocation(allocation), offset), Some(value)) = (place, byte.value) {
                self.observed.written.insert((allocation, offset), value);
            }
        }
        self.observed
    }

    pub fn snapshot(&self, actor: Actor) -> Snapshot {
        (self.private[actor.item].clone(), self.changes)
    }

    /// Sets each byte of a private variable, or unsets it.
    pub fn fill(&mut self, actor: Actor, variable: usize, value: Option<u8>) {
        let bytes = &self.regions[variable].bytes;
        self.private[actor.item][bytes.start as usize..bytes.end as usize].fill(value);
    }

    pub fn load(&mut self, actor: Actor, pointer: Pointer, shape: Shape, purpose: Purpose) -> i128 {
        // As a pointer, this is in no region.
        let junk = shape.ty.wrap(self.junk | i128::from(u32::MAX) << 64);
        let Some((home, bytes)) = self.locate(pointer, shape, purpose != Purpose::Read) else {
            return junk;
        };
        let is_atomic = purpose == Purpose::Atomic;
        let this = Use {
            actor,
            region: pointer.region,
            is_atomic,
        };
        let mut value = Some(0);
        for at in bytes.rev() {
            let byte = match home {
                Home::Private => self.private[actor.item][at as usize],
                Home::Local => *self.share(this, home, at, false),
                Home::Allocation(allocation) => (self.share(this, home, at, false))
                    .or(Some(self.setting.content(allocation, at))),
            };
            value = value
                .zip(byte)
                .map(|(high, low)| high << 8 | i128::from(low));
        }
        if value.is_none() {
            self.note(Kind::UninitializedRead, pointer.region);
        }
        value.map_or(junk, |it| shape.ty.wrap(it))
    }

    pub fn store(
        &mut self,
        actor: Actor,
        pointer: Pointer,
        shape: Shape,
        value: i128,
        is_atomic: bool,
    ) {
        let Some((home, bytes)) = self.locate(pointer, shape, true) else {
            return;
        };
        self.observed.has_atomics |= is_atomic;
        let this = Use {
            actor,
            region: pointer.region,
            is_atomic,
        };
        for (at, byte) in bytes.zip(value.to_le_bytes()) {
            match home {
                Home::Private => self.private[actor.item][at as usize] = Some(byte),
                _ => {
                    let old = self.share(this, home, at, true).replace(byte);
                    self.changes += u64::from(old != Some(byte));
                }
            }
        }
    }

    fn note(&mut self, kind: Kind, region: usize) {
        self.observed
            .faults
            .insert((kind, self.regions[region].name));
    }

    /// The bytes of an access, unless it is out of bounds or misaligned.
    fn locate(
        &mut self,
        pointer: Pointer,
        shape: Shape,
        writes: bool,
    ) -> Option<(Home, Range<u64>)> {
        self.observed.has_wild_pointer |= pointer.region >= self.regions.len();
        let Region {
            home, bytes: whole, ..
        } = self.regions.get(pointer.region)?;
        let last = (whole.end - whole.start) as i64 - shape.bytes as i64;
        if pointer.has_strayed || pointer.offset < 0 || pointer.offset > last {
            self.note(Kind::OutOfBounds, pointer.region);
            return None;
        }
        let start = whole.start + pointer.offset as u64;
        if !start.is_multiple_of(shape.alignment as u64) {
            self.note(Kind::MisalignedAccess, pointer.region);
            return None;
        }
        let end = start + shape.bytes as u64;
        if let Some(parameter) = pointer.region.checked_sub(self.variables) {
            // Those of local memory count from the argument's start.
            let origin = if *home == Home::Local { whole.start } else { 0 };
            let extent = &mut self.observed.extents[parameter][usize::from(writes)];
            let first = if extent.is_empty() {
                u64::MAX
            } else {
                extent.start
            };
            *extent = first.min(start - origin)..extent.end.max(end - origin);
        }
        Some((*home, start..end))
    }

    /// Compares a use of a shared byte with all earlier ones, and lends the byte.
    fn share(&mut self, this: Use, home: Home, at: u64, writes: bool) -> &mut Option<u8> {
        let byte = self.shared.entry((home, at)).or_default();
        let reads = if writes { &byte.reads[..] } else { &[] };
        let mut blamed = None;
        for other in byte.writes.iter().chain(reads) {
            if blamed != Some(other.region)
                && this.races_with(other, usize::from(home != Home::Local))
            {
                blamed = Some(other.region);
                let sides = [this.region, other.region].map(|it| self.regions[it].name);
                self.observed
                    .faults
                    .extend(sides.map(|name| (Kind::DataRace, name)));
            }
        }
        let alike = if writes {
            &mut byte.writes
        } else {
            &mut byte.reads
        };
        if alike.last() != Some(&this) {
            alike.push(this);
        }
        &mut byte.value
    }
}
