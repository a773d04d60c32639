//! The walk of `trace.rs` through calls, and what built-in and unknown functions do to memory.

use super::expressions::Exact;
use super::graph::Role;
use super::pointers::{Cell, UNKNOWN};
use super::trace::{Access, Fence, Walker};
use super::{Atomic, Builtin};
use crate::Space;
use crate::model::Mode;
use crate::syntax::{Kind, Node};

/// `CLK_LOCAL_MEM_FENCE` and `CLK_GLOBAL_MEM_FENCE`, as clang's header has them.
const LOCAL_FENCE: i128 = 1;
const GLOBAL_FENCE: i128 = 2;

/// `memory_scope_device` and `memory_scope_all_svm_devices`, likewise.
const WIDE_SCOPES: [i128; 2] = [2, 3];

impl<'a> Walker<'a, '_> {
    pub fn call(&mut self, call: &'a Node) -> Vec<usize> {
        let outputs = if let Kind::Asm(outputs) = call.kind {
            outputs
        } else {
            0
        };
        let arguments: Vec<_> = call.children[outputs..]
            .iter()
            .map(|it| self.value(it))
            .collect();
        let mut data = arguments.concat();
        let instance = self.frame.instance;
        if self.calls.is_collective(instance, call) {
            self.mark(call);
        }
        if let Some(callee) = self.calls.callee(instance, call) {
            if self.calls.instances[callee].is_shared {
                if self.walked.insert(callee) {
                    self.function(callee, 0);
                }
            } else {
                let function = self.calls.function(self.tree, callee);
                let outer = self.control;
                if self.calls.synchronises(callee) {
                    // The checks let a group into such a function only as a whole.
                    self.control = self.trace.graph.add(Role::Common, Vec::new(), vec![outer]);
                }
                let given = call.children.iter().zip(arguments);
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
        let role = match Builtin::called_by(call).unwrap_or(Builtin::Foreign) {
            Builtin::Plain => return data,
            Builtin::Identity | Builtin::Collective => Role::Identity,
            Builtin::GridSize => Role::GridSize,
            Builtin::Foreign => Role::Opaque,
            other => return self.effect(call, other, &arguments),
        };
        let result = vec![self.trace.graph.add(role, data, Vec::new())];
        if role == Role::Opaque {
            self.foreign(call, outputs, &result);
        }
        result
    }

    fn foreign(&mut self, call: &'a Node, outputs: usize, result: &[usize]) {
        for output in &call.children[..outputs] {
            self.use_place(output, Mode::Write, result.to_vec());
        }
        let inputs = call.children[outputs..].iter();
        let mut regions: Vec<_> = inputs.flat_map(|input| self.targets(input)).collect();
        if !regions.is_empty() {
            let what = match call.kind {
                Kind::Asm(_) => "the accesses of inline assembly",
                _ => "the accesses of a function without source",
            };
            self.trace
                .blind_spots
                .push((self.frame.instance, call, what));
        }
        regions.retain(|&region| region != UNKNOWN);
        regions
            .iter()
            .for_each(|&region| self.store(Cell::Region(region), result.to_vec()));
        self.trace.opaque_regions.extend(regions);
    }

    /// A builtin that uses memory or orders it.
    fn effect(&mut self, call: &'a Node, builtin: Builtin, data: &[Vec<usize>]) -> Vec<usize> {
        let (given, all) = (&call.children, data.concat());
        let last = given.len().saturating_sub(1);
        let access = match builtin {
            Builtin::Barrier | Builtin::Fence | Builtin::SubGroupBarrier => {
                self.trace.syncs_sub_groups |= builtin == Builtin::SubGroupBarrier;
                self.fence(call, given[0].constant(), builtin == Builtin::Barrier);
                return all;
            }
            Builtin::Image(writes) => {
                if let Some(Exact::Argument(index)) = self.exactly(given[0].bare()) {
                    self.trace
                        .image_uses
                        .push((index, writes, self.frame.instance, call));
                }
                return all;
            }
            Builtin::Atomic(atomic) => self.atomic(call, atomic, data),
            Builtin::Vector { mode, stride, .. } => {
                let address = data[last - 1..].concat();
                let access = self.through(&given[last], call, mode, address, &all);
                let is_own = self.is_own(&given[last], &given[last - 1]);
                Access {
                    own_element: is_own.then_some(stride * access.granule),
                    ..access
                }
            }
            Builtin::Indirect(mode) => {
                self.through(&given[last], call, mode, data[last].clone(), &all)
            }
            Builtin::AsyncCopy => {
                let source = self.through(&given[1], call, Mode::Read, all.clone(), &[]);
                let found = self.record(source);
                let target = self.through(&given[0], call, Mode::Write, all, &[found]);
                self.record(target);
                return Vec::new();
            }
            _ => return all,
        };
        let reads = access.mode != Mode::Write;
        let found = self.record(access);
        if reads { vec![found] } else { all }
    }

    fn atomic(&mut self, call: &'a Node, atomic: Atomic, data: &[Vec<usize>]) -> Access<'a> {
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
        let stored = data[1..].concat();
        let mut access = self.through(
            &call.children[0],
            call,
            atomic.mode(name),
            data[0].clone(),
            &stored,
        );
        access.atomic = Some(atomic);
        // The scope follows the operands and the memory orders.
        let scope = call.children.get(match atomic {
            Atomic::CompareSwap => 5,
            _ if name.contains("load") || name.contains("flag") => 2,
            _ => 3,
        });
        access.is_narrow = access.space(&self.pointers.regions) == Space::Global
            && scope
                .and_then(Node::constant)
                .is_some_and(|it| !WIDE_SCOPES.contains(&it));
        if atomic == Atomic::CompareSwap {
            access.expected.clone_from(&data[1]);
            if let Some(expected) = call.children.get(1).filter(|it| it.ty.pointee().is_some()) {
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

    fn fence(&mut self, call: &'a Node, flags: Option<i128>, is_barrier: bool) {
        let covers = |flag| flags.is_none_or(|flags| flags & flag != 0);
        self.trace.fences.push(Fence {
            instance: self.frame.instance,
            call,
            time: self.trace.graph.add(Role::Plain, Vec::new(), Vec::new()),
            is_barrier,
            covers_local: covers(LOCAL_FENCE),
            covers_global: covers(GLOBAL_FENCE),
        });
        if is_barrier && flags.is_some() && covers(LOCAL_FENCE) {
            self.interval = self.intervals.begin();
        }
    }
}
