//! Host arrays on each route to a device, in pieces so small that every transfer has many.

use clamber::internal::{self, Route};
use clamber::{Buffer, Device, DeviceKind, Error, Result, Source};
use opencl_sys::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::adoption::adopt_new_queue;
use crate::ordering::{check_chain, step_kernel};
use crate::{assert_fails, device, kernel, run};

const PIECE: usize = 1 << 10;

/// With 15 cores or more.
const MOST_CHUNKS: usize = 24;

const WIDEN: &str = "kernel void k(global const ushort* in, global ulong* out, ulong first) {
    out[get_global_id(0)] = (first + get_global_id(0)) << 16 | in[get_global_id(0)];
}";

fn staged(device: Device) -> Device {
    internal::set_route(&device, Route::Staged, PIECE);
    device
}

fn noise(len: usize) -> Vec<u16> {
    let values = SmallRng::seed_from_u64(len as u64).random_iter();
    values.take(len).collect()
}

#[test]
fn staged_reads_and_writes_act_as_on_a_vector() -> Result<()> {
    let device = staged(device());
    let mut rng = SmallRng::seed_from_u64(1);
    let mut model = noise(100_003);
    let mut buffer = device.upload(&model)?;
    for _ in 0..100 {
        let mut range = || {
            let len = rng.random_range(0..1 << 16) >> rng.random_range(0..10);
            let start = rng.random_range(0..=buffer.len() - len);
            start..start + len
        };
        let (written, read) = (range(), range());
        let data = noise(written.len());
        buffer.write(written.start, &data)?;
        model[written].copy_from_slice(&data);
        let mut guarded = vec![7; read.len() + 2];
        buffer.read(read.start, &mut guarded[1..=read.len()])?;
        assert!(guarded == [&[7], &model[read], &[7]].concat());
    }
    assert!(buffer.to_vec()? == model);
    Ok(())
}

/// Several huge pages, in the pieces that a GPU gets.
#[test]
fn a_large_download_is_appended_and_counted_once() -> Result<()> {
    let device = device();
    internal::set_route(&device, Route::Staged, 4 << 20);
    let (data, mut all) = (noise(3_500_001), vec![1, 2, 3]);
    internal::append(&device.upload(&data)?, &mut all)?;
    assert!(all == [&[1, 2, 3], &data[..]].concat());
    let counters = device.counters();
    assert_eq!((counters.uploads, counters.bytes_uploaded), (1, 7_000_002));
    assert_eq!(
        (counters.downloads, counters.bytes_downloaded),
        (1, 7_000_002)
    );
    Ok(())
}

#[test]
fn pinned_memory_is_bounded_and_given_back() -> Result<()> {
    let device = staged(device());
    device.upload(&noise(PIECE / 8))?.to_vec()?;
    assert_eq!(internal::pinned_bytes(&device), 0);
    for _ in 0..2 {
        for len in [PIECE, 500 * PIECE] {
            assert!(device.upload(&noise(len))?.to_vec()? == noise(len));
            assert!((1..=MOST_CHUNKS * PIECE).contains(&internal::pinned_bytes(&device)));
        }
        device.release_unused_memory();
        assert_eq!(internal::pinned_bytes(&device), 0);
    }
    Ok(())
}

/// The child has none of the threads that would copy.
#[test]
#[cfg(target_os = "linux")]
fn a_forked_child_gets_an_error() -> Result<()> {
    let (device, mut data) = (staged(device()), noise(10 * PIECE));
    let mut buffer = device.upload(&data)?;
    let mut status = -1;
    // SAFETY: the child uses nothing that another test's thread could hold, and runs no destructor.
    unsafe {
        match libc::fork() {
            0 => {
                let fails = buffer.write(0, &data).is_err() && buffer.read(0, &mut data).is_err();
                libc::_exit(i32::from(!fails))
            }
            child => libc::waitpid(child, &mut status, 0),
        };
    }
    assert_eq!(status, 0);
    assert!(buffer.to_vec()? == data);
    Ok(())
}

/// Streams noise through a kernel, or fails at the piece that holds `failing_at`.
fn check_stream(device: &Device, len: usize, failing_at: usize) -> Result<()> {
    let (input, mut output) = (noise(len + 1), vec![0u64; len]);
    // No vector of these is aligned.
    let input = &input[1..];
    let (widen, mut first) = (kernel(device, Source::new(WIDEN)), 0);
    let work = |from: &Buffer<u16>, to: &mut Buffer<u64>| {
        assert_eq!(from.len(), to.len());
        assert!(from.len() <= PIECE);
        let launch = widen.launch(from.len()).group(1).arg(from).arg(to);
        run(launch.arg(first as u64))?;
        first += from.len();
        internal::at_most("elements", first, failing_at)
    };
    // SAFETY: the kernel writes each element of its output, one at a time.
    unsafe { internal::stream(device, input, internal::as_uninit(&mut output), work)? };
    let expected = (0..).zip(input).map(|(at, &it)| at << 16 | u64::from(it));
    assert!(output.into_iter().eq(expected), "{len} elements");
    Ok(())
}

#[test]
fn a_stream_keeps_its_order_and_passes_errors_on() -> Result<()> {
    let device = device();
    for route in [Route::Staged, Route::Direct, Route::Wrapped] {
        internal::set_route(&device, route, PIECE);
        for len in [0, 1, PIECE, PIECE + 1, 10 * PIECE, 10 * PIECE + 77] {
            check_stream(&device, len, usize::MAX)?;
            let failure = check_stream(&device, 10 * PIECE, len.min(9 * PIECE));
            assert!(matches!(failure, Err(Error::TooMany { .. })), "{route:?}");
        }
    }
    Ok(())
}

/// The threads are a rayon pool's, which run each other's jobs whenever they wait for their own.
#[test]
fn staged_transfers_of_many_threads_keep_their_places_in_the_queue() -> Result<()> {
    use rayon::prelude::*;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build();
    let pool = pool.unwrap();
    for properties in [0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE] {
        let device = staged(adopt_new_queue(properties)?);
        let step = step_kernel(&device);
        let check = |seed| {
            check_chain(&device, &step, seed)?;
            device.release_unused_memory();
            check_stream(&device, 3 * PIECE + seed as usize, usize::MAX)
        };
        pool.install(|| (0..8).into_par_iter().try_for_each(check))?;
    }
    Ok(())
}

#[test]
fn a_lent_array_is_not_copied_and_only_a_mutable_one_is_written() -> Result<()> {
    let device = device();
    let is_wrapped = device.info().kind == DeviceKind::Cpu;
    let (input, mut output) = (noise(100_001), vec![0u64; 100_000]);
    let widen = kernel(&device, Source::new(WIDEN));
    // SAFETY: both arrays outlive their buffers, and the kernel moves single elements.
    let (mut from, mut to) = unsafe {
        let from = internal::lend(&device, &input[1..])?;
        (from, internal::lend_mut(&device, &mut output)?)
    };
    run(widen.launch(100_000).arg(&from).arg(&mut to).arg(0u64))?;
    to.read(0, &mut output)?;
    assert!(output.iter().map(|&it| it as u16).eq(input[1..].to_vec()));
    let counters = device.counters();
    let moved = counters.bytes_uploaded + counters.bytes_downloaded;
    assert_eq!(moved, if is_wrapped { 0 } else { 1_800_000 });
    if is_wrapped {
        let clear = kernel(
            &device,
            Source::new("kernel void k(global ushort* p) { *p = 0; }"),
        );
        assert_fails(run(clear.launch(1).arg(&mut from)), &["READ_ONLY"]);
    }
    Ok(())
}
