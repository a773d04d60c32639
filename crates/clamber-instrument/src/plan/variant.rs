//! A plan as the kernel gets it: macros, and arguments after the user's own.

use std::fmt::Write;

use super::Planner;
use crate::ids::RegionId;
use crate::model::Region;
use crate::{Argument, Hidden, Space, layout};

impl Planner<'_> {
    /// The macros that describe the launch, and the hidden arguments that they declare.
    pub fn arguments(&self, has_large_sinks: bool) -> (String, Vec<Hidden>) {
        let mut macros = String::new();
        let mut define = |name: &str, value: &dyn std::fmt::Display| {
            let _ = writeln!(macros, "#define _CK_{name} {value}");
        };
        let (mut declared, mut hidden) = (Vec::new(), Vec::new());
        let mut pointer = |ty: &str, name: &str, argument: Option<Hidden>| {
            let Some(argument) = argument else {
                return format!("(({ty} *)0)");
            };
            declared.push(format!("{ty} *{name}"));
            hidden.push(argument);
            name.to_owned()
        };
        pointer("__global uint", "_ck_record", Some(Hidden::Record));
        let shadow = (self.global_words > 0).then_some(Hidden::Shadow(8 * self.global_words));
        define(
            "SHADOW_BUFFER",
            &pointer("__global ulong", "_ck_shadow_buffer", shadow),
        );
        let pool = match self.spills {
            true => format!(
                "(_ck_shadow_buffer + _ck_launch.word[{}])",
                layout::POOL_WORD
            ),
            false => {
                let shadow = (self.local_words > 0).then_some(Hidden::Local(8 * self.local_words));
                pointer("__local ulong", "_ck_local_pool", shadow)
            }
        };
        define("POOL", &pool);
        let scratch = Some(self.kernel.model.scratch_bytes).filter(|&bytes| bytes > 0);
        pointer("__local uchar", "_ck_scratch", scratch.map(Hidden::Local));
        for (index, region, _) in self.regions() {
            define(&format!("R{index}"), &self.options[index]);
            if let (Space::Global, Some(argument)) = (region.space, region.argument) {
                let is_mapped = self.options[index] & layout::MAPPED != 0;
                let (name, map) = (format!("_ck_written{index}"), Hidden::Written(argument));
                let map = pointer("__global uchar", &name, is_mapped.then_some(map));
                define(&format!("MAP{index}"), &map);
            }
        }
        if self.heap().is_some() {
            let words = self.allocations.as_flattened().iter();
            let table = Vec::from_iter(words.flat_map(|it| it.to_le_bytes()));
            let table = (!table.is_empty()).then_some(Hidden::Table(table));
            let ty = "__global const _ck_allocation";
            define("ALLOCATIONS", &pointer(ty, "_ck_allocations", table));
        }
        if self.kernel.has_variables() {
            pointer("__global uchar", "_ck_variables", Some(Hidden::Variables));
        }
        for (index, argument) in self.launch.arguments.iter().enumerate() {
            if let Argument::Sampler(sampler) = argument {
                define(&format!("SAMPLER{index}"), &sampler.text());
            }
        }
        define(
            "HIDDEN",
            &format!("{}, const _ck_parameters _ck_launch", declared.join(", ")),
        );
        hidden.push(Hidden::Value(
            self.words.iter().flat_map(|it| it.to_le_bytes()).collect(),
        ));

        let sinks = if has_large_sinks {
            "_ck_shadow_buffer"
        } else {
            "(_ck_record + _CK_SINKS_AT / 4)"
        };
        define("SINKS", &format!("((__global uchar *){sinks})"));
        define("LONG_ATOMICS", &u8::from(self.kernel.has_long_atomics));
        define("FLAG_BITS", &self.kernel.flag_bits());
        define("SPILLS", &u8::from(self.spills));
        define("LOCAL_SHADOW", &u8::from(self.local_words > 0));
        let is_shadowed = |(index, region, _): (RegionId, &Region, _)| {
            region.space == Space::Global && self.options[index] & layout::SHADOWED != 0
        };
        define("GLOBAL_SHADOW", &u8::from(self.regions().any(is_shadowed)));
        define("HAS_OFFSET", &u8::from(self.launch.offset != [0; 3]));
        define("DIMENSIONS", &self.launch.dimensions);
        let required = self.launch.local.filter(|_| self.launch.requires_local);
        let shape = required
            .map(|[x, y, z]| format!("__attribute__((reqd_work_group_size({x}, {y}, {z})))"));
        define("GROUP_SHAPE", &shape.unwrap_or_default());
        let sizes = self
            .launch
            .local
            .filter(|_| self.kernel.model.indexes_local_arrays);
        for dimension in 0..3 {
            let mask = sizes.map(|sizes| (sizes[dimension].next_power_of_two() - 1).to_string());
            define(
                &format!("LOCAL_MASK{dimension}"),
                &mask.unwrap_or("~(size_t)0".into()),
            );
        }
        (macros, hidden)
    }
}
