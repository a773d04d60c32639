// Each work-item passes a number on to its neighbour, and does not wait for its own to come.
kernel void pass_on(global int *cells, global int *seen) {
    size_t id = get_global_id(0);
    int before = cells[id];
    cells[id + 1] = id + 1;
    // An optimiser takes this for the value that it has just read. Without one it is read again.
    seen[id] = before + cells[id];
}
