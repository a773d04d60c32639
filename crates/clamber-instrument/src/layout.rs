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
                include_str!("device/shadow.cl"),
                include_str!("device/copies.cl"),
                include_str!("device/memory.cl"),
                include_str!("device/heap.cl"),
                include_str!("device/images.cl"),
                include_str!("device/group.cl"),
                include_str!("device/sub_groups.cl"),
                include_str!("device/loops.cl"),
                include_str!("device/numerics.cl"),
            )
        }
    };
}

shared! {
    /// The flags that start the record: the launch was stopped in a loop, the table of faults was
    /// full, a count of barriers reached its limit, and the site at which a pointer of unknown
    /// origin was used.
    STOPPED = 0;
    OVERFLOWED = 1;
    SATURATED = 2;
    UNKNOWN_POINTER = 3;
    /// Also: too many copies were pending, a sub-group's local ids were not consecutive, and
    /// sub-groups took different paths on a driver that cannot run those.
    COPIES_FORGOTTEN = 16;
    SUB_GROUPS_SCATTERED = 17;
    SUB_GROUPS_PARTED = 18;
    /// Then, in bytes: four longs for each argument, two sinks, and the table of faults.
    EXTENTS_AT = 128;
    SINKS_AT = 2048;
    SLOTS_AT = 4096;
    SLOTS = 256;
    SLOT_BYTES = 48;
    /// A fault's key is four bits for its kind, and this many for each of two numbers.
    KEY_BITS = 14;

    /// The kinds of fault.
    BOUNDS = 1;
    INDEX = 2;
    RACE = 3;
    SAME_VALUE = 4;
    COPY_PENDING = 5;
    UNINITIALIZED = 6;
    PARTLY_UNINITIALIZED = 7;
    UNINITIALIZED_VARIABLE = 8;
    RESTRICTED = 9;
    DIVERGENCE = 10;
    SPIN = 11;
    CYCLE = 12;
    TIMED_OUT = 13;
    COPY_NOT_AWAITED = 14;
    NULL_POINTER = 15;
    /// These have no second number. Their keys hold the kind in its place, and 0 for a kind.
    NON_FINITE = 16;
    UNDEFINED_ARITHMETIC = 17;
    UNKNOWN_EVENT = 18;
    MISALIGNED = 24;
    OUTSIDE_IMAGE = 25;
    WRONG_CHANNELS = 26;
    BAD_SAMPLER = 27;
    PIXELS_TOO_WIDE = 28;
    WRONG_GROUP_SIZE = 29;

    /// What the channels of an image hold, or a function takes them to.
    FLOAT_CHANNELS = 1;
    SIGNED_CHANNELS = 2;
    UNSIGNED_CHANNELS = 3;
    /// The reads that a sampler leaves undefined.
    NORMALIZED_INTEGERS = 1;
    FILTERS_AT_INTEGERS = 2;
    FILTERS_INTEGERS = 3;
    REPEATS_UNNORMALIZED = 4;
    /// No system maps global memory below this address.
    NULL_PAGES = 1 << 16;

    /// The bits of an access's mode.
    READS = 1;
    WRITES = 2;
    ATOMIC = 4;
    /// It is a speculative read, which races only as an atomic would.
    SPECULATIVE = 8;
    /// Nothing can write the region between the same two barriers.
    READ_ONLY_INTERVAL = 16;
    /// Its subscripts keep it in bounds.
    IN_BOUNDS = 32;
    /// Part of it may rightly be uninitialised.
    PADDED = 64;
    /// It is part of an asynchronous copy.
    COPY = 128;
    /// It is atomic only within its work-group.
    GROUP_SCOPED = 256;
    /// It is being recorded in the second word of each granule.
    SECOND_WORD = 512;
    /// It is group-scoped, and atomic only within its sub-group.
    SUB_GROUP_SCOPED = 1024;

    /// The bits of a region's options, starting with the logarithm of its granule.
    SHIFT = 7;
    SHADOWED = 8;
    /// It has a map of its initialised bytes.
    MAPPED = 16;
    /// Barriers order it only with the image fence.
    NEEDS_IMAGE_FENCE = 32;
    EXTENTS = 128;
    /// Only some work-items publish their extents, among them so many at each end of the launch.
    SAMPLES_EXTENTS = 64;
    SAMPLED_ITEMS = 512;
    /// The launch may write its allocation, under any name.
    MAY_BE_WRITTEN = 256;
    /// Its shadow has a second word for each granule.
    TWO_WORDS = 512;
    /// Its accesses may be misaligned.
    CHECKS_ALIGNMENT = 1024;
    /// The argument points past its start.
    INTERIOR = 2048;
    /// Where the reasons start for which it must not be read, and written. Each is 0 or one of the
    /// following, of which the last covers all its bits.
    NO_READING_AT = 12;
    NO_WRITING_AT = 15;
    AGAINST_FLAGS = 1;
    HOST_MAPPED = 2;
    UNWRITTEN = 3;
    UNDECLARED = 4;
    RELEASED = 5;
    IN_PLACE = 7;
    /// In this launch no access leaves it, and no subscript of it exceeds its length.
    PROVED_IN_BOUNDS = 1 << 18;
    /// The options that decide what there is to do at an access. It is nothing if only the first is set.
    WORK = PROVED_IN_BOUNDS | SHADOWED | MAPPED | EXTENTS | CHECKS_ALIGNMENT
        | IN_PLACE << NO_READING_AT | IN_PLACE << NO_WRITING_AT;
    /// Those that the race check needs.
    FOR_RACES = PROVED_IN_BOUNDS | SHADOWED | SHIFT | TWO_WORDS;

    /// The words of the launch parameters. Each argument, and each variable in global or local
    /// memory, has three more: its size, its shadow's offset in words, and the argument's offset in
    /// its allocation. An image has another three.
    ID_BITS_WORD = 0;
    ITEM_BITS_WORD = 1;
    TIMEOUT_WORD = 2;
    LOCAL_SHADOW_WORD = 3;
    POOL_SLOTS_WORD = 4;
    POOL_WORD = 5;
    WAIT_TIMEOUT_WORD = 6;
    SAMPLE_WORD = 7;
    EPOCH_WORD = 8;
    REGION_WORDS = 9;
    /// In place of the number of bits in a local id.
    DRIVERS_CHOICE = 255;

    /// The lowest bits of a shadow word, which `device/race.cl` describes.
    AS_READ = 1;
    AS_WRITE = 2;
    AS_ATOMIC = 4;
    MANY_ITEMS = 64;
    MANY_GROUPS = 128;
    /// Where sub-groups synchronise, the next three bits are uses too, and then comes this one.
    MANY_SUB_GROUPS = 2048;
    /// Beside the uses that an access conflicts with: they were another sub-group's.
    ACROSS_SUB_GROUPS = 8;
    /// The bits of a local id.
    ITEM_BITS = 13;
    /// A loop's watchdog is polled once in so many iterations.
    POLL_INTERVAL = 1024;
    /// In the words that a work-group shares, where those for its sub-groups' counts of barriers
    /// start, and those for locks.
    CLOCK_WORDS = 8;
    LOCK_WORDS = 14;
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
