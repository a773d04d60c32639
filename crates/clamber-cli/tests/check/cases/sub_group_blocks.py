# expect: out-of-bounds,data-race,barrier-divergence,barrier-divergence,misaligned-access,misaligned-access
# needs: defined(cl_intel_subgroups) && defined(cl_intel_subgroups_short)
from common import build, iota, q, zeros

prg = build("""
#define KERNEL __attribute__((intel_reqd_sub_group_size(8))) kernel void
KERNEL past_the_end(global const uint *v, global uint *out) {
    const uint4 mine = intel_sub_group_block_read4(v + 8 + 32 * get_sub_group_id()); // FAULT
    out[get_global_id(0)] = mine.x + mine.w;
}
KERNEL overlapping(global const uint *v, global uint *out) {
    intel_sub_group_block_write2(out + 8 * get_sub_group_id(), (uint2)(v[get_global_id(0)])); // FAULT
}
KERNEL own_pointers(global const uint *v, global uint *out) {
    out[get_global_id(0)] = intel_sub_group_block_read(v + get_global_id(0)); // FAULT
}
KERNEL odd_words(global const uint *v, global uint *out) {
    const uint mine = intel_sub_group_block_read(v + 1);
    intel_sub_group_block_write(out + 2 + 8 * get_sub_group_id(), mine); // FAULT
}
KERNEL odd_shorts(global const uint *v, global uint *out) {
    out[get_global_id(0)] = intel_sub_group_block_read_us((global const ushort *)v + 1); // FAULT
}
KERNEL partial(global const uint *v, global uint *out) {
    if (get_sub_group_local_id() < 4) out[get_global_id(0)] = intel_sub_group_block_read(v); // FAULT
}""")
for kernel in prg.all_kernels():
    kernel(q, (16,), (16,), iota(64), zeros(64))
