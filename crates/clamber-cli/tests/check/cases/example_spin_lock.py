# expect: spin-lock,data-race*
# advises: `CLAMBER_CRITICAL(lock) { ... }` from <clamber/lock.h>
# unchecked: stopped in a loop
import numpy as np

from common import example, q, up, zeros

points = np.random.default_rng(6).random((256, 3), np.float32)
query, lock = zeros(3, np.float32), zeros(1, np.uint32)
distances, indices = up(np.full(8, np.inf, np.float32)), zeros(8, np.uint32)
nearest = example("06_spin_lock.cl").nearest
nearest(q, (256,), (64,), up(points), query, np.uint32(8), lock, distances, indices)
