/* What every kernel of this crate starts from. The host defines GROUP, the work-group size. */

/* Tells `clamber check` that what it cannot see here, such as inline PTX, is no gap of the user's. */
#define CLAMBER_OWN_KERNELS_

#define CLAMBER_GROUP_SIZE GROUP
#include <clamber/group.h>

#define INLINE CLAMBER_INLINE_
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define UNROLLED _Pragma("unroll")
#define LOCAL_ID clamber_group_id()

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)

/* Words that work-groups pass to each other during a launch. Each word stands alone, carrying its
 * own "ready" flag, so no ordering between words is needed. */
#ifdef CLAMBER_WARPS_
INLINE uint peek(__global uint *word) {
    uint value;
    asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(word));
    return value;
}
INLINE void publish(__global uint *word, uint value) {
    asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" : : "l"(word), "r"(value));
}
#else
INLINE uint peek(__global uint *word) { return atomic_or(word, 0u); }
INLINE void publish(__global uint *word, uint value) { atomic_xchg(word, value); }
#endif
