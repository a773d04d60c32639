//! Guesses how the next program will be launched, for drivers that compile again for each shape of
//! work-group. Workers can then do that part too. A wrong guess costs their time and nothing else.

use clamber_driver::Grid;
use clamber_intercept::call::Call;
use clamber_intercept::driver;
use opencl_sys::*;

use super::shared;

/// How far ahead of all others a shape must be.
const LEAD: u32 = 2;

/// Each new guess takes new workers.
const MAX_GUESSES: u32 = 4;

/// A majority vote among the first launches of programs that have one kernel, as generated ones do.
pub struct LaunchPredictor {
    leader: Option<Grid>,
    lead: u32,
    guess: Option<Grid>,
    guesses: u32,
}

impl LaunchPredictor {
    pub const NONE: Self = Self {
        leader: None,
        lead: 0,
        guess: None,
        guesses: 0,
    };

    fn vote(&mut self, grid: Grid) {
        let is_same = |other: Option<Grid>| other.is_some_and(|it| it.group == grid.group);
        if self.lead == 0 {
            self.leader = Some(grid);
        }
        if !is_same(self.leader) {
            self.lead -= 1;
            return;
        }
        self.lead = self.lead.saturating_add(1);
        if self.lead >= LEAD && !is_same(self.guess) && self.guesses < MAX_GUESSES {
            self.guess = Some(grid);
            self.guesses += 1;
        }
    }
}

pub fn guess() -> Option<Grid> {
    shared::lock().predictor.guess
}

pub unsafe fn launch(
    call: &Call,
    _: cl_command_queue,
    kernel: cl_kernel,
    dimensions: cl_uint,
    offset: *const usize,
    size: *const usize,
    group: *const usize,
    _: cl_uint,
    _: *const cl_event,
    _: *mut cl_event,
) -> Option<()> {
    call.forward().ok()?;
    // The driver does not say which shape it has chosen.
    (!group.is_null()).then_some(())?;
    let triple = |values, default| {
        // SAFETY: the driver took this as null or as a value for each dimension.
        let values = unsafe { driver::array(values, dimensions) };
        std::array::from_fn(|axis| values.get(axis).copied().unwrap_or(default))
    };
    let mut shared = shared::lock();
    if shared.kernels.get(&kernel.addr())?.loaded.claim_vote() {
        shared.predictor.vote(Grid {
            dimensions: dimensions as _,
            offset: triple(offset, 0),
            size: triple(size, 1),
            group: triple(group, 1),
        });
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn guess_after(groups: impl IntoIterator<Item = usize>) -> Option<usize> {
        let mut predictor = LaunchPredictor::NONE;
        for group in groups {
            predictor.vote(Grid {
                dimensions: 1,
                offset: [0; 3],
                size: [1024, 1, 1],
                group: [group, 1, 1],
            });
        }
        predictor.guess.map(|grid| grid.group[0])
    }

    #[test]
    fn the_guess_follows_the_majority_a_few_times() {
        assert_eq!(guess_after([8]), None);
        assert_eq!(guess_after([1, 2, 4, 8, 1, 2, 4, 8]), None);
        assert_eq!(guess_after([8, 8, 4, 8, 2]), Some(8));
        assert_eq!(guess_after([8, 8, 4, 4, 4, 4]), Some(4));
        let restless = [1, 1].into_iter().chain((2..9).flat_map(|it| [it; 4]));
        assert_eq!(guess_after(restless), Some(4));
    }
}
