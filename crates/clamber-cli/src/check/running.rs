//! The checked launches that have started and not ended, in processes that are still alive.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use clamber_report::Message;

struct Process {
    /// Their kernels, oldest first.
    launches: VecDeque<String>,
    /// When the first launch reached the head of this list. Before that it may have been queued.
    since: Instant,
}

#[derive(Default)]
pub struct Running {
    processes: BTreeMap<u64, Process>,
    found_slow: BTreeSet<String>,
}

impl Running {
    pub fn add(&mut self, process: u64, message: &Message, now: Instant) {
        let Process { launches, since } = self.processes.entry(process).or_insert(Process {
            launches: VecDeque::new(),
            since: now,
        });
        let changed = match message {
            Message::Started { kernel } => {
                launches.push_back(kernel.clone());
                Some(launches.len() - 1)
            }
            Message::Checked { kernel } | Message::Failed { kernel, .. } => {
                let index = launches.iter().position(|it| it == kernel);
                index.inspect(|&index| drop(launches.remove(index)))
            }
            _ => None,
        };
        if changed == Some(0) {
            *since = now;
        }
    }

    pub fn forget(&mut self, process: u64) {
        self.processes.remove(&process);
    }

    pub fn kernels(&self) -> BTreeSet<&str> {
        let launches = self.processes.values().flat_map(|it| &it.launches);
        launches.map(String::as_str).collect()
    }

    /// The kernels that have been running for `limit`. None is given twice.
    pub fn newly_slow(&mut self, limit: Duration, now: Instant) -> Vec<String> {
        let slow = self.processes.values().filter(|it| now - it.since >= limit);
        let kernels = slow.filter_map(|process| process.launches.front().cloned());
        Vec::from_iter(kernels.filter(|kernel| self.found_slow.insert(kernel.clone())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_is_slow_once_and_not_for_the_time_that_it_was_queued() {
        let (mut running, start) = (Running::default(), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        let limit = Duration::from_secs(30);
        for (process, kernel) in [(0, "first"), (0, "second"), (1, "crashed")] {
            let kernel = kernel.to_owned();
            running.add(process, &Message::Started { kernel }, at(0));
        }
        running.forget(1);
        let kernel = "first".to_owned();
        running.add(0, &Message::Checked { kernel }, at(20));
        assert!(running.newly_slow(limit, at(49)).is_empty());
        assert_eq!(running.newly_slow(limit, at(50)), ["second"]);
        assert!(running.newly_slow(limit, at(99)).is_empty());
        assert_eq!(running.kernels(), ["second"].into());
    }
}
