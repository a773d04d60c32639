// expect: leak,leak
// severity: warning
// mentions: 100 of the 100 made here are alive
// A loop that enqueues nothing makes a buffer and a queue in each turn. `leaks_fixed.c` is its twin.
#include "queue.h"

int main(void) {
    begin();
    for (int turn = 0; turn < 100; turn++) {
        assert(clCreateBuffer(ctx, CL_MEM_READ_WRITE, 256, NULL, NULL)); // FAULT
        assert(clCreateCommandQueue(ctx, dev, 0, NULL));                 // FAULT
    }
    return end();
}
