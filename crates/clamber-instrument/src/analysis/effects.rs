//! The walk of `trace.rs` through calls, and what built-in and unknown functions do to memory.

use super::expressions::Exact;
use super::graph::Role;
use super::pointers::Cell;
use super::trace::{Access, Fence, Walker};
use super::{Atomic, AtomicArguments, Builtin, CopyArguments, ExecutionScope};
use crate::Space;
use crate::ids::{FactId, RegionId};
use crate::model::{FenceFlag, Mode};
use crate::syntax::{Kind, MEMORY_SCOPES, Node};

impl<'a> Walker<'a, '_> {
    pub fn call(&mut self, call: &'a Node) -> Vec<FactId> {
        let arguments: Vec<_> = call.arguments().iter().map(|it| self.value(it)).collect();
        let mut data = arguments.concat();
        let instance = self.frame.instance;
        if self.calls.is_collective(instance, call) {
            self.mark(call);
        }
        if let Some(callee) = self.calls.callee(instance, call) {
            if self.calls.instances[callee].is_shared {
                if self.walked.insert(callee) {
                    self.function(callee, FactId::START);
                }
            } else {
                let function = self.calls.function(self.tree, callee);
                let outer = self.control;
                if self.calls.synchronises(callee) {
                    // The checks call it only with the whole group, or sub-group, active.
                    let role = match self.calls.needs_group(self.calls.widest_scope(callee)) {
                        true => Role::Uniform,
                        false => Role::PerSubGroup,
                    };
                    self.control = self.trace.graph.add(role, Vec::new(), vec![outer]);
                }
                let given = call.arguments().iter().zip(arguments);
                for (&parameter, (value, data)) in function.parameters.iter().zip(given) {
                    self.bind(callee, parameter, Some(value), data);
                }
                self.function(callee, self.control);
                self.control = outer;
                data.clear();
            }
            data.push(self.cell(Cell::Result(callee)));
            return data;
        }
        let builtin = Builtin::called_by(call).unwrap_or(Builtin::Foreign);
        match builtin.scope() {
            ExecutionScope::WorkItem | ExecutionScope::WorkGroup => {}
            ExecutionScope::SubGroup => self.trace.uses_sub_groups = true,
            ExecutionScope::ActiveLanes => {
                self.trace.uses_sub_groups = true;
                self.trace.exchanges.push(self.control);
            }
        }
        let role = match builtin {
            Builtin::Plain => return data,
            Builtin::WorkItemId => Role::WorkItemId,
            Builtin::SubGroupId => Role::PerSubGroup,
            Builtin::Collective { scope, is_uniform } => {
                data = vec![self.trace.graph.add(Role::Exchanged, data, Vec::new())];
                match scope {
                    _ if !is_uniform => Role::WorkItemId,
                    ExecutionScope::WorkGroup => Role::Uniform,
                    _ => Role::PerSubGroup,
                }
            }
            Builtin::GridSize => Role::GridSize,
            Builtin::Foreign => Role::Opaque,
            other => return self.effect(call, other, &arguments),
        };
        let result = vec![self.trace.graph.add(role, data, Vec::new())];
        if role == Role::Opaque {
            self.foreign(call, &result);
        }
        result
    }

    fn foreign(&mut self, call: &'a Node, result: &[FactId]) {
        for output in call.targets() {
            self.use_place(output, Mode::Write, result.to_vec());
        }
        let inputs = call.arguments().iter();
        let mut regions: Vec<_> = inputs.flat_map(|input| self.targets(input)).collect();
        if !regions.is_empty() {
            let what = match call.kind {
                Kind::Asm(_) => "the accesses of inline assembly",
                _ => "the accesses of a function without source",
            };
            self.trace.unchecked.push((self.frame.instance, call, what));
        }
        regions.retain(|&region| region != RegionId::UNKNOWN);
        regions
            .iter()
            .for_each(|&region| self.store(Cell::Region(region), result.to_vec()));
        self.trace.opaque_regions.extend(regions);
    }

    /// A builtin that uses memory or orders it.
    fn effect(&mut self, call: &'a Node, builtin: Builtin, data: &[Vec<FactId>]) -> Vec<FactId> {
        let all = data.concat();
        let access = match builtin {
            Builtin::Barrier | Builtin::Fence | Builtin::SubGroupBarrier => {
                self.trace.syncs_sub_groups |= builtin == Builtin::SubGroupBarrier;
                self.fence(
                    call,
                    call.first_argument().constant(),
                    builtin == Builtin::Barrier,
                );
                return all;
            }
            Builtin::Image(writes) => {
                let Some(access) = self.pixel(call, writes, &all) else {
                    return all;
                };
                access
            }
            Builtin::Atomic(atomic) => self.atomic(call, atomic, data),
            Builtin::Vector {
                mode,
                stride,
                is_aligned,
                ..
            } => {
                let ([.., offset, pointer], [.., offset_data, pointer_data]) =
                    (call.arguments(), data)
                else {
                    unreachable!("it takes an offset and a pointer")
                };
                let address = [&offset_data[..], pointer_data].concat();
                let access = self.through(pointer, call, mode, address, &all);
                let is_own = self.is_own(pointer, offset);
                Access {
                    own_element: is_own.then_some(stride * access.granule),
                    is_overaligned: is_aligned,
                    ..access
                }
            }
            Builtin::Block(mode) => {
                let (pointer, lane) = (call.first_argument(), data[0].clone());
                let lane = vec![self.trace.graph.add(Role::WorkItemId, lane, Vec::new())];
                let access = match pointer.ty.pointee() {
                    Some(_) => Some(self.through(pointer, call, mode, lane.clone(), &all)),
                    None => self.image_block(call, mode, &[&all[..], &lane].concat()),
                };
                let Some(access) = access else {
                    return [all, lane].concat();
                };
                Access {
                    is_overaligned: true,
                    ..access
                }
            }
            Builtin::Wait => {
                let ([_, list], [_, address]) = (call.arguments(), data) else {
                    unreachable!("it takes a count and a list")
                };
                self.through(list, list, Mode::Read, address.clone(), &[])
            }
            Builtin::Indirect(mode) => {
                let ([.., pointer], [.., address]) = (call.arguments(), data) else {
                    unreachable!("it takes a pointer")
                };
                self.through(pointer, call, mode, address.clone(), &all)
            }
            Builtin::AsyncCopy => {
                let copy = CopyArguments::of(call);
                let source = self.through(copy.source, call, Mode::Read, all.clone(), &[]);
                let found = self.record(source);
                let target = self.through(copy.target, call, Mode::Write, all, &[found]);
                self.record(target);
                return Vec::new();
            }
            _ => return all,
        };
        let reads = access.mode != Mode::Write;
        let found = self.record(access);
        if reads { vec![found] } else { all }
    }

    fn atomic(&mut self, call: &'a Node, atomic: Atomic, data: &[Vec<FactId>]) -> Access<'a> {
        let Kind::Builtin(name) = &call.kind else {
            unreachable!("an atomic is a builtin")
        };
        // OpenCL C 2.0's atomics order memory themselves, unless they are relaxed.
        let is_ordered = ["fetch", "store", "exchange", "flag"]
            .iter()
            .any(|it| name.contains(it));
        if is_ordered {
            self.fence(call, None, false);
        }
        let (given, data) = (
            AtomicArguments::of(call.arguments()),
            AtomicArguments::of(data),
        );
        let stored = data.rest.concat();
        let mut access = self.through(
            given.pointer,
            call,
            atomic.mode(name),
            data.pointer.clone(),
            &stored,
        );
        access.atomic = Some(atomic);
        // The scope follows the operands and the memory orders.
        let scope = given.rest.get(match atomic {
            Atomic::CompareSwap => 4,
            _ if name.contains("load") || name.contains("flag") => 1,
            _ => 2,
        });
        access.narrow_scope = scope.and_then(|it| self.narrow_scope(&access, it));
        if atomic == Atomic::CompareSwap {
            access.expected = data.operand.cloned().unwrap_or_default();
            if let Some(expected) = given.operand.filter(|it| it.ty.pointee().is_some()) {
                let update = self.through(expected, call, Mode::Update, Vec::new(), &[access.fact]);
                access.expected.push(self.record(update));
            }
        }
        // Whether the swap succeeds depends on what was expected.
        self.trace.graph.facts[access.fact]
            .data
            .extend(&access.expected);
        access
    }

    /// The scope of an atomic, if others outside it can reach the same memory.
    fn narrow_scope(&mut self, access: &Access<'a>, given: &Node) -> Option<ExecutionScope> {
        let Some(Exact::Integer(value)) = self.exactly(given) else {
            let what = "races between atomics whose scope is not a constant";
            (self.trace.unchecked).push((self.frame.instance, access.shown, what));
            return None;
        };
        let regions = &self.pointers.regions;
        let is_global = (access.regions.iter()).any(|&it| regions[it].space == Space::Global);
        let scope = match *MEMORY_SCOPES.get(value as usize)? {
            _ if !access.is_shared(regions) => return None,
            "work_item" => ExecutionScope::WorkItem,
            "sub_group" => ExecutionScope::SubGroup,
            "work_group" if is_global => ExecutionScope::WorkGroup,
            _ => return None,
        };
        self.trace.uses_sub_groups |= scope == ExecutionScope::SubGroup;
        self.trace.syncs_sub_groups |= scope == ExecutionScope::SubGroup;
        Some(scope)
    }

    fn fence(&mut self, call: &'a Node, flags: Option<i128>, is_barrier: bool) {
        let fence = Fence {
            instance: self.frame.instance,
            call,
            time: self.trace.graph.add(Role::Plain, Vec::new(), Vec::new()),
            is_barrier,
            flags,
        };
        if is_barrier && flags.is_some() && fence.may_have(FenceFlag::Local) {
            self.interval = self.intervals.begin();
        }
        self.trace.fences.push(fence);
    }
}
