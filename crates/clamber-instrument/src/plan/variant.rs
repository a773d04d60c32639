//! A plan as the kernel gets it: macros, and arguments after the user's own.

use std::fmt::{Display, Write};

use typed_index_collections::TiVec;

use super::Planner;
use crate::ids::RegionId;
use crate::model::{Region, Storage};
use crate::{Argument, Hidden, Kernel, Space, layout};

/// What the bits of a region's options decide.
const CHECK_NAMES: [(u32, &str); 5] = [
    (layout::PROVED_IN_BOUNDS, "bounds"),
    (layout::CHECKS_ALIGNMENT, "alignment"),
    (layout::SHADOWED, "races"),
    (layout::MAPPED, "uninitialised reads"),
    (layout::EXTENTS, "which bytes are used"),
];

/// All that a built kernel depends on of its launch. Every launch looks for its variant, so the
/// macros are written only when one is built.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// The hidden parameters before the last, which has the launch's words.
    pointers: Vec<Pointer>,
    options: TiVec<RegionId, u32>,
    /// The value of each argument that is a sampler.
    samplers: Vec<(usize, String)>,
    spills: bool,
    loops_end: bool,
    has_large_sinks: bool,
    has_offset: bool,
    dimensions: usize,
    required_group: Option<[u64; 3]>,
    /// Covers the local ids in each dimension.
    local_masks: Option<[u64; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Pointer {
    Record,
    Shadow,
    LocalPool,
    Scratch,
    Written(RegionId),
    Allocations,
    Variables,
}

impl Pointer {
    /// What it points to, and its name.
    fn declaration(self) -> (&'static str, String) {
        let (target, name) = match self {
            Self::Record => ("__global uint", "_ck_record"),
            Self::Shadow => ("__global ulong", "_ck_shadow_buffer"),
            Self::LocalPool => ("__local ulong", "_ck_local_pool"),
            Self::Scratch => ("__local uchar", "_ck_scratch"),
            Self::Written(region) => return ("__global uchar", format!("_ck_written{region}")),
            Self::Allocations => ("__global const _ck_allocation", "_ck_allocations"),
            Self::Variables => ("__global uchar", "_ck_variables"),
        };
        (target, name.to_owned())
    }
}

fn bytes_of(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|it| it.to_le_bytes()).collect()
}

impl Planner<'_> {
    /// The variant that suits the launch, and the hidden arguments that it declares.
    pub fn arguments(&self, has_large_sinks: bool) -> (Variant, Vec<Hidden>) {
        let (model, launch) = (&self.kernel.model, self.launch);
        let (mut pointers, mut hidden) = (Vec::new(), Vec::new());
        let mut add = |pointer, argument| {
            pointers.push(pointer);
            hidden.push(argument);
        };
        add(Pointer::Record, Hidden::Record);
        if self.global_words > 0 {
            add(Pointer::Shadow, Hidden::Shadow(self.shadow_use()));
        }
        if self.local_words > 0 && !self.spills {
            add(Pointer::LocalPool, Hidden::Local(8 * self.local_words));
        }
        if model.scratch_bytes > 0 {
            add(Pointer::Scratch, Hidden::Local(model.scratch_bytes));
        }
        for (index, region, _) in self.regions() {
            if let (Space::Global, Some(argument)) = (region.space, region.argument)
                && self.options[index] & layout::MAPPED != 0
            {
                add(Pointer::Written(index), Hidden::Written(argument));
            }
        }
        if !self.allocations.is_empty() && self.heap().is_some() {
            let table = bytes_of(self.allocations.as_flattened());
            add(Pointer::Allocations, Hidden::Table(table));
        }
        if self.kernel.has_variables() {
            add(Pointer::Variables, Hidden::Variables);
        }
        hidden.push(Hidden::Value(bytes_of(&self.words)));

        let sampler = |(index, argument): (usize, &Argument)| match argument {
            Argument::Sampler(sampler) => Some((index, sampler.text())),
            _ => None,
        };
        let masks = |sizes: [u64; 3]| sizes.map(|size| size.next_power_of_two() - 1);
        let variant = Variant {
            pointers,
            options: self.options.clone(),
            samplers: Vec::from_iter(launch.arguments.iter().enumerate().filter_map(sampler)),
            spills: self.spills,
            loops_end: self.proof.loops_end,
            has_large_sinks,
            has_offset: launch.offset != [0; 3],
            dimensions: launch.dimensions,
            required_group: launch.local.filter(|_| launch.requires_local),
            local_masks: (launch.local.filter(|_| model.indexes_local_arrays)).map(masks),
        };
        (variant, hidden)
    }
}

impl Variant {
    /// Whether the shadow of local memory lies in local memory.
    pub fn has_local_pool(&self) -> bool {
        self.pointers.contains(&Pointer::LocalPool)
    }

    /// A hidden parameter, or a null pointer of its type if this variant lacks it.
    fn value_of(&self, pointer: Pointer) -> String {
        let (target, name) = pointer.declaration();
        match self.pointers.contains(&pointer) {
            true => name,
            false => format!("(({target} *)0)"),
        }
    }

    /// Comments that tell a reader of the source which checks of memory it has.
    pub(crate) fn summary(&self, kernel: &Kernel) -> String {
        let regions = kernel.model.regions.iter().zip(&self.options);
        let line = |(region, options): (&Region, &u32)| {
            let work = options ^ layout::PROVED_IN_BOUNDS;
            let checks = CHECK_NAMES.iter().filter(|it| work & it.0 != 0);
            let checks = Vec::from_iter(checks.map(|it| it.1)).join(", ");
            // An array's subscripts are checked even where its addresses need not be.
            ((region.is_checked || !region.lengths.is_empty()) && !checks.is_empty())
                .then(|| format!("// Checked in {:?}: {checks}\n", region.name))
        };
        regions.filter_map(line).collect()
    }

    pub(crate) fn macros(&self, kernel: &Kernel) -> String {
        let mut macros = String::new();
        let mut define = |name: &str, value: &dyn Display| {
            let _ = writeln!(macros, "#define _CK_{name} {value}");
        };
        define("SHADOW_BUFFER", &self.value_of(Pointer::Shadow));
        let pool = match self.spills {
            true => format!(
                "(_ck_shadow_buffer + _ck_launch.word[{}])",
                layout::POOL_WORD
            ),
            false => self.value_of(Pointer::LocalPool),
        };
        define("POOL", &pool);
        let mut has_global_shadow = false;
        for (index, region) in kernel.model.regions.iter_enumerated() {
            let (options, is_global) = (self.options[index], region.space == Space::Global);
            define(&format!("R{index}"), &options);
            has_global_shadow |= is_global && options & layout::SHADOWED != 0;
            if is_global && region.argument.is_some() {
                define(
                    &format!("MAP{index}"),
                    &self.value_of(Pointer::Written(index)),
                );
            }
            if region.storage == Storage::Heap && region.is_checked {
                define("ALLOCATIONS", &self.value_of(Pointer::Allocations));
            }
        }
        for (index, sampler) in &self.samplers {
            define(&format!("SAMPLER{index}"), sampler);
        }
        let declared = self.pointers.iter().map(|it| it.declaration());
        let declared =
            String::from_iter(declared.map(|(target, name)| format!("{target} *{name}, ")));
        define(
            "HIDDEN",
            &format!("{declared}const _ck_parameters _ck_launch"),
        );

        let sinks = match self.has_large_sinks {
            true => "_ck_shadow_buffer",
            false => "(_ck_record + _CK_SINKS_AT / 4)",
        };
        define("SINKS", &format!("((__global uchar *){sinks})"));
        define("LONG_ATOMICS", &u8::from(kernel.has_long_atomics));
        define("FLAG_BITS", &kernel.flag_bits());
        define("LOOPS_END", &u8::from(self.loops_end));
        define("SPILLS", &u8::from(self.spills));
        define(
            "LOCAL_SHADOW",
            &u8::from(self.spills || self.has_local_pool()),
        );
        define("GLOBAL_SHADOW", &u8::from(has_global_shadow));
        define("HAS_OFFSET", &u8::from(self.has_offset));
        define("DIMENSIONS", &self.dimensions);
        let shape = (self.required_group)
            .map(|[x, y, z]| format!("__attribute__((reqd_work_group_size({x}, {y}, {z})))"));
        define("GROUP_SHAPE", &shape.unwrap_or_default());
        for dimension in 0..3 {
            let mask = self.local_masks.map(|masks| masks[dimension].to_string());
            define(
                &format!("LOCAL_MASK{dimension}"),
                &mask.unwrap_or("~(size_t)0".into()),
            );
        }
        macros
    }
}
