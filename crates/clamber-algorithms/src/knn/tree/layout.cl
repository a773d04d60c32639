/* A bounding-box tree with no pointers. Node 0 is the root, and the children of node i are
 * WIDTH * i + 1 onwards. Leaves all lie at one depth, and hold LEAF consecutive points of the order.
 *
 * Everything is stored a vector per coordinate, so that one operation tests WIDTH points or boxes.
 * A block of points is DIM vectors and their rows. A node is its children's boxes: DIM lower bounds,
 * DIM upper bounds, and the lowest row in each. Empty places are infinitely far and have NO_ROW. */

#define BLOCKS (LEAF / WIDTH)
#define BLOCK_VECTORS (DIM + 1)
#define NODE_VECTORS (2 * DIM + 2) /* one spare, to fill cache lines in 3-D */

/* Where a node's box begins, in scalars; its bounds are WIDTH apart. */
INLINE ulong box_start(uint node) {
    return (ulong)((node - 1) / WIDTH) * NODE_VECTORS * WIDTH + (node - 1) % WIDTH;
}
