//! Puts a device's times on the host's clock.
//!
//! OpenCL 1.2 cannot read both clocks at once. But a command is stamped as queued during the call
//! that enqueues it, and has ended by the time that it is seen to have, which bounds the difference.

use crate::event::{DeviceTimes, Nanos, Span};

/// The clock of one queue.
#[derive(Default)]
pub struct Clock {
    /// The host's reading less the device's. It moves only as far as a command's bounds force it
    /// to, and so follows drift.
    offset: Option<i128>,
    /// The end of the latest command, by the device's clock and by the host's.
    last_end: (u64, Nanos),
}

impl Clock {
    /// When a command began and ended, given the call that enqueued it.
    pub fn place(&mut self, call: Span, times: DeviceTimes) -> (Nanos, Nanos) {
        let between = |host: Nanos, device: u64| i128::from(host) - i128::from(device);
        // Some drivers leave the first stamp out.
        let has_stamp = (1..=times.start).contains(&times.queued);
        let mut most = between(times.seen, times.end);
        let mut least = between(call.start, times.start);
        if has_stamp {
            most = most.min(between(call.end, times.queued));
            least = between(call.start, times.queued);
        }
        let offset = self.offset.unwrap_or(least).min(most).max(least);
        self.offset = Some(offset);

        let mut start = Nanos::try_from(i128::from(times.start) + offset).unwrap_or(call.start);
        // A change of offset must not make commands overlap that did not.
        if times.start >= self.last_end.0 {
            start = start.max(self.last_end.1);
        }
        let end = start.saturating_add(times.end.saturating_sub(times.start));
        self.last_end = self.last_end.max((times.end, end));
        (start, end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drifting_clock_is_followed_and_commands_stay_in_order() {
        for rate in [0.999, 1.001] {
            let device = |host: u64| (host as f64 * rate) as u64 + (1 << 60);
            let (mut clock, mut last_end) = (Clock::default(), 0);
            for start in (1..5000).map(|step| step * 1_000_000) {
                let call = Span {
                    thread: 1,
                    start,
                    end: start + 4000,
                };
                let times = DeviceTimes {
                    queued: device(start + 2000),
                    start: device(start + 10_000),
                    end: device(start + 900_000),
                    seen: start + 950_000,
                };
                let placed = clock.place(call, times);
                assert!(placed.0.abs_diff(start + 10_000) < 4000 && placed.0 >= last_end);
                assert_eq!(placed.1 - placed.0, times.end - times.start);
                last_end = placed.1;
            }
        }
    }
}
