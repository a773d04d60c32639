//! Gathers what the host needs to know of a rewritten kernel.

use clamber_report::Location;

use super::Writer;
use super::memory_checks::MemoryChecks;
use crate::analysis::Atomic;
use crate::ids::{InstanceId, RegionId, UnitId, VariableId};
use crate::model::{FenceFlag, Mode, Model, Region, RewrittenUnit};
use crate::syntax::{Form, Kind};
use crate::{Parameter, Space};

/// The variable in which the functions of `clamber/group.h` keep the size of the group.
const GROUP_SIZE: &str = "size";

impl Writer<'_> {
    pub fn finish(mut self, memory: &MemoryChecks, site_bits: u32) -> Model {
        let analysis = self.analysis;
        let kernel = analysis.function(InstanceId::KERNEL);
        for &access in &memory.of_unknown_extent {
            let access = &analysis.accesses[access];
            self.note_gap(
                access.instance,
                access.shown,
                "accesses to memory of unknown extent",
            );
        }
        for &(instance, node, what) in analysis
            .unchecked
            .iter()
            .filter(|_| self.checks.memory)
            .collect::<Vec<_>>()
        {
            self.note_gap(instance, node, what);
        }
        if self.checks.races && !self.follows_groups() {
            let why =
                "races within a work-group are not checked: it has a barrier in inline assembly";
            self.gaps.insert(why.into());
        }
        let mut partial_barriers = Vec::new();
        for fence in analysis.fences.iter().filter(|fence| fence.is_barrier) {
            for flag in [FenceFlag::Local, FenceFlag::Global, FenceFlag::Image] {
                if !fence.may_have(flag) {
                    partial_barriers.push((
                        flag,
                        fence.time,
                        self.locate(fence.instance, &fence.call.span),
                    ));
                }
            }
        }
        let words = memory.word(analysis.regions.next_key()).unwrap_or_default();
        let macros = self.macros(memory, site_bits, words);
        let unit = |(id, unit): (UnitId, &crate::source::Unit)| RewrittenUnit {
            macros: macros.clone(),
            text: self.types(memory) + &self.unit_text(id),
            build_options: unit.options.of_checked_source(),
        };
        let defines = |name| self.units[UnitId::FIRST].dialect.defines(name);
        Model {
            name: kernel.name.clone(),
            parameters: kernel
                .parameters
                .iter()
                .enumerate()
                .map(|(index, &it)| self.parameter(index, it))
                .collect(),
            units: self.units.iter_enumerated().map(unit).collect(),
            regions: analysis
                .regions
                .keys()
                .map(|region| self.region(memory, region))
                .collect(),
            partial_barriers,
            has_image_fence: self.has_image_fence(memory),
            stated_group: self.stated_group(),
            site_bits,
            words,
            synchronises: analysis.depends_on_groups(),
            global_barriers: analysis.global_barriers,
            indexes_local_arrays: memory.indexes_local_arrays,
            global_sink: memory.sink(Space::Global),
            scratch_bytes: self.scratch_bytes(memory),
            has_long_atomics: crate::plan::LONG_ATOMICS.into_iter().all(defines),
            syncs_sub_groups: analysis.syncs_sub_groups,
            has_partial_exchange: analysis.has_partial_exchange,
            gaps: self.gaps.into_iter().collect(),
            sites: self.sites.all,
            calls: self.paths.calls,
            skeleton: None,
        }
    }

    pub fn stated_group(&self) -> Option<(u64, Location)> {
        let (tree, calls) = (self.analysis.tree, &self.analysis.calls);
        let is_size = |kind: &Kind| matches!(*kind, Kind::Declare(it) if tree.variables[it].name == GROUP_SIZE);
        let mut instances = calls.instances.iter_enumerated();
        instances.find_map(|(index, instance)| {
            let (entry, mut size) = (instance.entry.as_ref()?, None);
            calls.body(tree, index).each(&mut |node| {
                if is_size(&node.kind) {
                    size = node.value().and_then(|value| value.constant());
                }
            });
            let size = size?.try_into().ok()?;
            Some((size, self.locate(entry.caller, &entry.span)))
        })
    }

    fn parameter(&self, index: usize, variable: VariableId) -> Parameter {
        let analysis = self.analysis;
        let variable = &analysis.tree.variables[variable];
        let region = analysis.regions.position(|it| it.argument == Some(index));
        let declared = self.locate(InstanceId::KERNEL, &variable.name_span);
        let first = |writes: bool| {
            let test = |mode: Mode| if writes { mode.writes() } else { mode.reads() };
            let mut accesses = region
                .into_iter()
                .flat_map(|region| analysis.accesses_to(region));
            let access = accesses
                .find(|it| test(it.mode))
                .map(|it| (it.instance, it.shown));
            let is_opaque = region.is_some_and(|region| analysis.regions[region].is_opaque);
            let found = access.map(|(instance, node)| self.locate(instance, &node.span));
            found.or_else(|| is_opaque.then(|| declared.clone()))
        };
        Parameter {
            name: variable.name.clone(),
            space: (region.map(|region| analysis.regions[region].space))
                .filter(|_| variable.ty.pointee().is_some()),
            layout: variable.ty.pointee().unwrap_or(&variable.ty).layout(),
            read: first(false),
            written: first(true),
            reinterpreted: region.is_some_and(|region| analysis.regions[region].is_reinterpreted),
            declared,
        }
    }

    fn region(&self, memory: &MemoryChecks, index: RegionId) -> Region {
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
            storage: region.storage,
            argument: region.argument,
            word: memory.word(index),
            bytes: variable.ty.bytes,
            element: ty.layout(),
            lengths,
            alignment: ty.alignment,
            granule: memory.granule(index),
            has_map: memory.regions.get(&index) == Some(&true),
            is_checked: memory.regions.contains_key(&index),
            is_reinterpreted: region.is_reinterpreted,
            may_be_misaligned: memory.may_be_misaligned(index),
            is_read: has(Mode::reads),
            is_written: has(Mode::writes),
            is_used_plainly: (accesses.clone())
                .any(|it| !it.mode.is_atomic() || it.narrow_scope.is_some()),
            is_written_plainly: (accesses.clone()).any(|it| it.mode.writes() && !it.is_atomic()),
            is_read_atomically: region.accesses.iter().any(|&it| {
                let access = &self.analysis.accesses[it];
                access.mode == Mode::AtomicRead
                    || access.atomic == Some(Atomic::CompareSwap)
                    || self.analysis.idioms[it].is_speculative
            }),
            takes_unset_fields: memory.struct_copies.targets.contains(&index),
            is_opaque: region.is_opaque,
            own_element: own_element
                .filter(|_| accesses.clone().all(|it| it.own_element == own_element)),
        }
    }
}
