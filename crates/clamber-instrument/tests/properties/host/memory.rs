//! Buffers and their parts.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::OnceLock;

use clamber_driver::Memory;
use clamber_instrument::Buffer;
use libloading::Library;

use super::{Value, host};

type Raw = *mut c_void;
type CreateSubBuffer = unsafe extern "system" fn(Raw, u64, u32, *const [usize; 2], *mut i32) -> Raw;

const CL_BUFFER_CREATE_TYPE_REGION: u32 = 0x1220;

pub struct Allocation {
    pub(super) memory: Memory,
    bytes: usize,
    /// For each byte, whether it counts as written.
    map: Option<Box<Allocation>>,
}

/// A buffer argument, with what the checker is told of it.
pub struct Window {
    pub(super) memory: Memory,
    pub(super) facts: Buffer,
    pub(super) map: Option<Memory>,
}

fn share(memory: &Memory) -> Memory {
    // SAFETY: the borrow keeps it live.
    unsafe { Memory::retain(memory.raw()) }.unwrap()
}

/// `clamber-driver` has no use for these, so the loader is asked directly.
///
/// The first reference is never given up: NVIDIA's driver can crash when it frees sub-buffers that overlap.
fn sub_buffer(parent: &Memory, bytes: &Range<usize>) -> Memory {
    static LOADER: OnceLock<Library> = OnceLock::new();
    // SAFETY: this is the system's loader, and the symbol has the type of the Khronos headers.
    unsafe {
        let loader = LOADER.get_or_init(|| Library::new("libOpenCL.so.1").unwrap());
        let create = loader.get::<CreateSubBuffer>(b"clCreateSubBuffer").unwrap();
        let (region, mut code) = ([bytes.start, bytes.len()], 0);
        let kind = CL_BUFFER_CREATE_TYPE_REGION;
        let raw = create(parent.raw(), 0, kind, &region, &mut code);
        assert_eq!(code, 0, "clCreateSubBuffer");
        Memory::retain(raw).unwrap()
    }
}

impl Allocation {
    pub fn of(content: &[u8]) -> Self {
        let memory = Memory::new(&host().context, content.len()).unwrap();
        host().queue.write(&memory, 0, content).unwrap();
        Self {
            memory,
            bytes: content.len(),
            map: None,
        }
    }

    pub fn of_words(words: &[u32]) -> Self {
        Self::of(&Vec::from_iter(
            words.iter().flat_map(|it| it.to_le_bytes()),
        ))
    }

    /// Has the checker track which bytes were written, starting from `written`.
    pub fn with_map(mut self, written: &[u8]) -> Self {
        self.map = Some(Box::new(Self::of(written)));
        self
    }

    pub fn read(&self) -> Vec<u8> {
        let mut content = vec![0; self.bytes];
        host().queue.read(&self.memory, 0, &mut content).unwrap();
        content
    }

    pub fn read_words(&self) -> Vec<u32> {
        let content = self.read();
        let words = content.as_chunks().0.iter();
        words.map(|it| u32::from_le_bytes(*it)).collect()
    }

    pub fn whole(&self) -> Value {
        self.window(share(&self.memory), 0..self.bytes)
    }

    pub fn part(&self, bytes: Range<usize>) -> Value {
        self.window(sub_buffer(&self.memory, &bytes), bytes)
    }

    fn window(&self, memory: Memory, bytes: Range<usize>) -> Value {
        Value::Buffer(Window {
            memory,
            facts: Buffer {
                root: self.memory.raw() as u64,
                bytes: bytes.start as u64..bytes.end as u64,
                has_written_map: self.map.is_some(),
                ..Buffer::default()
            },
            map: self.map.as_ref().map(|it| share(&it.memory)),
        })
    }
}
