//! Which image a call reads or writes, and with which sampler.

use clamber_clc::tokens;

use super::expressions::Exact;
use super::pointers::Cell;
use super::trace::{Access, Walker};
use crate::ids::{FactId, UnitId, VariableId};
use crate::model::Mode;
use crate::syntax::{Kind, Node, Qualified, Scope};

/// In bytes.
const WIDEST_PIXEL: u64 = 16;

/// Where a sampler's value comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sampler {
    /// The kernel's argument with this index.
    Argument(usize),
    /// The constant expression between two offsets of a unit.
    Literal(UnitId, usize, usize),
    /// The initialiser of a variable at program scope.
    Variable(VariableId),
}

/// The arguments of `read_image*`, `write_image*`, or a block read or write.
pub(crate) struct ImageArguments<'a> {
    pub image: &'a Node,
    pub sampler: Option<&'a Node>,
    pub coordinates: &'a Node,
    /// What a write stores.
    pub colour: Option<&'a Node>,
}

impl<'a> ImageArguments<'a> {
    /// `None` for the forms that take a mipmap level, the number of a sample or a block's shape.
    pub fn of(call: &'a Node, writes: bool) -> Option<Self> {
        let (image, sampler, coordinates, colour) = match call.arguments() {
            [image, coordinates, colour] if writes => (image, None, coordinates, Some(colour)),
            [image, sampler, coordinates] if sampler.ty.is_sampler() => {
                (image, Some(sampler), coordinates, None)
            }
            [image, coordinates] => (image, None, coordinates, None),
            _ => return None,
        };
        Some(Self {
            image,
            sampler,
            coordinates,
            colour,
        })
    }
}

impl Qualified {
    pub(crate) fn is_sampler(&self) -> bool {
        self.name == "sampler_t"
    }

    /// For an image, its number of dimensions and whether it is an array.
    pub(crate) fn image_shape(&self) -> Option<(usize, bool)> {
        let is_handle = |word: &&str| word.starts_with("image") && self.bytes == 0;
        let rest = tokens(&self.name).find(is_handle)?.strip_prefix("image")?;
        Some((rest.get(..1)?.parse().ok()?, rest.contains("array")))
    }
}

impl<'a> Walker<'a, '_> {
    pub fn sampler(&self, node: &Node) -> Option<Sampler> {
        let node = node.bare();
        if let Some(variable) = node.variable().filter(|_| node.ty.is_sampler()) {
            return match self.exact.get(&(self.frame.instance, variable)) {
                Some(&Exact::Sampler(sampler)) => Some(sampler),
                Some(&Exact::Argument(index)) => Some(Sampler::Argument(index)),
                _ => self
                    .is_at_program_scope(variable)
                    .then_some(Sampler::Variable(variable)),
            };
        }
        // The text is repeated wherever the sampler is used, which may be in another function.
        let is_local = &mut |it: &Node| match it.kind {
            Kind::Variable(variable) => !self.is_at_program_scope(variable),
            _ => matches!(it.kind, Kind::Call(_)),
        };
        let unit = self.calls.function(self.tree, self.frame.instance).unit;
        (!node.any(is_local)).then_some(Sampler::Literal(unit, node.span.start, node.span.end))
    }

    fn is_at_program_scope(&self, variable: VariableId) -> bool {
        self.tree.variables[variable].scope == Scope::Program
    }

    /// The access of one of Intel's block reads and writes, which may take parts of pixels.
    pub fn image_block(
        &mut self,
        call: &'a Node,
        mode: Mode,
        data: &[FactId],
    ) -> Option<Access<'a>> {
        let access = self.pixel(call, mode.writes(), data)?;
        // A read may start at any byte, and a write at any word.
        let stored = ImageArguments::of(call, mode.writes())?.colour;
        Some(Access {
            granule: stored.map_or(1, |it| it.ty.components().0.bytes.min(4)),
            ..access
        })
    }

    /// The access of a call that reads or writes a pixel. `data` is what its arguments depend on.
    pub fn pixel(&mut self, call: &'a Node, writes: bool, data: &[FactId]) -> Option<Access<'a>> {
        let mut arguments = call.arguments().iter();
        let image = arguments
            .find(|it| it.ty.image_shape().is_some())
            .unwrap_or(call.first_argument());
        let argument = match self.exactly(image.bare()) {
            Some(Exact::Argument(index)) => Some(index),
            _ => None,
        };
        let regions = &self.pointers.regions;
        let region = argument.and_then(|_| regions.position(|it| it.argument == argument));
        let sampler = ImageArguments::of(call, writes).and_then(|given| match given.sampler {
            Some(sampler) => self.sampler(sampler).map(Some),
            None => Some(None),
        });
        let (Some(region), Some(sampler)) = (region, sampler) else {
            let what = "such accesses to an image";
            self.trace.unchecked.push((self.frame.instance, call, what));
            self.trace.opaque_regions.extend(region);
            return None;
        };
        let mode = if writes { Mode::Write } else { Mode::Read };
        let cells = [Cell::Region(region)];
        Some(Access {
            shown: call,
            sampler,
            granule: WIDEST_PIXEL,
            ..self.access(image, mode, vec![region], &cells, data.to_vec(), data)
        })
    }
}
