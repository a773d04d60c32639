//! What to call a work-item, an element and an access.

use std::fmt::{self, Display, Write};

use super::Explainer;
use crate::model::{Mode, Region, Role, Site, Storage};
use crate::record::Fault;
use crate::{Layout, Shape};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct WorkItem {
    pub global: [u64; 3],
    pub group: [u64; 3],
    dimensions: usize,
}

fn coordinates(mut linear: u64, sizes: [u64; 3]) -> [u64; 3] {
    sizes.map(|size| {
        let coordinate = linear % size.max(1);
        linear /= size.max(1);
        coordinate
    })
}

impl WorkItem {
    fn spell(&self, ids: [u64; 3]) -> String {
        let ids: Vec<_> = ids[..self.dimensions].iter().map(u64::to_string).collect();
        if let [only] = &ids[..] {
            only.clone()
        } else {
            format!("({})", ids.join(", "))
        }
    }

    pub fn group_name(&self) -> String {
        format!("work-group {}", self.spell(self.group))
    }
}

impl Display for WorkItem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "work-item {}", self.spell(self.global))
    }
}

impl Explainer<'_> {
    pub fn local_size(&self, fault: &Fault) -> [u64; 3] {
        let seen = [0, 16, 32].map(|shift| (fault.shape >> shift & 0xffff).max(1));
        self.plan.launch.local.unwrap_or(seen)
    }

    /// How far into a region its argument points.
    pub fn offset_of(&self, region: &Region) -> i64 {
        let shared = self.plan.launch.buffer(region).and_then(|it| it.shared);
        shared.map_or(0, |it| it.offset as i64)
    }

    /// What lies at a byte of a region, such as an element or a pixel.
    pub fn object_at(&self, region: &Region, offset: u64) -> String {
        match self.plan.launch.image(region) {
            Some(image) => format!("{} of `{}`", image.pixel_at(offset), region.name),
            None if region.storage == Storage::Heap => {
                format!("byte {} of a shared allocation", offset as i64)
            }
            None => region.element_at((offset as i64).wrapping_sub(self.offset_of(region))),
        }
    }

    /// The work-item that reported a fault.
    pub fn reporter(&self, fault: &Fault) -> WorkItem {
        self.work_item(fault, fault.id)
    }

    /// The work-item with an id, as `_ck_enter` makes them.
    pub fn work_item(&self, fault: &Fault, id: u64) -> WorkItem {
        let (launch, sizes) = (&self.plan.launch, self.local_size(fault));
        if self.model.synchronises {
            let bits = (fault.shape >> 48).min(63);
            let groups = [0, 1, 2].map(|it| launch.global[it].div_ceil(sizes[it]));
            return self.member(fault, coordinates(id >> bits, groups), id % (1 << bits));
        }
        let index = coordinates(id, launch.global);
        WorkItem {
            global: [0, 1, 2].map(|it| launch.offset[it] + index[it]),
            group: [0, 1, 2].map(|it| index[it] / sizes[it]),
            dimensions: launch.dimensions,
        }
    }

    /// The work-item with a linear local id in a group.
    pub fn member(&self, fault: &Fault, group: [u64; 3], id: u64) -> WorkItem {
        let (launch, sizes) = (&self.plan.launch, self.local_size(fault));
        let local = coordinates(id, sizes);
        WorkItem {
            global: [0, 1, 2].map(|it| launch.offset[it] + group[it] * sizes[it] + local[it]),
            group,
            dimensions: launch.dimensions,
        }
    }
}

impl Region {
    /// Its name in a message about an access. The heap has none, so the access stands for it.
    pub(super) fn name_at(&self, site: &Site) -> String {
        match self.storage {
            Storage::Heap => format!("the shared memory that `{}` is in", site.subject),
            _ => format!("`{}`", self.name),
        }
    }

    /// The element at a byte, such as `points[3].mass`. It may lie outside the region.
    fn element_at(&self, offset: i64) -> String {
        let bytes = self.element.bytes as i64;
        if bytes == 0 || (self.is_reinterpreted && offset % bytes != 0) {
            return format!("byte {offset} of `{}`", self.name);
        }
        let (mut index, mut subscripts) = (offset.div_euclid(bytes), String::new());
        for &length in self.lengths.iter().skip(1).rev() {
            let length = length.max(1) as i64;
            subscripts = format!("[{}]{subscripts}", index.rem_euclid(length));
            index = index.div_euclid(length);
        }
        if self.argument.is_some() || !self.lengths.is_empty() || index != 0 {
            subscripts = format!("[{index}]{subscripts}");
        }
        let part = part_at(&self.element, offset.rem_euclid(bytes) as u64, self.granule);
        format!("`{}{subscripts}{part}`", self.name)
    }
}

/// The member or component at a byte, down to parts of `granule` bytes.
fn part_at(mut layout: &Layout, mut offset: u64, granule: u64) -> String {
    let mut path = String::new();
    loop {
        let (start, part) = match &layout.shape {
            Shape::Struct(fields) => {
                let Some((name, start, field)) = fields.iter().rfind(|it| it.1 <= offset) else {
                    break;
                };
                let _ = write!(path, ".{name}");
                (*start, field)
            }
            Shape::Array(element, _) if element.bytes > 0 => {
                let _ = write!(path, "[{}]", offset / element.bytes);
                (offset - offset % element.bytes, &**element)
            }
            Shape::Vector(component, components)
                if granule < layout.bytes.min(16) && component.bytes > 0 =>
            {
                let _ = match (offset / component.bytes) as usize {
                    component @ 0..4 if *components <= 4 => {
                        write!(path, ".{}", &"xyzw"[component..=component])
                    }
                    component => write!(path, ".s{component:x}"),
                };
                break;
            }
            _ => break,
        };
        (layout, offset) = (part, offset - start);
    }
    path
}

impl Site {
    pub(super) fn verb(&self) -> &'static str {
        match self.mode() {
            _ if self.is_widening => "writes",
            Mode::Read => "reads",
            Mode::Write => "writes",
            Mode::Update => "reads and writes",
            Mode::AtomicRead => "atomically reads",
            Mode::AtomicWrite => "atomically writes",
            Mode::AtomicUpdate => "atomically updates",
        }
    }

    pub(super) fn noun(&self) -> &'static str {
        if self.mode().writes() {
            "write"
        } else {
            "read"
        }
    }

    /// Who makes the access: `work_item`, unless the whole group does.
    pub(super) fn actor(&self, work_item: impl Display) -> String {
        match self.role {
            Role::Copy(_) => "this copy".into(),
            _ => work_item.to_string(),
        }
    }
}
