//! The calls that a whole work-group, or a whole sub-group, must make together.

use super::{Builtin, Calls, ExecutionScope};
use crate::ids::InstanceId;
use crate::syntax::Node;

impl Calls {
    /// Whether the device needs a whole group or sub-group for a call of this scope.
    fn is_whole(&self, scope: ExecutionScope) -> bool {
        scope >= ExecutionScope::SubGroup
            || (self.joins_sub_groups && scope == ExecutionScope::ActiveLanes)
    }

    /// Whether it needs the whole work-group.
    pub fn needs_group(&self, scope: ExecutionScope) -> bool {
        scope == ExecutionScope::WorkGroup || (self.joins_sub_groups && self.is_whole(scope))
    }

    /// Whether an instance has a collective call, at any depth.
    pub fn synchronises(&self, instance: InstanceId) -> bool {
        self.is_whole(self.widest_scope(instance))
    }

    /// Who makes `node` together, if it is a call.
    pub fn scope(&self, instance: InstanceId, node: &Node) -> ExecutionScope {
        match self.callee(instance, node) {
            Some(callee) => self.widest_scope(callee),
            None => Builtin::called_by(node).map_or(ExecutionScope::WorkItem, Builtin::scope),
        }
    }

    /// The widest scope of the calls anywhere in `node`.
    pub fn scope_within(&self, instance: InstanceId, node: &Node) -> ExecutionScope {
        let mut widest = ExecutionScope::WorkItem;
        node.each(&mut |it| widest = widest.max(self.scope(instance, it)));
        widest
    }

    /// Whether `node` is itself a call that a whole group or sub-group must make.
    pub fn is_collective(&self, instance: InstanceId, node: &Node) -> bool {
        self.is_whole(self.scope(instance, node))
    }

    /// Whether such a call is anywhere in `node`.
    pub fn has_collective(&self, instance: InstanceId, node: &Node) -> bool {
        self.synchronises(instance) && node.any(&mut |it| self.is_collective(instance, it))
    }
}
