//! The advice that points to Clamber's device headers.

use crate::{Layout, Number, Shape, Space};

fn with_include_path(advice: &str) -> String {
    format!("{advice}\nto include Clamber's headers, build with `-I $(clamber include-dir)`")
}

/// `float` or `double`, if that is all that `layout` holds.
fn float_in(layout: &Layout) -> Option<&'static str> {
    match (&layout.shape, layout.bytes) {
        (Shape::Scalar(Number::Float), 4) => Some("float"),
        (Shape::Scalar(Number::Float), 8) => Some("double"),
        (Shape::Array(element, _) | Shape::Vector(element, _), _) => float_in(element),
        _ => None,
    }
}

/// What a function's name has in it if it works on `space`.
fn infix(space: Space) -> &'static str {
    if space == Space::Local { "_local" } else { "" }
}

pub(super) fn for_spin_lock() -> String {
    with_include_path(
        "use `CLAMBER_CRITICAL(lock) { ... }` from <clamber/lock.h>, which is safe in lock-step; \
         or, far faster, do without a lock:\n  \
         a sum or a bound      `atomic_add`, `atomic_max`, or for floats <clamber/atomic.h>\n  \
         a list                `clamber_append` from <clamber/append.h>\n  \
         the best, and where   `clamber_atomic_argmin_float` from <clamber/argmin.h>\n  \
         the best k            `clamber_group_bottom_k_float` from <clamber/top_k.h>",
    )
}

pub(super) fn for_flag() -> String {
    with_include_path(
        "if this flag stops the others, use <clamber/stop.h>: `clamber_stopped` polls it, and \
         `clamber_stop` raises it and is true for exactly one work-item; otherwise set it with \
         `atomic_xchg`, and read it in a later kernel",
    )
}

pub(super) fn for_stop_flag_at_barrier(otherwise: &str) -> String {
    format!(
        "`clamber_stopped` can give a group's work-items different answers: before a barrier, have \
         all of them call `clamber_group_stopped(flag, scratch)` instead; for any other condition, \
         {otherwise}"
    )
}

pub(super) fn for_argmin(space: Space) -> String {
    with_include_path(&format!(
        "to keep the least or greatest value with its index, use `clamber_atomic_argmin{}_float`, \
         or its `int` or `uint`, from <clamber/argmin.h>; to keep anything else with it, use \
         `CLAMBER_CRITICAL` from <clamber/lock.h>",
        infix(space)
    ))
}

/// For data under a lock that is written by hand.
pub(super) fn for_locked(name: &str) -> String {
    with_include_path(&format!(
        "replace the lock with `CLAMBER_CRITICAL` from <clamber/lock.h>, which has the fences, and \
         make `{name}` volatile; `mem_fence` is not enough, since on NVIDIA it covers only the \
         work-group"
    ))
}

pub(super) fn for_stale(name: &str) -> String {
    format!(
        "reach `{name}` through a `volatile` pointer that is not `restrict`, here and in any \
         function that the section calls; a plain read may come from a compute unit's own cache"
    )
}

/// For data that an atomic announces.
pub(super) fn for_unfenced(fence_flag: &str) -> String {
    with_include_path(&format!(
        "let only the work-item that wins an atomic do this, and read the result in a later kernel; \
         `mem_fence({fence_flag})` before the atomic orders it within a work-group, but on NVIDIA no \
         further; for a lock, use `CLAMBER_CRITICAL` from <clamber/lock.h>, which has the fences"
    ))
}

/// For `x += y`, or `x = f(x)`.
pub(crate) fn for_update(element: &Layout, space: Space) -> String {
    let local = infix(space);
    let atomic = match float_in(element) {
        Some(float) => format!(
            "`clamber_atomic_add{local}_{float}`, or its `min` or `max`, from <clamber/atomic.h>"
        ),
        None => format!(
            "an atomic such as `atomic_add` or `atomic_max`, or to fill a list \
             `clamber_append{local}` from <clamber/append.h>"
        ),
    };
    with_include_path(&format!(
        "use {atomic}; or combine a group's values with a reduction from <clamber/group.h>; or, \
         where several values change together, use `CLAMBER_CRITICAL` from <clamber/lock.h>"
    ))
}

pub(super) fn for_stores(name: &str, space: Space) -> String {
    with_include_path(&format!(
        "give each work-item elements of `{name}` that no other writes, as `clamber_append{}` from \
         <clamber/append.h> does; or let only one of them store, such as the one for which \
         `clamber_stop` from <clamber/stop.h> is true",
        infix(space)
    ))
}

/// For a plain access that meets an atomic one.
pub(super) fn for_test_then_change(element: &Layout, space: Space) -> String {
    let local = infix(space);
    let atomic = match float_in(element) {
        Some(float) => format!("`clamber_atomic_max{local}_{float}` from <clamber/atomic.h>"),
        None => "`atomic_max`, `atomic_cmpxchg` or one from <clamber/argmin.h>".into(),
    };
    with_include_path(&format!(
        "do the test and the change in one atomic, such as {atomic}; or move the plain access into \
         a kernel of its own"
    ))
}

pub(super) fn for_pretest() -> String {
    with_include_path(
        "another work-item may change the value just after it is read: make sure that a stale one \
         does no harm, or decide by what the atomic returns; to poll a flag, use `clamber_stopped` \
         from <clamber/stop.h>",
    )
}
