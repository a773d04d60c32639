# expect: data-race+
# mentions: `found`
# advises: <clamber/stop.h>: `clamber_stopped` polls it
import numpy as np

from common import example, q, zeros

found, answer, tries = (zeros(length, np.uint32) for length in (1, 2, 256))
search = example("07_first_to_succeed.cl").search
search(q, (256,), (64,), np.uint32(1 << 16), np.uint32(1 << 24), found, answer, tries)
