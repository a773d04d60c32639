//! A ring buffer in shared memory, with one writing process and one reading process.

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use memmap2::MmapRaw;
use nix::fcntl::{FcntlArg, SealFlag, fcntl};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::resource::{Resource, getrlimit};

/// Only the pages that are written take up memory.
const BYTES: u64 = 4 << 20;

#[repr(C)]
struct Header {
    /// How many bytes have ever been published, and how many of them read.
    written: AtomicU64,
    read: AtomicU64,
    /// The reader has gone.
    is_closed: AtomicU32,
    /// A message could not be sent.
    has_loss: AtomicU32,
    /// The reader's answer to the writer: 0 for none, 1 for no and 2 for yes.
    answer: AtomicU32,
}

pub struct Ring(MmapRaw);

impl Ring {
    /// A new ring, and the file through which another process can map it. `name` shows in the
    /// memory map of each process that has it.
    pub fn create(name: &str) -> io::Result<(Self, File)> {
        let flags = MFdFlags::MFD_CLOEXEC | MFdFlags::MFD_ALLOW_SEALING;
        let file = File::from(memfd_create(name, flags)?);
        let (largest_file, _) = getrlimit(Resource::RLIMIT_FSIZE)?;
        file.set_len(BYTES.min(largest_file as _))?;
        // A mapping whose file had been cut short would crash whoever touched it.
        fcntl(&file, FcntlArg::F_ADD_SEALS(SealFlag::F_SEAL_SHRINK))?;
        Ok((Self::open(&file)?, file))
    }

    pub fn open(file: &File) -> io::Result<Self> {
        let map = MmapRaw::map_raw(file)?;
        if map.len() <= size_of::<Header>() {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        Ok(Self(map))
    }

    fn header(&self) -> &Header {
        // SAFETY: the mapping is page-aligned and holds a header, all of whose fields are atomic.
        unsafe { &*self.0.as_ptr().cast() }
    }

    pub fn close(&self) {
        self.header().is_closed.store(1, Ordering::Relaxed);
    }

    pub fn is_closed(&self) -> bool {
        self.header().is_closed.load(Ordering::Relaxed) != 0
    }

    pub fn mark_loss(&self) {
        self.header().has_loss.store(1, Ordering::Relaxed);
    }

    /// Whether a loss has been marked since the last call.
    pub fn take_loss(&self) -> bool {
        self.header().has_loss.swap(0, Ordering::Relaxed) != 0
    }

    pub fn set_answer(&self, is_yes: bool) {
        (self.header().answer).store(1 + u32::from(is_yes), Ordering::Relaxed);
    }

    pub fn take_answer(&self) -> Option<bool> {
        let answer = self.header().answer.swap(0, Ordering::Relaxed);
        (answer != 0).then_some(answer == 2)
    }

    fn capacity(&self) -> u64 {
        (self.0.len() - size_of::<Header>()) as u64
    }

    /// Where byte number `position` is kept, and how many of the next `length` are contiguous.
    fn segment(&self, position: u64, length: u64) -> (*mut u8, usize) {
        let offset = position % self.capacity();
        let start = (self.0.as_mut_ptr()).wrapping_add(size_of::<Header>() + offset as usize);
        (start, length.min(self.capacity() - offset) as usize)
    }

    /// Stores some of `bytes` from `position` on, and says how many. None fit in a full ring.
    pub fn store(&self, position: u64, bytes: &[u8]) -> usize {
        let unread = position.wrapping_sub(self.header().read.load(Ordering::Acquire));
        let room = self.capacity().saturating_sub(unread);
        let (start, length) = self.segment(position, room.min(bytes.len() as u64));
        // SAFETY: the segment is within the mapping, and the reader is done with it.
        unsafe { start.copy_from_nonoverlapping(bytes.as_ptr(), length) };
        length
    }

    /// Lets the reader have all that was stored before `position`.
    pub fn publish(&self, position: u64) {
        self.header().written.store(position, Ordering::Release);
    }

    /// Moves what has been published to the end of `bytes`.
    pub fn take(&self, bytes: &mut Vec<u8>) {
        let header = self.header();
        let mut read = header.read.load(Ordering::Relaxed);
        let written = header.written.load(Ordering::Acquire);
        // A faulty program can overwrite any of its memory.
        if written.wrapping_sub(read) > self.capacity() {
            self.mark_loss();
            return;
        }
        while read != written {
            let (start, length) = self.segment(read, written.wrapping_sub(read));
            // SAFETY: the segment is within the mapping, and the writer is done with it.
            bytes.extend_from_slice(unsafe { std::slice::from_raw_parts(start, length) });
            read = read.wrapping_add(length as u64);
        }
        header.read.store(read, Ordering::Release);
    }
}
