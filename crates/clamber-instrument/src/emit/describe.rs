//! Gathers what the host needs to know of a rewritten kernel.

use clamber_report::Location;

use super::Writer;
use crate::analysis::Atomic;
use crate::model::{Mode, Model, Region};
use crate::syntax::{Form, Kind};
use crate::{Parameter, Space};

/// The variable in which the functions of `clamber/group.h` keep the size of the group.
const GROUP_SIZE: &str = "size";

impl Writer<'_> {
    pub fn finish(mut self, site_bits: u32) -> Model {
        let analysis = self.analysis;
        let kernel = analysis.function(0);
        for &(instance, node, what) in analysis
            .blind_spots
            .iter()
            .filter(|_| self.checks.memory)
            .collect::<Vec<_>>()
        {
            self.note_gap(instance, node, what);
        }
        if self.checks.races && !self.follows_groups() {
            let why = "races within a work-group are not checked: it synchronises sub-groups";
            self.gaps.insert(why.into());
        }
        let mut partial_barriers = Vec::new();
        for fence in analysis.fences.iter().filter(|fence| fence.is_barrier) {
            for (space, is_covered) in [
                (Space::Local, fence.covers_local),
                (Space::Global, fence.covers_global),
            ] {
                if !is_covered {
                    partial_barriers.push((
                        space,
                        fence.time,
                        self.locate(fence.instance, &fence.call.span),
                    ));
                }
            }
        }
        let words = self.word(analysis.regions.len()).unwrap_or_default();
        let macros = self.macros(site_bits, words);
        let unit = |(index, unit): (usize, &crate::source::Unit)| {
            (
                macros.clone(),
                self.unit_text(index),
                unit.options.of_checked_source(),
            )
        };
        let defines = |name| self.units[0].dialect.defines(name);
        Model {
            name: kernel.name.clone(),
            parameters: kernel
                .parameters
                .iter()
                .enumerate()
                .map(|(index, &it)| self.parameter(index, it))
                .collect(),
            units: self.units.iter().enumerate().map(unit).collect(),
            regions: (0..analysis.regions.len())
                .map(|region| self.region(region))
                .collect(),
            partial_barriers,
            stated_group: self.stated_group(),
            site_bits,
            words,
            synchronises: analysis.depends_on_groups(),
            indexes_local_arrays: self.indexes_local_arrays,
            global_sink: self.sink(Space::Global),
            local_overhead: self.sink(Space::Local)
                + 4 * u64::from(self.group_words())
                + 2 * self.sink_alignment,
            has_long_atomics: defines("cl_khr_int64_base_atomics"),
            has_long_maximum: defines("cl_khr_int64_extended_atomics"),
            gaps: self.gaps.into_iter().collect(),
            sites: self.sites,
        }
    }

    fn stated_group(&self) -> Option<(u64, Location)> {
        let (tree, calls) = (self.analysis.tree, &self.analysis.calls);
        let is_size = |kind: &Kind| matches!(*kind, Kind::Declare(it) if tree.variables[it].name == GROUP_SIZE);
        let mut instances = calls.instances.iter().enumerate();
        instances.find_map(|(index, instance)| {
            let (entry, mut size) = (instance.entry.as_ref()?, None);
            calls.body(tree, index).each(&mut |node| {
                if is_size(&node.kind) {
                    size = node.children.first().and_then(|value| value.constant());
                }
            });
            let size = size?.try_into().ok()?;
            Some((size, self.locate(entry.caller, &entry.span)))
        })
    }

    fn parameter(&self, index: usize, variable: usize) -> Parameter {
        let analysis = self.analysis;
        let variable = &analysis.tree.variables[variable];
        let region = analysis
            .regions
            .iter()
            .position(|it| it.argument == Some(index));
        let declared = self.locate(0, &variable.name_span);
        let first = |writes: bool| {
            let test = |mode: Mode| if writes { mode.writes() } else { mode.reads() };
            let mut accesses = region
                .into_iter()
                .flat_map(|region| analysis.accesses_to(region));
            let access = accesses
                .find(|it| test(it.mode))
                .map(|it| (it.instance, it.shown));
            let mut images = analysis.image_uses.iter();
            let image = images
                .find(|it| (it.0, it.1) == (index, writes))
                .map(|it| (it.2, it.3));
            let is_opaque = region.is_some_and(|region| analysis.regions[region].is_opaque);
            let found = access
                .or(image)
                .map(|(instance, node)| self.locate(instance, &node.span));
            found.or_else(|| is_opaque.then(|| declared.clone()))
        };
        Parameter {
            name: variable.name.clone(),
            space: region.map(|region| analysis.regions[region].space),
            layout: variable.ty.pointee().unwrap_or(&variable.ty).layout(),
            read: first(false),
            written: first(true),
            reinterpreted: region.is_some_and(|region| analysis.regions[region].is_reinterpreted),
            declared,
        }
    }

    fn region(&self, index: usize) -> Region {
        let region = &self.analysis.regions[index];
        let variable = &self.analysis.tree.variables[region.variable];
        let mut ty = region
            .argument
            .and(variable.ty.pointee())
            .unwrap_or(&variable.ty);
        let mut lengths = Vec::new();
        while let (Form::Array(element, length), None) = (&ty.form, region.argument) {
            lengths.push(*length);
            ty = element;
        }
        let accesses = self.analysis.accesses_to(index);
        let has = |test: fn(Mode) -> bool| accesses.clone().any(|access| test(access.mode));
        let own_element = accesses
            .clone()
            .next()
            .and_then(|access| access.own_element);
        Region {
            name: variable.name.clone(),
            declared: self.units[variable.unit].text.locate(&variable.name_span),
            space: region.space,
            argument: region.argument,
            word: self.word(index),
            bytes: variable.ty.bytes,
            element: ty.layout(),
            lengths,
            granule: self.granule(index),
            is_watched: self.watched.contains_key(&index),
            is_reinterpreted: region.is_reinterpreted,
            is_read: has(Mode::reads),
            is_written: has(Mode::writes),
            is_used_plainly: (accesses.clone()).any(|it| !it.mode.is_atomic() || it.is_narrow),
            is_written_plainly: has(|mode| mode.writes() && !mode.is_atomic()),
            is_read_atomically: region.accesses.iter().any(|&it| {
                let access = &self.analysis.accesses[it];
                access.mode == Mode::AtomicRead
                    || access.atomic == Some(Atomic::CompareSwap)
                    || self.analysis.idioms[it].is_guess
            }),
            is_opaque: region.is_opaque,
            own_element: own_element
                .filter(|_| accesses.clone().all(|it| it.own_element == own_element)),
        }
    }
}
