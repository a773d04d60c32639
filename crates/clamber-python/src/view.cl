/* Copies between strided views, converting from FROM to TO. Steps and offsets count elements, and
 * the first of the RANK axes varies fastest. */

typedef union { long8 all; long axis[8]; } Axes;

/* A work-item's `nth` element. Having several in flight keeps a GPU's memory busy. */
INLINE ulong element(uint nth) { return ((ulong)get_group_id(0) * ITEMS + nth) * GROUP + LOCAL_ID; }

INLINE long locate(ulong index, long8 all_lengths, long8 all_steps) {
#if IS_DENSE
    return index;
#else
    const Axes lengths = {all_lengths}, steps = {all_steps};
    long at = 0;
    UNROLLED for (uint axis = 0; axis + 1 < RANK; axis++) {
        const ulong rest = index / lengths.axis[axis];
        at += (long)(index - rest * lengths.axis[axis]) * steps.axis[axis];
        index = rest;
    }
    return at + (long)index * steps.axis[RANK - 1];
#endif
}

#ifdef FROM
KERNEL assign(__global const FROM *restrict from, long from_offset, long8 from_steps,
              __global TO *restrict to, long to_offset, long8 to_steps, long8 lengths, ulong count,
              ulong ceiling) {
    FROM values[ITEMS];
    UNROLLED for (uint nth = 0; nth < ITEMS; nth++) {
        if (element(nth) < count)
            values[nth] = from[from_offset + locate(element(nth), lengths, from_steps)];
    }
    UNROLLED for (uint nth = 0; nth < ITEMS; nth++) {
        if (element(nth) >= count) continue;
        __global TO *place = to + to_offset + locate(element(nth), lengths, to_steps);
#if HAS_CEILING
        /* A negative value is above any ceiling too. */
        *place = (TO)min((ulong)values[nth], ceiling);
#else
        *place = (TO)values[nth];
#endif
    }
}
#else
KERNEL count_up(__global TO *to, ulong count) {
    UNROLLED for (uint nth = 0; nth < ITEMS; nth++) {
        if (element(nth) < count) to[element(nth)] = element(nth);
    }
}
#endif
