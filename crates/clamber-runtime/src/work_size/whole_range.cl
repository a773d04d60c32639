// Lets a kernel that is launched in pieces see the whole range.
//
// Along each dimension a split range is a body of whole work-groups and then a shorter edge.
// Each piece is launched with the other's length as its offset. For the edge that is its true
// start. For the body it is only a message, which is taken off again; the body is the piece
// whose offset is less than its size.

size_t clamber_whole_size(uint dimension) {
    return get_global_size(dimension) + get_global_offset(dimension);
}

size_t clamber_whole_id(uint dimension) {
    size_t offset = get_global_offset(dimension);
    return get_global_id(dimension) - (offset < get_global_size(dimension) ? offset : 0);
}

#undef get_global_size
#undef get_global_id
#undef get_global_offset
#define get_global_size(dimension) clamber_whole_size(dimension)
#define get_global_id(dimension) clamber_whole_id(dimension)
#define get_global_offset(dimension) ((size_t)0)
