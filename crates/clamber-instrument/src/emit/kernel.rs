//! The checker's state, and the macros that set it up and tear it down around the kernel's body.

use super::memory_checks::MemoryChecks;
use super::outlined::Outlined;
use super::{CORE, Writer};
use crate::ids::{InstanceId, RegionId, UnitId};
use crate::model::{FenceFlag, Storage};
use crate::source::Unit;
use crate::{Space, layout};

/// With more checks of shared memory than this, the shadow is updated by a call, which keeps the
/// driver's build short.
const MAX_INLINED_CHECKS: usize = 24;

impl Writer<'_> {
    pub fn group_words(&self) -> u32 {
        layout::LOCK_WORDS + self.locks.len() as u32
    }

    /// Whether the checks need the words that a group shares.
    fn shares_words(&self, memory: &MemoryChecks) -> bool {
        let mut regions = memory.regions.keys();
        let has_local = regions.any(|&it| self.analysis.regions[it].space == Space::Local);
        self.votes
            || self.analysis.syncs_sub_groups
            || !self.locks.is_empty()
            || (has_local && (self.checks.races || self.checks.uninitialized))
    }

    /// The size of the local argument that holds the sink and those words. As variables, they would
    /// move the kernel's own local memory, and so change its alignment.
    pub fn scratch_bytes(&self, memory: &MemoryChecks) -> u64 {
        let is_needed = self.shares_words(memory) || memory.sinks.contains_key(&Space::Local);
        let sink = memory.sink(Space::Local).next_multiple_of(8);
        u64::from(is_needed) * (memory.sink_alignment + sink + 4 * u64::from(self.group_words()))
    }

    /// The macros that start and end the kernel.
    pub fn entry_and_exit(&self, memory: &MemoryChecks) -> String {
        let number = |word: usize| format!("_ck_launch.word[{word}]");
        let fixed = |word: u32| number(word as usize);
        // clang does not mark where a variable's life ends if a jump can pass its declaration. That
        // does for the kernel what `closing_barrier` does for other functions.
        let bypass = self
            .checks
            .predicates_all
            .then(|| "if (0) goto _ck_last".to_owned());
        let mut enter = vec![
            bypass.unwrap_or_default(),
            "_ck_state _ck_all; __private _ck_state *const _ck = &_ck_all".to_owned(),
            format!(
                "_ck_enter({CORE}, _ck_record, {}, {}, {})",
                fixed(layout::ID_BITS_WORD),
                fixed(layout::ITEM_BITS_WORD),
                fixed(layout::EPOCH_WORD)
            ),
            format!("_ck->core.timeout = {}", fixed(layout::TIMEOUT_WORD)),
            format!(
                "_ck->core.wait_timeout = {}",
                fixed(layout::WAIT_TIMEOUT_WORD)
            ),
            "_ck->core.global_sink = _CK_SINKS".into(),
            "_CK_SINK_TYPE(_ck_private_sink, _CK_PRIVATE_SINK)".into(),
            "_ck->core.private_sink = _ck_private_sink".into(),
        ];
        let mut leave = vec![format!(
            "_ck_release_pool_slot({CORE}, _CK_SHADOW_BUFFER + {})",
            fixed(layout::POOL_WORD)
        )];
        if memory.sinks.contains_key(&Space::Local) {
            enter.push("_ck->core.local_sink = _ck_align_scratch(_ck_scratch)".into());
        }
        if self.has_copies {
            enter.push("_ck_copies _ck_pending; _ck->core.copies = &_ck_pending".into());
            enter.push("_ck_pending.runs = _ck_pending.events = 0".into());
            enter.push("_ck_pending.forgotten = _ck_pending.abandoned = 0".into());
            leave.push(format!("_ck_report_pending_copies({CORE})"));
        }
        if self.shares_words(memory) {
            enter.push(format!(
                "_ck->core.group = (__local uint *)(_ck_align_scratch(_ck_scratch) + {})",
                memory.sink(Space::Local).next_multiple_of(8)
            ));
            enter.push(format!(
                "_CK_POOL_SPACE ulong *const _ck_shadow = _ck_init_group({CORE}, _CK_POOL, {}, {})",
                fixed(layout::LOCAL_SHADOW_WORD),
                fixed(layout::POOL_SLOTS_WORD)
            ));
        } else {
            enter.push("_CK_POOL_SPACE ulong *const _ck_shadow = 0".into());
        }
        if self.analysis.uses_sub_groups {
            leave.push(format!("_ck_leave_sub_group({CORE})"));
        }
        if self.analysis.syncs_sub_groups {
            enter.push(format!("_ck_enter_sub_group({CORE})"));
        }
        if let Some((size, _)) = self.stated_group() {
            enter.push(format!("_ck_check_group_size({CORE}, {size})"));
        }
        enter.extend(memory.entry());
        let [mut options, mut ends, mut publish] = [const { String::new() }; 3];
        for &index in memory.regions.keys() {
            let region = &self.analysis.regions[index];
            let (held, word) = (
                format!("_ck->r{index}"),
                memory.word(index).unwrap_or_default(),
            );
            let (start, bytes) = memory.first_span(index);
            enter.push(format!(
                "{held}.span.start = {start}; {held}.span.bytes = {bytes}; {held}.span.skew = {}",
                (region.argument).map_or("0".into(), |_| format!(
                    "_ck_skew({held}.span.start, _CK_R{index})"
                ))
            ));
            if region.space == Space::Local {
                enter.push(format!("{held}.shadow = _ck_shadow + {}", number(word + 1)));
            } else if region.space == Space::Global {
                enter.push(format!(
                    "{held}.shadow = _CK_SHADOW_BUFFER + {}",
                    number(word + 1)
                ));
            }
            if let (Space::Global, Some(argument)) = (region.space, region.argument) {
                enter.push(format!(
                    "{held}.map = _CK_MAP{index} + (_CK_R{index} & _CK_INTERIOR ? 0 : {})",
                    number(word + 2)
                ));
                enter.push(format!(
                    "{held}.extent[0] = {held}.extent[1] = {held}.extent[2] = {held}.extent[3] = 0"
                ));
                options += &format!(" | _CK_R{index}");
                ends += &format!(" | _ck_writes_end(&{held})");
                publish +=
                    &format!("_ck_publish_extents({CORE}, &{held}, _CK_R{index}, {argument}); ");
            }
        }
        let sample = fixed(layout::SAMPLE_WORD);
        leave.push(format!(
            "if (_ck_publishes(0{options}, {sample}, 0{ends})) {{ {publish}}}"
        ));
        if self.checks.predicates_all {
            let end = match self.analysis.calls.synchronises(InstanceId::KERNEL) {
                true => "",
                false => "return; ",
            };
            enter.push(format!(
                "if (_ck->core.opaque_zero) {{ _ck_keep_one_copy(_ck_record); {end}}}"
            ));
        }
        format!(
            "#define _CK_ENTER {};\n#define _CK_LEAVE {}\n",
            enter.join("; \\\n"),
            leave.join("; \\\n")
        )
    }

    /// What the device code needs to know of the kernel.
    pub fn macros(&self, memory: &MemoryChecks, site_bits: u32, words: usize) -> String {
        let dialect = &self.units[UnitId::FIRST].dialect;
        let linkage = if memory.shared_checks <= MAX_INLINED_CHECKS && memory.outlined.is_none() {
            "_CK_INLINE"
        } else {
            "_CK_COLD"
        };
        let numbers = [
            ("WORDS", words as u64),
            ("SITE_BITS", site_bits.into()),
            ("GROUP_WORDS", self.group_words().into()),
            ("SYNCHRONISES", self.analysis.depends_on_groups().into()),
            ("FOLLOWS_GROUPS", self.follows_groups().into()),
            ("USES_SUB_GROUPS", self.analysis.uses_sub_groups.into()),
            ("SYNCS_SUB_GROUPS", self.analysis.syncs_sub_groups.into()),
            ("REPORTS_RACES", self.checks.races.into()),
            ("PREDICATES_ALL", self.checks.predicates_all.into()),
            ("COPIES", self.has_copies.into()),
            ("IMAGES", memory.has_images().into()),
            ("HAS_IMAGE_FENCE", self.has_image_fence(memory).into()),
            ("PTX", dialect.defines("__NV_CL_C_VERSION").into()),
            ("SINK_ALIGNMENT", memory.sink_alignment),
            ("GLOBAL_SINK", memory.sink(Space::Global)),
            ("LOCAL_SINK", memory.sink(Space::Local)),
            ("PRIVATE_SINK", memory.sink(Space::Private)),
            ("CONSTANT_SINK", memory.sink(Space::Constant)),
        ];
        let macros = numbers.map(|(name, value)| format!("#define _CK_{name} {value}\n"));
        format!("{}#define _CK_SHADOW_LINKAGE {linkage}\n", macros.concat())
    }

    /// Whether the kernel uses images as OpenCL C 2.0 has them. In older code the global fence covers
    /// them, and drivers build such code as a newer version too.
    pub fn has_image_fence(&self, memory: &MemoryChecks) -> bool {
        let is_read_write = |&id: &RegionId| {
            let has = |writes| {
                self.analysis
                    .accesses_to(id)
                    .any(|it| it.mode.writes() == writes)
            };
            self.analysis.regions[id].storage == Storage::Image && has(true) && has(false)
        };
        let names_flag = |unit: &Unit| unit.text.code.contains(FenceFlag::Image.name());
        memory.regions.keys().any(is_read_write)
            || (memory.has_images() && self.units.iter().any(names_flag))
    }

    /// Whether the checks see all that orders the work-items of a group.
    pub fn follows_groups(&self) -> bool {
        let mut syncs = false;
        for instance in self.analysis.calls.instances.keys() {
            let code = &self.unit_of(instance).text.code;
            syncs |= self.analysis.body(instance).any(&mut |it| {
                matches!(it.kind, crate::syntax::Kind::Asm(_)) && {
                    // PTX's `membar` is only a fence.
                    let text = code[it.span.clone()].replace("membar.", "");
                    ["bar.", "barrier"].iter().any(|word| text.contains(word))
                }
            });
        }
        !syncs
    }

    /// The types and the functions that each unit starts with.
    pub fn types(&self, memory: &MemoryChecks) -> String {
        let fields = memory.fields();
        let mut text = format!("typedef struct {{\n_ck_core core;\n{fields}}} _ck_state;\n");
        text.extend(memory.outlined.as_ref().map(Outlined::definitions));
        if self.has_copies {
            text += "#define event_t size_t\n";
        }
        text
    }
}
