//! Reads of the process's own memory at addresses that may have nothing behind them.

use std::io;
use std::ops::Range;

use smallvec::SmallVec;

use crate::library;

/// How much one system call reads. It is still in the cache when it is used.
const CHUNK_BYTES: usize = 64 << 10;

/// The most pieces that one system call takes.
const CHUNK_PIECES: usize = libc::UIO_MAXIOV as usize;

/// Why memory could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unread {
    Unmapped,
    /// The system does not let the process read itself in this way.
    Refused,
}

/// Fills `out` from pieces that together are as long.
fn gather(pieces: &[libc::iovec], out: &mut [u8]) -> Result<(), Unread> {
    let local = libc::iovec {
        iov_base: out.as_mut_ptr().cast(),
        iov_len: out.len(),
    };
    // SAFETY: `out` has that room, and the system tests the other addresses.
    let read = unsafe {
        let process = libc::gettid();
        libc::process_vm_readv(process, &local, 1, pieces.as_ptr(), pieces.len() as _, 0)
    };
    match usize::try_from(read) {
        Ok(read) if read == out.len() => Ok(()),
        Err(_) if io::Error::last_os_error().raw_os_error() != Some(libc::EFAULT) => {
            Err(Unread::Refused)
        }
        _ => Err(Unread::Unmapped),
    }
}

fn piece(address: u64, length: usize) -> libc::iovec {
    libc::iovec {
        iov_base: address as _,
        iov_len: length,
    }
}

/// Shows the bytes of some ranges of addresses in order, a chunk at a time.
pub fn read(
    ranges: impl Iterator<Item = Range<u64>>,
    mut show: impl FnMut(&[u8]),
) -> Result<(), Unread> {
    let (mut pieces, mut length) = (SmallVec::<[_; 1]>::new(), 0);
    let mut chunk = Vec::new();
    let mut flush = |pieces: &[libc::iovec], length| {
        chunk.resize(length, 0);
        gather(pieces, &mut chunk).map(|()| show(&chunk))
    };
    for mut range in ranges {
        while !range.is_empty() {
            if length == CHUNK_BYTES || pieces.len() == CHUNK_PIECES {
                flush(&std::mem::take(&mut pieces), std::mem::take(&mut length))?;
            }
            let part = (range.end - range.start).min((CHUNK_BYTES - length) as u64);
            pieces.push(piece(range.start, part as usize));
            (range.start, length) = (range.start + part, length + part as usize);
        }
    }
    flush(&pieces, length)
}

pub fn word(address: usize) -> Result<usize, Unread> {
    let mut bytes = [0; size_of::<usize>()];
    gather(&[piece(address as u64, bytes.len())], &mut bytes)?;
    Ok(usize::from_ne_bytes(bytes))
}

/// False only if some of these addresses have no page at all, as after a large `free`. Unlike a
/// read, this also finds the pages that a driver has mapped from a device.
pub fn is_mapped(addresses: Range<u64>) -> bool {
    // SAFETY: `msync` with this flag only looks the range up.
    let status = unsafe {
        let page = libc::sysconf(libc::_SC_PAGESIZE).max(1) as u64;
        let start = addresses.start - addresses.start % page;
        libc::msync(start as _, (addresses.end - start) as usize, libc::MS_ASYNC)
    };
    status == 0 || io::Error::last_os_error().raw_os_error() != Some(libc::ENOMEM)
}

/// False only if no driver's object can be at an address. Each begins with a pointer to its
/// driver's table of functions.
pub fn could_be_object(address: usize) -> bool {
    /// The places of `clGetPlatformInfo` and `clGetDeviceInfo`, which every table has.
    const ENTRIES: [usize; 2] = [1, 3];
    let has_entry = |index: usize| {
        let function = word(word(address)?.wrapping_add(index * size_of::<usize>()))?;
        Ok(library::holding(function as _).is_some())
    };
    (ENTRIES.into_iter()).all(|index| matches!(has_entry(index), Ok(true) | Err(Unread::Refused)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_read_whole_and_in_order() {
        let mut random = fastrand::Rng::with_seed(1);
        let memory = Vec::from_iter((0..300_000).map(|_| random.u8(..)));
        let base = memory.as_ptr().addr();
        for (count, longest) in [(0, 1), (1, 200_000), (7, 100_000), (3000, 9)] {
            let ranges = Vec::from_iter((0..count).map(|_| {
                let start = random.usize(..100_000);
                start..start + random.usize(..longest)
            }));
            let addresses = ranges
                .iter()
                .map(|it| (base + it.start) as u64..(base + it.end) as u64);
            let mut found = Vec::new();
            read(addresses, |bytes| found.extend_from_slice(bytes)).unwrap();
            assert!(
                found
                    .iter()
                    .eq(ranges.into_iter().flat_map(|it| &memory[it]))
            );
        }
    }

    #[test]
    fn only_a_pointer_to_a_table_of_functions_could_be_an_object() {
        let (functions, numbers) = ([libc::getpid as *const (); 4], [7_usize; 4]);
        let (object, other) = (&functions, &numbers);
        assert!(could_be_object((&raw const object).addr()));
        assert!(!could_be_object((&raw const other).addr()));
        assert!(!could_be_object(numbers.as_ptr().addr()));
        assert_eq!(word(8), Err(Unread::Unmapped));
    }
}
