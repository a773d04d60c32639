//! How much memory the system can still give this process.

use std::fs;
use std::path::Path;

/// For each version of control groups: its controller's name, where it is mounted, the file with a
/// group's limit, and the statistics that count what the system cannot take back.
const HIERARCHIES: [(&str, &str, &str, [&str; 2]); 2] = [
    ("", "sys/fs/cgroup", "memory.max", ["anon", "shmem"]),
    (
        "memory",
        "sys/fs/cgroup/memory",
        "memory.limit_in_bytes",
        ["total_rss", "total_shmem"],
    ),
];

/// The bytes that the process can touch anew before the machine, or a control group, runs out.
/// An allocation beyond these may well succeed, and have the process killed later.
pub fn available_memory() -> Option<u64> {
    available_under(Path::new("/"))
}

/// The number after a name at the start of a line.
fn field(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        (words.next() == Some(name)).then(|| words.next()?.parse().ok())?
    })
}

fn available_under(root: &Path) -> Option<u64> {
    let read = |path: &Path| fs::read_to_string(root.join(path)).unwrap_or_default();
    let machine = field(&read("proc/meminfo".as_ref()), "MemAvailable:");
    let mut amounts = Vec::from_iter(machine.map(|kibibytes| kibibytes << 10));
    let memberships = read("proc/self/cgroup".as_ref());
    for (controller, mount, limit, used) in HIERARCHIES {
        let own = memberships.lines().find_map(|line| {
            let (controllers, path) = line.split_once(':')?.1.split_once(":/")?;
            (controllers.split(',').any(|it| it == controller)).then_some(path)
        });
        amounts.extend(Path::new(own.unwrap_or("")).ancestors().filter_map(|it| {
            let group = Path::new(mount).join(it);
            let limit: u64 = read(&group.join(limit)).trim().parse().ok()?;
            let statistics = read(&group.join("memory.stat"));
            let used = used.iter().filter_map(|name| field(&statistics, name));
            Some(limit.saturating_sub(used.sum()))
        }));
    }
    amounts.into_iter().min()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn available(files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        available_under(root.path())
    }

    #[test]
    fn the_tightest_of_the_machine_and_the_enclosing_groups_counts() {
        let machine = ("proc/meminfo", "MemFree: 1 kB\nMemAvailable:   8 kB\n");
        assert_eq!(available(&[]), None);
        assert_eq!(available(&[machine]), Some(8192));
        let second_version = [
            machine,
            ("proc/self/cgroup", "0::/jobs/one\n"),
            ("sys/fs/cgroup/jobs/one/memory.max", "max\n"),
            ("sys/fs/cgroup/jobs/memory.max", "5000\n"),
            (
                "sys/fs/cgroup/jobs/memory.stat",
                "anon_thp 7\nanon 1000\nfile 3000\nshmem 200\n",
            ),
        ];
        assert_eq!(available(&second_version), Some(3800));
        // A container sees its own group at the root, under the name that its host has for it.
        let first_version = [
            machine,
            ("proc/self/cgroup", "5:cpu:/\n4:blkio,memory:/docker/1\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "4000\n"),
            ("sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_rss 900\n"),
        ];
        assert_eq!(available(&first_version), Some(3100));
    }
}
