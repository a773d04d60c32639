//! What the system knows of users and groups.

use std::fs;

use nix::unistd::{Gid, Group, Uid, User, geteuid};
use parking_lot::Mutex;

/// Whether this user is alone in the group. Systems that give each user such a group also set a
/// umask of 002, so that it can write to all that the user creates.
pub fn is_private_group(group: u32) -> bool {
    // A look-up may ask a server.
    static LAST: Mutex<Option<((Uid, u32), bool)>> = Mutex::new(None);
    let question = (geteuid(), group);
    let known = LAST.lock().filter(|(asked, _)| *asked == question);
    let answer = known.map_or_else(|| look_up(question.0, group), |(_, answer)| answer);
    *LAST.lock() = Some((question, answer));
    answer
}

fn look_up(user: Uid, group: u32) -> bool {
    let is_alone = match (User::from_uid(user), Group::from_gid(Gid::from_raw(group))) {
        (Ok(Some(user)), Ok(Some(group))) => {
            (user.gid, &user.name) == (group.gid, &group.name)
                && group.mem.iter().all(|member| *member == user.name)
        }
        // A container may run under ids that have no names.
        (Ok(None), Ok(None)) => user.as_raw() == group,
        _ => false,
    };
    let accounts = fs::read_to_string("/etc/passwd").unwrap_or_default();
    is_alone && !is_anothers_primary(&accounts, user.as_raw(), group)
}

/// A group's list of members leaves out those whose primary group it is.
fn is_anothers_primary(accounts: &str, user: u32, group: u32) -> bool {
    accounts.lines().any(|account| {
        let mut ids = account.split(':').skip(2).map(|id| id.parse().ok());
        ids.next().flatten() != Some(user) && ids.next().flatten() == Some(group)
    })
}

/// Whether an owner is the stand-in for users from outside this process's user namespace.
pub fn is_unmapped(owner: u32) -> bool {
    fs::read_to_string("/proc/self/uid_map").is_ok_and(|map| !is_in_map(&map, owner))
}

/// Each line has a range's first id inside the namespace, its first outside, and its length.
fn is_in_map(map: &str, id: u32) -> bool {
    map.lines().any(|range| {
        let numbers = range.split_whitespace().flat_map(str::parse::<u64>);
        matches!(Vec::from_iter(numbers)[..],
            [first, _, count] if (first..first + count).contains(&id.into()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_account_in_the_group_is_seen() {
        let accounts = "ann:x:1000:1000::/home/ann:/bin/sh\nbo:x:1001:100::/home/bo:/bin/sh\n+\n";
        assert!(!is_anothers_primary(accounts, 1000, 1000));
        assert!(is_anothers_primary(accounts, 1000, 100));
    }

    #[test]
    fn nobody_is_a_user_only_where_the_namespace_maps_it() {
        assert!(is_in_map("         0          0 4294967295\n", 65534));
        assert!(is_in_map("0 1000 1\n1 100000 65536\n", 65534));
        assert!(!is_in_map("1000 1000 1\n", 65534));
    }
}
