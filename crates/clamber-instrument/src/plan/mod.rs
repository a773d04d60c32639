//! Fits a kernel's checks to one launch. What can be known on the host becomes a macro, so that the
//! driver drops the checks that the launch cannot need.

mod epoch;
mod heap;
mod images;
mod proved;
mod shadows;
mod variant;
mod word;

use std::collections::BTreeMap;
use std::sync::Arc;

use clamber_report::Check;
use typed_index_collections::{TiVec, ti_vec};

use crate::Measurement;
use crate::ids::RegionId;
use crate::layout::{self, bits_for};
use crate::model::{Region, Role, Storage};
use crate::proof::Proof;
use crate::{AccessRestriction, Argument, Buffer, Hidden, Kernel, Launch, Space};

pub use epoch::{Epoch, ShadowAge, ShadowUse};
pub use variant::Variant;
pub(crate) use word::LONG_ATOMICS;

/// How long a loop that only waits may do so, unless the user has set a timeout.
const WAIT_SECONDS: f64 = 10.0;

/// How one launch is checked.
#[derive(Debug)]
pub struct Plan {
    /// Launches of one kernel with equal variants can share a built program.
    pub variant: Variant,
    /// The arguments to add.
    pub hidden: Vec<Hidden>,
    pub(crate) launch: Launch,
    pub(crate) options: TiVec<RegionId, u32>,
    /// The pairs of a source and a target that are one image.
    pub(crate) in_place: Vec<(RegionId, RegionId)>,
    pub(crate) id_bits: u32,
    pub(crate) proof: Arc<Proof>,
    pub(crate) gaps: Vec<String>,
    is_proved: bool,
}

/// The used regions that are parts of one allocation.
type Aliases<'a> = Vec<(RegionId, &'a Region, &'a Buffer)>;

struct Planner<'a> {
    kernel: &'a Kernel,
    launch: &'a Launch,
    proof: &'a Proof,
    options: TiVec<RegionId, u32>,
    words: Vec<u64>,
    in_place: Vec<(RegionId, RegionId)>,
    allocations: Vec<heap::Entry>,
    /// The sizes of the global and the local shadow, in words.
    global_words: u64,
    local_words: u64,
    /// How many words at the start of the global one are sinks, or the pool of a local one.
    reserved_words: u64,
    /// How many bytes the global one may take.
    room: u64,
    spills: bool,
    gaps: Vec<String>,
}

pub(crate) fn make(kernel: &Kernel, launch: Launch) -> Plan {
    let plan = relying_on(
        kernel.prover.prove(kernel, &launch),
        kernel,
        launch,
        u64::MAX,
    );
    match plan.is_proved {
        true => plan,
        false => match kernel.prover.ration(&plan.proof) {
            Some(weaker) => relying_on(weaker, kernel, plan.launch, u64::MAX),
            None => plan,
        },
    }
}

impl Kernel {
    /// Plans a launch again, since its shadow could not be allocated. The new plan has a smaller
    /// shadow, and lists what that leaves unchecked. `None` if there is no such plan.
    pub fn step_down(&self, plan: &Plan) -> Option<Plan> {
        let room = plan.shadow()?.bytes - 1;
        let smaller = relying_on(plan.proof.clone(), self, plan.launch.clone(), room);
        (smaller.shadow().is_none_or(|it| it.bytes <= room)).then_some(smaller)
    }

    /// Whether it has a loop that only another launch, or the host, might end.
    pub fn may_wait(&self) -> bool {
        (self.model.sites.iter()).any(|it| matches!(it.role, Role::Wait | Role::Lock))
    }
}

fn relying_on(proof: Arc<Proof>, kernel: &Kernel, launch: Launch, room: u64) -> Plan {
    let model = &kernel.model;
    let has_large_sinks = model.global_sink > layout::SMALL_SINK;
    let whole = |region: &Region| Buffer {
        bytes: 0..region.bytes,
        ..Buffer::default()
    };
    let variables = model.regions.iter_enumerated();
    let variables = variables.filter(|it| it.1.storage == Storage::Persistent);
    let variables = Vec::from_iter(variables.map(|(id, region)| (id, region, whole(region))));
    let mut planner = Planner {
        in_place: Vec::new(),
        allocations: Vec::new(),
        kernel,
        launch: &launch,
        proof: &proof,
        options: ti_vec![0; model.regions.len()],
        words: vec![0; model.words],
        global_words: if has_large_sinks {
            model.global_sink.div_ceil(4)
        } else {
            0
        },
        local_words: 0,
        reserved_words: 0,
        room,
        spills: false,
        gaps: Vec::new(),
    };
    let id_bits = planner.number_work_items();
    planner.limit_loops();
    planner.shadow_local_memory();
    planner.apply_proof();
    planner.reserved_words = planner.global_words;
    planner.describe_images();
    let mut roots = planner.describe_buffers();
    planner.alias_heap(&mut roots);
    let variables = variables.iter().map(|it| vec![(it.0, it.1, &it.2)]);
    let mut roots = Vec::from_iter(roots.into_values().chain(variables));
    // Small buffers come first, in case there is no room for every shadow.
    roots.sort_by_key(|aliases| aliases.iter().map(|it| it.2.bytes.end).max());
    for aliases in &roots {
        planner.choose_fences(aliases);
        if !planner.watch_in_place(aliases) {
            planner.shadow(aliases, id_bits);
        }
        planner.enter_allocation(aliases);
    }
    planner.finish_heap();
    planner.gaps.dedup();
    let (variant, hidden) = planner.arguments(has_large_sinks);
    let is_proved = planner.is_proved();
    let Planner {
        options,
        in_place,
        gaps,
        ..
    } = planner;
    Plan {
        variant,
        hidden,
        launch,
        options,
        in_place,
        id_bits,
        proof,
        gaps,
        is_proved,
    }
}

fn set_bits(bits: impl IntoIterator<Item = (u32, bool)>) -> u32 {
    bits.into_iter().filter(|bit| bit.1).map(|bit| bit.0).sum()
}

impl Launch {
    pub(crate) fn items(&self) -> u64 {
        self.global
            .iter()
            .fold(1, |all, &size| size.saturating_mul(all))
    }

    /// What `_ck_publishes` needs to pick about as many work-items between the ends as at them.
    fn sample(&self) -> u64 {
        let (outer, most) = (2 * u64::from(layout::SAMPLED_ITEMS), u64::from(u32::MAX));
        let threshold = match self.measurement {
            Measurement::Sample => ((outer << 32) / self.items().max(1)).clamp(1, most),
            _ => 0,
        };
        threshold | self.items().saturating_sub(outer).min(most) << 32
    }

    /// At most this many, if the driver chooses their size.
    fn groups(&self) -> u64 {
        let sizes = self.global.iter().zip(self.local.unwrap_or([1; 3]));
        sizes.fold(1, |all, (global, local)| {
            global.div_ceil(local).saturating_mul(all)
        })
    }

    pub(crate) fn buffer(&self, region: &Region) -> Option<&Buffer> {
        match &self.arguments[region.argument?] {
            Argument::Buffer(buffer) => Some(buffer),
            Argument::Image(image) => Some(&image.buffer),
            _ => None,
        }
    }

    /// The size of the groups, if it is known and all of them have it.
    pub(crate) fn uniform_group(&self) -> Option<[u64; 3]> {
        let divides = |sides: &[u64; 3]| (0..3).all(|it| self.global[it].is_multiple_of(sides[it]));
        self.local.filter(divides)
    }

    pub(crate) fn bytes(&self, region: &Region) -> u64 {
        match region.argument.map(|index| &self.arguments[index]) {
            Some(Argument::Buffer(buffer)) => buffer.bytes.end - buffer.bytes.start,
            Some(Argument::Local(bytes)) => *bytes,
            Some(_) => 0,
            None => region.bytes,
        }
    }
}

impl<'a> Planner<'a> {
    fn has(&self, check: Check) -> bool {
        self.kernel.settings.has(check)
    }

    /// The regions that have launch parameters, with where those start.
    fn regions(&self) -> impl Iterator<Item = (RegionId, &'a Region, usize)> + Clone + use<'a> {
        let regions = self.kernel.model.regions.iter_enumerated();
        regions.filter_map(|(index, region)| Some((index, region, region.word?)))
    }

    fn group_size(&self) -> Option<u64> {
        self.launch.local.map(|sizes| sizes.iter().product())
    }

    /// Returns the number of bits in a work-item's id.
    fn number_work_items(&mut self) -> u32 {
        let items = bits_for(self.launch.items());
        let (item_bits, id_bits) = match self.group_size().map(bits_for) {
            _ if !self.kernel.model.synchronises => (0, items),
            Some(bits) => (bits, bits + bits_for(self.launch.groups())),
            None => (layout::DRIVERS_CHOICE, items + 1),
        };
        self.words[layout::ITEM_BITS_WORD as usize] = item_bits.into();
        self.words[layout::ID_BITS_WORD as usize] = id_bits.min(63).into();
        id_bits.min(63)
    }

    fn limit_loops(&mut self) {
        let timeout = self.kernel.settings.loop_timeout;
        let wait = timeout.map_or(WAIT_SECONDS, |it| it / 4.0);
        self.words[layout::TIMEOUT_WORD as usize] = (timeout.unwrap_or(0.0) * 1e9).ceil() as u64;
        self.words[layout::WAIT_TIMEOUT_WORD as usize] = (wait * 1e9).ceil() as u64;
    }

    fn describe_buffers(&mut self) -> BTreeMap<u64, Aliases<'a>> {
        let mut roots = BTreeMap::<_, Aliases>::new();
        self.words[layout::SAMPLE_WORD as usize] = self.launch.sample();
        for (index, region, word) in self.regions() {
            self.words[word] = self.launch.bytes(region);
            let Some(buffer) = self.launch.buffer(region) else {
                continue;
            };
            let offset = buffer.shared.map_or(0, |it| it.offset);
            self.words[word + 2] = buffer.shared.map_or(buffer.bytes.start, |it| it.offset);
            let is_global = region.is_checked && region.space == Space::Global;
            let has_room = region
                .argument
                .is_some_and(|it| it < layout::EXTENT_ARGUMENTS);
            let is_small = buffer.bytes.end - buffer.bytes.start <= u32::MAX.into();
            let can_measure = is_global && has_room && (is_small || self.kernel.has_long_atomics);
            let is_known = self.proof.regions[index].has_extents
                && buffer.no_reading != Some(AccessRestriction::Released);
            let measures =
                self.has(Check::Commands) && can_measure && !region.is_opaque && !is_known;
            let bits = [
                (layout::INTERIOR, offset > 0),
                (
                    layout::MAPPED,
                    is_global && buffer.has_written_map && !region.is_opaque,
                ),
                (layout::EXTENTS, measures),
                (
                    layout::SAMPLES_EXTENTS,
                    measures && self.launch.measurement != Measurement::Full,
                ),
            ];
            self.options[index] |= set_bits(bits) | self.restrictions(region, buffer);
            if region.is_used() || region.is_opaque {
                roots
                    .entry(buffer.root)
                    .or_default()
                    .push((index, region, buffer));
            }
        }
        roots
    }

    /// The options that report the uses which a buffer does not allow.
    fn restrictions(&self, region: &Region, buffer: &Buffer) -> u32 {
        use AccessRestriction::{Flags, Mapped, Released, Undeclared, Unwritten};
        let reason = |restriction, is_used| match restriction {
            Some(Released) => layout::RELEASED,
            Some(Unwritten) if is_used => layout::UNWRITTEN,
            _ if !(is_used && self.has(Check::Access)) => 0,
            Some(Flags) => layout::AGAINST_FLAGS,
            Some(Mapped) => layout::HOST_MAPPED,
            Some(Undeclared) => layout::UNDECLARED,
            Some(Unwritten) | None => 0,
        };
        reason(buffer.no_reading, region.is_read) << layout::NO_READING_AT
            | reason(buffer.no_writing, region.is_written) << layout::NO_WRITING_AT
    }
}
