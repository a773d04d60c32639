//! The numbers that the host and the checked kernel must agree on. Each is also a macro in the
//! kernel, under its name with `_CK_` before it.

use std::fmt::Write;

macro_rules! shared {
    ($($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        $($(#[$doc])* pub(crate) const $name: u32 = $value;)*

        /// The macros, and the device's half of the checks.
        pub(crate) fn device_code() -> String {
            let mut code = String::new();
            $(let _ = writeln!(code, "#define _CK_{} {}u", stringify!($name), $name);)*
            code + concat!(
                include_str!("device/core.cl"),
                include_str!("device/race.cl"),
                include_str!("device/copies.cl"),
                include_str!("device/memory.cl"),
                include_str!("device/group.cl"),
                include_str!("device/loops.cl"),
            )
        }
    };
}

shared! {
    /// The words that start the record.
    STOPPED = 0;
    OVERFLOWED = 1;
    SATURATED = 2;
    STRAYED = 3;
    /// Then, in bytes: four longs for each argument, two sinks, and the table of faults.
    EXTENTS_AT = 128;
    SINKS_AT = 2048;
    SLOTS_AT = 4096;
    SLOTS = 256;
    SLOT_BYTES = 48;
    /// A fault's key is four bits for its sort, and this many for each of two numbers.
    KEY_BITS = 14;

    /// The sorts of fault.
    BOUNDS = 1;
    INDEX = 2;
    RACE = 3;
    SAME_VALUE = 4;
    PENDING = 5;
    UNSET = 6;
    PARTLY_UNSET = 7;
    UNSET_VARIABLE = 8;
    BANNED = 9;
    DIVERGENCE = 10;
    SPIN = 11;
    CYCLE = 12;
    OVERDUE = 13;
    ABANDONED = 14;
    NULL_POINTER = 15;

    /// The bits of an access's mode.
    READS = 1;
    WRITES = 2;
    ATOMIC = 4;
    /// It races as an atomic would.
    GUESS = 8;
    /// Nothing can write the region between the same two barriers.
    QUIET = 16;
    /// Its subscripts keep it in bounds.
    INSIDE = 32;
    /// Part of it may rightly be unset.
    PADDED = 64;
    /// It is part of an asynchronous copy.
    COPY = 128;
    /// It is atomic only within its work-group.
    NARROW = 256;
    /// It is being noted in the second word of each granule.
    SECOND = 512;

    /// The bits of a region's options, starting with the logarithm of its granule.
    SHIFT = 7;
    SHADOWED = 8;
    /// Which of its bytes are set is known.
    MAPPED = 16;
    NO_READING = 32;
    NO_WRITING = 64;
    EXTENTS = 128;
    /// The launch may write its allocation, under any name.
    CHANGES = 256;
    /// Its shadow has a second word for each granule.
    DOUBLED = 512;

    /// The launch's numbers. Each region that is not private has three more: its size, its shadow's
    /// offset in words, and its own offset in its allocation.
    ID_BITS_WORD = 0;
    ITEM_BITS_WORD = 1;
    TIMEOUT_WORD = 2;
    LOCAL_SHADOW_WORD = 3;
    BERTHS_WORD = 4;
    POOL_WORD = 5;
    WAIT_TIMEOUT_WORD = 6;
    REGION_WORDS = 7;
    /// In place of the number of bits in a local id.
    DRIVERS_CHOICE = 255;

    /// The lowest bits of a shadow word, which `device/race.cl` describes.
    AS_READ = 1;
    AS_WRITE = 2;
    AS_ATOMIC = 4;
    MANY_ITEMS = 64;
    MANY_GROUPS = 128;
    /// The bits of a shadow word below its sites, and of a local id.
    FLAG_BITS = 8;
    ITEM_BITS = 13;
    /// A loop is looked at once in so many turns.
    TURNS = 1024;
    /// The first of a group's words that is a lock's.
    LOCK_WORDS = 8;
}

/// The most that a sink in the record can take.
pub(crate) const SMALL_SINK: u64 = (SLOTS_AT - SINKS_AT) as u64 / 2;

/// How many arguments have room for their extents.
pub(crate) const EXTENT_ARGUMENTS: usize = (SINKS_AT - EXTENTS_AT) as usize / 32;

const _: () = assert!((SLOTS_AT + SLOTS * SLOT_BYTES) as usize == crate::RECORD_BYTES);

/// How many bits it takes to tell `count` things apart.
pub(crate) fn bits_for(count: u64) -> u32 {
    u64::BITS - count.saturating_sub(1).leading_zeros()
}
