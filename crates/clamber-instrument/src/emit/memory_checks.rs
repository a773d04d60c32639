//! The checker's [`AccessHook`]. A pointer becomes `({ check; ok ? pointer : sink; })`, where the sink
//! is scratch memory that takes the accesses that are out of bounds.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;

use typed_index_collections::{TiSlice, TiVec};

use super::hook::{AccessHook, PixelUse, PointerUse, Subscript, UseKind};
use super::outlined::{Operands, Outlined};
use super::regions::first_words;
use super::sites::Sites;
use super::struct_copies::{MAX_FIELDS, StructCopies, mark_unset, unset_fields};
use super::{CORE, Checks, variables};
use crate::Space;
use crate::analysis::{Access, Analysis, ExecutionScope, NodeInstance, Place, Region};
use crate::ids::{AccessId, RegionId, UnitId, VariableId};
use crate::layout;
use crate::model::Storage;
use crate::source::Unit;
use crate::syntax::{Form, Kind, Variable};

/// A larger private variable gets no map of its initialised bytes.
const MAX_MAPPED_BYTES: u64 = 64 << 10;

pub(super) struct MemoryChecks<'a> {
    pub analysis: &'a Analysis<'a>,
    pub checks: Checks,
    /// Whether each access is checked against its regions.
    is_checked: TiVec<AccessId, bool>,
    /// The regions whose bounds the state holds, and whether each has a private map of its
    /// initialised bytes.
    pub regions: BTreeMap<RegionId, bool>,
    /// The accesses that need a check and cannot have one.
    pub of_unknown_extent: Vec<AccessId>,
    /// The reads that only move an element within a private array.
    moves: BTreeSet<AccessId>,
    /// The reads of a private struct that is stored whole in global memory.
    exports: BTreeSet<AccessId>,
    pub struct_copies: StructCopies,
    /// The size of the largest access to each address space so far.
    pub sinks: HashMap<Space, u64>,
    pub sink_alignment: u64,
    /// How many checks of global or local memory have been written.
    pub shared_checks: usize,
    pub indexes_local_arrays: bool,
    pub outlined: Option<Outlined>,
    /// The region that each variable is, if the state holds its bounds.
    of_variable: HashMap<VariableId, RegionId>,
    /// Where each region's launch parameters would start, and then their total.
    pub words: TiVec<RegionId, usize>,
}

impl<'a> MemoryChecks<'a> {
    pub fn new(analysis: &'a Analysis<'a>, units: &TiSlice<UnitId, Unit>, checks: Checks) -> Self {
        let mut memory = Self {
            analysis,
            checks,
            is_checked: TiVec::new(),
            regions: BTreeMap::new(),
            of_unknown_extent: Vec::new(),
            moves: BTreeSet::new(),
            exports: BTreeSet::new(),
            struct_copies: StructCopies::default(),
            sinks: HashMap::new(),
            sink_alignment: 16,
            shared_checks: 0,
            indexes_local_arrays: false,
            outlined: None,
            of_variable: HashMap::new(),
            words: first_words(analysis),
        };
        memory.select_accesses(units);
        memory.find_moves();
        memory.outlined = Outlined::of(analysis, |it| memory.is_checked[it]);
        let regions = memory.regions.keys().map(|&id| (&analysis.regions[id], id));
        let own =
            regions.filter(|(it, _)| it.argument.is_none() && it.storage == Storage::Ordinary);
        memory.of_variable = own.map(|(it, id)| (it.variable, id)).collect();
        memory
    }

    /// Decides which accesses need their regions' bounds, and so which regions the state holds.
    fn select_accesses(&mut self, units: &TiSlice<UnitId, Unit>) {
        let (analysis, checks) = (self.analysis, self.checks);
        let variable = |region| analysis.variable(region);
        let has_known_extent = |region: RegionId| {
            analysis.regions[region].argument.is_some()
                || analysis.regions[region].storage == Storage::Heap
                || (variable(region).ty.bytes > 0 && !variable(region).can_be_skipped)
        };
        let can_have_map = |region: RegionId| {
            let (mut accesses, ty) = (analysis.accesses_to(region), &variable(region).ty);
            checks.uninitialized
                && analysis.regions[region].space == Space::Private
                && !analysis.regions[region].is_opaque
                && !(analysis.definitely_assigned).contains(&analysis.regions[region].variable)
                && ty.bytes <= MAX_MAPPED_BYTES
                && !ty.contains(&|it| matches!(it.form, Form::Event))
                && accesses
                    .clone()
                    .flat_map(|it| &it.regions)
                    .all(|&it| has_known_extent(it))
                && accesses.any(|access| access.mode.reads())
        };
        self.struct_copies = StructCopies::of(analysis, units, can_have_map);
        let has_map = |region| match variable(region).has_initializer {
            true => self.struct_copies.targets.contains(&region),
            false => can_have_map(region),
        };
        let maps: TiVec<RegionId, _> = analysis.regions.keys().map(has_map).collect();
        for (id, access) in analysis.accesses.iter_enumerated() {
            let is_in_bounds = access.is_direct && Place::of(access.node).is_inside;
            let is_shadowed = |region: &Region| match region.space {
                Space::Local => checks.races || checks.uninitialized,
                _ => checks.races && region.storage == Storage::Persistent,
            };
            let needs_check =
                |&it: &RegionId| !is_in_bounds || is_shadowed(&analysis.regions[it]) || maps[it];
            let is_needed =
                checks.memory && (access.is_null || access.regions.iter().any(needs_check));
            let is_checked = is_needed && access.regions.iter().all(|&it| has_known_extent(it));
            self.is_checked.push(is_checked);
            if is_checked {
                let regions = access.regions.iter();
                self.regions.extend(regions.map(|&it| (it, maps[it])));
            } else if is_needed && !is_in_bounds {
                self.of_unknown_extent.push(id);
            }
        }
    }

    /// Finds the copies whose reads are special. `best[k] = best[k - 1]` may rightly shift elements
    /// that are not initialised yet, while a struct that the host gets should have every field set.
    fn find_moves(&mut self) {
        let analysis = self.analysis;
        for instance in analysis.calls.instances.keys() {
            let checked = |node| {
                analysis
                    .access(instance, node)
                    .filter(|&it| self.is_checked[it])
            };
            analysis.body(instance).each(&mut |node| {
                if node.kind == Kind::Assign
                    && node.right().kind == Kind::Load
                    && let Some(to) = checked(node.left()).map(|it| &analysis.accesses[it])
                    && let Some(from) = checked(node.right().operand())
                {
                    let is_struct = matches!(node.ty.form, Form::Record(_));
                    match to.space(&analysis.regions) {
                        Space::Private if to.regions == analysis.accesses[from].regions => {
                            self.moves.insert(from)
                        }
                        Space::Global if is_struct => self.exports.insert(from),
                        _ => false,
                    };
                }
            });
        }
    }

    /// The size of an address space's sink.
    pub fn sink(&self, space: Space) -> u64 {
        let least = match space {
            Space::Global => layout::SMALL_SINK,
            _ => 1,
        };
        self.sinks.get(&space).map_or(least, |&bytes| {
            bytes.max(least).next_multiple_of(self.sink_alignment)
        })
    }

    fn mode(&self, usage: &PointerUse) -> u32 {
        let mut mode = mode_bits(self.analysis, self.checks, usage.access);
        match usage.kind {
            UseKind::Plain if self.moves.contains(&usage.access) => mode &= !layout::READS,
            UseKind::Plain => {}
            UseKind::Comparison => mode &= !layout::WRITES,
            UseKind::Swap => mode &= !layout::READS,
            UseKind::AsyncCopy => mode |= layout::COPY,
        }
        mode |= if usage.is_in_bounds {
            layout::IN_BOUNDS
        } else {
            0
        };
        mode | if usage.has_padding { layout::PADDED } else { 0 }
    }

    /// The private variables that a pointer to `region` may also lead to. One whose life has ended
    /// may have had the same place, and the maps of the two must not be confused.
    fn rivals(&self, region: RegionId) -> BTreeSet<RegionId> {
        let is_private = |it: RegionId| self.analysis.regions[it].space == Space::Private;
        let is_rival = |&other: &RegionId| {
            let has_map = self
                .regions
                .get(&other)
                .filter(|_| other != region && is_private(other));
            has_map.is_some_and(|&it| it || self.regions[&region])
        };
        let accesses = self
            .analysis
            .accesses_to(region)
            .filter(|_| is_private(region));
        accesses
            .flat_map(|it| it.regions.iter().copied())
            .filter(is_rival)
            .collect()
    }

    /// A constant expression for whether a launch's proofs leave nothing to do at an access.
    fn is_idle(&self, id: AccessId) -> String {
        let StructCopies { loads, stores, .. } = &self.struct_copies;
        let regions = self.analysis.accesses[id].regions.iter();
        let tests = regions.map(|it| format!(" && (_CK_R{it} & _CK_WORK) == _CK_PROVED_IN_BOUNDS"));
        let moves_fields = loads.contains(&id) || stores.contains(&id);
        format!("({}{})", u8::from(!moves_fields), String::from_iter(tests))
    }

    /// The heap, if an access may reach it. It comes first, and so takes what fits no region.
    fn heap_of(&self, access: &Access) -> Option<RegionId> {
        let first = access.regions.first().copied();
        first.filter(|&it| self.analysis.regions[it].storage == Storage::Heap)
    }

    /// Statements that check each range of an access against the region that it is in.
    fn range_checks(&self, usage: &PointerUse, space: Space, operands: &Operands) -> String {
        let access = &self.analysis.accesses[usage.access];
        let (id, mut text) = (&operands.suffix, String::new());
        let (site, mode, digest) = (&operands.site, self.mode(usage), &operands.digest);
        let own = usage.ranges.iter().map(|&(offset, bytes)| {
            (
                offset.to_string(),
                bytes,
                "",
                format!("{site}, {mode}, {digest}"),
            )
        });
        // The rest of a vector has the next site, and neither reads nor writes except as to races.
        let idle = mode & !(layout::READS | layout::WRITES);
        let widened = self.checks.widened_ranges(self.analysis, access);
        let target = address(space, &format!("_ck_to{id}"));
        let used_bytes = widened.last().map_or(0, |(offset, bytes)| offset + bytes);
        let rest = widened.into_iter().map(|(offset, bytes)| {
            let lead = &usage.lead;
            let offset = match Place::of(access.node).indexed_vector() {
                Some(_) => format!("({lead} + {offset}) % {used_bytes} - {lead}"),
                None => format!("{offset} - {lead}"),
            };
            let how = format!("{site} + 1, {idle}, 0");
            (offset, Some(bytes), " & _CK_FOR_RACES", how)
        });
        for (offset, bytes, mask, how) in own.chain(rest) {
            let at = format!("{target} + {offset}");
            let bytes = bytes.map_or(operands.bytes.clone(), |it| it.to_string());
            let alignment = usage.alignment.clamp(1, crate::BUFFER_ALIGNMENT);
            let lead = format!("{} + {offset}", usage.lead);
            let regions = &self.analysis.regions;
            // A generic address is taken to the space of the region that it is compared with.
            let within = |region: RegionId, address: &str| match space {
                Space::Generic => format!(
                    "_CK_WITHIN(__{}, _ck->r{region}.span, {address})",
                    regions[region].space.name()
                ),
                _ => address.to_owned(),
            };
            let base = format!("_ck_base{id}");
            let check = |region: RegionId| {
                let start = match regions[region].storage {
                    Storage::Heap => format!("heap({CORE}, &_ck->heap, {base}"),
                    _ => format!("{}({CORE}", regions[region].space.name()),
                };
                format!(
                    "_ck_check_{start}, &_ck->r{region}, {region}, {}{mask}, {}, {bytes}, {alignment}, \
                     {lead}, {how})",
                    self.options(region),
                    within(region, &at)
                )
            };
            let score = |&it: &RegionId| {
                let (base, at) = (within(it, &base), within(it, &at));
                format!("_ck_match_score(_ck->r{it}.span, _CK_R{it}, {base}, {at}, {bytes})")
            };
            let _ = write!(text, "if (_ck_ok{id}) {{ ");
            if let Some(heap) = self.heap_of(access) {
                let _ = write!(
                    text,
                    "_ck_bind_heap(&_ck->heap, &_ck->r{heap}, {base}, {at}); "
                );
            }
            if let [first, others @ ..] = &access.regions[..] {
                let mut choice = check(*first);
                if !others.is_empty() {
                    let score = score(first);
                    let _ = write!(text, "uint _ck_best = {score}, _ck_one = {first}; ");
                }
                for other in others {
                    let score = score(other);
                    let _ = write!(
                        text,
                        "if ({score} > _ck_best) _ck_best = {score}, _ck_one = {other}; "
                    );
                    choice = format!("_ck_one == {other} ? {} : {choice}", check(*other));
                }
                let _ = write!(text, "_ck_ok{id} = {choice}; ");
            }
            text += "} ";
        }
        text + &self.field_checks(usage, space, operands)
    }

    /// Statements that follow the fields of a private struct that is copied whole.
    fn field_checks(&self, usage: &PointerUse, space: Space, operands: &Operands) -> String {
        let access = &self.analysis.accesses[usage.access];
        let (id, site, mut text) = (&operands.suffix, &operands.site, String::new());
        let region = match access.regions[..] {
            [region] if self.regions[&region] => region,
            _ => return text,
        };
        let (at, options) = (address(space, &format!("_ck_to{id}")), self.options(region));
        if self.struct_copies.loads.contains(&usage.access) {
            let bits = unset_fields(usage.object, region, &options, &at);
            let _ = write!(text, "_ck->unset = _ck_ok{id} ? {bits} : 0; ");
        }
        if self.struct_copies.stores.contains(&usage.access) {
            let marks = mark_unset(usage.object, region, &options, &at);
            let _ = write!(text, "if (_ck_ok{id}) {marks}; ");
        }
        if self.exports.contains(&usage.access) {
            let field = |(offset, bytes): &(u64, u64)| {
                format!(
                    " && _ck_check_field({CORE}, &_ck->r{region}, {region}, {options}, {at}, \
                     {offset}, {bytes}, {site})"
                )
            };
            let fields = usage.object.fields();
            let checks: String = fields.iter().take(MAX_FIELDS).map(field).collect();
            let _ = write!(text, "(void)(_ck_ok{id}{checks}); ");
        }
        text
    }
}

impl AccessHook for MemoryChecks<'_> {
    fn instruments(&self, access: AccessId) -> bool {
        self.is_checked[access]
    }

    fn at_access(&mut self, usage: PointerUse, sites: &mut Sites) -> String {
        let analysis = self.analysis;
        let access = &analysis.accesses[usage.access];
        let space = match access.regions.is_empty() {
            true => declared_space(access),
            false => access.space(&analysis.regions),
        };
        let sink_space = if space == Space::Generic {
            Space::Global
        } else {
            space
        };
        let sink = self.sinks.entry(sink_space).or_default();
        *sink = (*sink).max(usage.object.bytes * usage.objects);
        self.sink_alignment = self.sink_alignment.max(usage.object.alignment);

        let id = access.node.id;
        let sink = format!(
            "_ck_sink_{}({CORE}, {})",
            sink_space.name(),
            self.mode(&usage)
        );
        let guarded = |check: String| {
            format!("{check}_ck_ok{id} ? _ck_to{id} : (__typeof__(_ck_to{id})){sink}")
        };
        let result = match self.is_checked[usage.access].then(|| sites.of_access(usage.access)) {
            None => guarded(String::new()),
            Some(site) if access.is_null => {
                let may_be_valid = analysis.loads_pointers;
                // On a GPU, the addresses of local and private memory start near 0.
                let lowest = if space == Space::Global {
                    layout::NULL_PAGES
                } else {
                    1
                };
                guarded(format!(
                    "_ck_ok{id} = _ck_check_null({CORE}, _ck_base{id}, {may_be_valid}, {lowest}, {site}); "
                ))
            }
            Some(site) => {
                self.shared_checks += usize::from(access.is_shared(&analysis.regions));
                let operands = Operands {
                    suffix: id.to_string(),
                    site: site.to_string(),
                    bytes: format!("sizeof *_ck_to{id}"),
                    // The hash tells a race between stores of one value from any other.
                    digest: (usage.stored).map_or("0".into(), |it| {
                        format!("_ck_digest(&{}, {})", it.name, it.bytes)
                    }),
                };
                let mut outlined = self.outlined.take();
                let check = |operands: &Operands| self.range_checks(&usage, space, operands);
                // A lead that is an expression means nothing in another function.
                let text = match outlined
                    .as_mut()
                    .filter(|_| usage.lead.parse::<u64>().is_ok())
                {
                    Some(outlined) => {
                        let call = outlined.call(space, &operands, check, &sink);
                        format!("{} ? _ck_to{id} : {call}", self.is_idle(usage.access))
                    }
                    None => guarded(check(&operands)),
                };
                self.outlined = outlined;
                text
            }
        };
        let PointerUse { ty, pointer, .. } = usage;
        format!(
            "({{ bool _ck_ok{id} = true; size_t _ck_base{id} = 0; {ty} _ck_to{id} = {pointer}; \
             {result}; }})"
        )
    }

    fn at_pixel(&mut self, usage: PixelUse, sites: &mut Sites) -> String {
        self.pixel_check(usage, sites)
    }

    /// The checks keep a variable in memory, where a cast to a wider type needs that alignment.
    fn alignment_of(&self, variable: VariableId) -> Option<u64> {
        let analysis = self.analysis;
        let region = *self.of_variable.get(&variable).filter(|&&it| {
            let region = &analysis.regions[it];
            region.space == Space::Private && region.is_reinterpreted
        })?;
        let needs = analysis.accesses_to(region).map(|it| it.node.ty.alignment);
        (needs.max()).filter(|&it| it > analysis.variable(region).ty.alignment)
    }

    /// Saves the base's address, unless it can point into only one region.
    fn at_base(&mut self, access: AccessId, original: &str, text: String) -> String {
        let (is_checked, access) = (self.is_checked[access], &self.analysis.accesses[access]);
        if (access.regions.len() == 1 && self.heap_of(access).is_none()) || !is_checked {
            return text;
        }
        let id = access.node.id;
        let base = format!("_ck_from{id}");
        let address = match access.is_null {
            true => format!("(size_t){base}"),
            false => address(access.space(&self.analysis.regions), &base),
        };
        format!(
            "({{ __typeof__(({original}) + 0) {base} = ({text}); _ck_base{id} = {address}; {base}; }})"
        )
    }

    fn instruments_subscripts(&self) -> bool {
        self.checks.memory
    }

    fn at_subscript(&mut self, subscript: Subscript) -> String {
        let Subscript {
            access,
            site,
            value,
            length,
        } = subscript;
        let access = &self.analysis.accesses[access];
        self.indexes_local_arrays |= access.space(&self.analysis.regions) == Space::Local;
        let id = access.node.id;
        let options = (access.regions.first()).map_or("0".into(), |&it| self.options(it));
        format!("_ck_index({CORE}, &_ck_ok{id}, ({value}), {length}, {options}, {site})")
    }

    fn tracks_stores(&self, access: AccessId) -> bool {
        self.struct_copies.stores.contains(&access)
            || (self.checks.races
                && self.analysis.accesses[access].is_shared(&self.analysis.regions))
    }

    fn after_value(&self, node: NodeInstance) -> Option<&str> {
        self.struct_copies.actions.get(&node).map(String::as_str)
    }

    /// Puts the variable's bounds in the state, if any access is checked against them.
    fn at_declaration(&mut self, variable: VariableId, top: &mut String) -> Option<String> {
        let region = *self.of_variable.get(&variable)?;
        let has_map = self.regions[&region];
        let name = variables::text(self.analysis, self.checks, variable);
        let bytes = self.analysis.tree.variables[variable].ty.bytes;
        let space = self.analysis.regions[region].space;
        let start = address(space, &format!("&{name}"));
        let size = match space {
            // Its size may be given only in another unit.
            Space::Global => bytes.to_string(),
            // Shadows and maps are sized from this layout, so the build fails if the driver's is
            // larger.
            _ => format!("sizeof(char[sizeof {name} <= {bytes} ? sizeof {name} : -1])"),
        };
        let mut setup =
            format!("_ck->r{region}.span.start = {start}, _ck->r{region}.span.bytes = {size}");
        // Where the compiler puts other variables is luck, so only the offset within them counts.
        if space == Space::Local {
            let _ = write!(setup, ", _ck->r{region}.span.skew = {start}");
        }
        for other in self.rivals(region) {
            let _ = write!(
                setup,
                ", _ck_evict(&_ck->r{other}.span, _ck->r{region}.span)"
            );
        }
        if has_map {
            let Variable {
                ty,
                has_initializer,
                ..
            } = &self.analysis.tree.variables[variable];
            let granules = bytes.div_ceil(self.granule(region));
            let _ = writeln!(top, "uchar _ck_map{region}[{granules}];");
            let _ = write!(
                setup,
                ", _ck_begin_map(&_ck->r{region}, _ck_map{region}, {granules}, {has_initializer})"
            );
            if *has_initializer && matches!(ty.form, Form::Record(_)) {
                let _ = write!(
                    setup,
                    ", {}",
                    mark_unset(ty, region, &self.options(region), &start)
                );
            }
        }
        Some(setup)
    }
}

/// The bits of [`layout`] that describe an access as a whole.
pub(super) fn mode_bits(analysis: &Analysis, checks: Checks, id: AccessId) -> u32 {
    let access = &analysis.accesses[id];
    let bits = [
        (access.mode.reads(), layout::READS),
        (access.mode.writes(), layout::WRITES),
        (access.is_atomic(), layout::ATOMIC),
        (access.narrow_scope.is_some(), layout::GROUP_SCOPED),
        (
            access.narrow_scope == Some(ExecutionScope::SubGroup),
            layout::SUB_GROUP_SCOPED,
        ),
        (
            access.is_in_read_only_interval && !access.is_null,
            layout::READ_ONLY_INTERVAL,
        ),
        (
            analysis.idioms[id].is_speculative && !checks.strict,
            layout::SPECULATIVE,
        ),
    ];
    bits.into_iter().filter(|bit| bit.0).map(|bit| bit.1).sum()
}

/// The address space that an access's own type gives, with private standing in for generic.
fn declared_space(access: &Access) -> Space {
    let mut node = access.node;
    // A builtin may take a generic pointer, to which its argument is cast implicitly.
    while node.kind == Kind::Cast && node.operand().span == node.span {
        node = node.operand();
    }
    let is_lvalue = access.node.id == access.shown.id;
    let ty = node.ty.pointee().filter(|_| !is_lvalue).unwrap_or(&node.ty);
    (ty.space.filter(|&it| it != Space::Generic)).unwrap_or(Space::Private)
}

/// A pointer as a number.
pub(super) fn address(space: Space, pointer: &str) -> String {
    format!(
        "(size_t)(const volatile __{} void *)({pointer})",
        space.name()
    )
}
