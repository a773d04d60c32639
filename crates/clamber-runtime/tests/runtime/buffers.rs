//! Buffers behave like vectors.

use clamber::vector::{Double16, Float3};
use clamber::{Element, Error, Result, Source};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::{assert_fails, device, kernel, run};

#[test]
fn random_operations_agree_with_a_vec() -> Result<()> {
    let device = device();
    let mut random = SmallRng::seed_from_u64(7);
    for _ in 0..40 {
        let mut model = vec![0u16; random.random_range(0..300)];
        let mut buffer = device.zeros::<u16>(model.len())?;
        for _ in 0..8 {
            let start = random.random_range(0..=model.len());
            let end = random.random_range(start..=model.len());
            match random.random_range(0..5) {
                0 => {
                    model.fill(random.random());
                    buffer.fill(model.first().copied().unwrap_or(1))?;
                }
                1 => {
                    model.truncate(end + 1);
                    buffer.truncate(end + 1);
                }
                2 => buffer = buffer.try_clone()?,
                3 => {
                    random.fill(&mut model[start..end]);
                    buffer.write(start, &model[start..end])?;
                }
                _ => {
                    let mut part = vec![1; end - start];
                    buffer.read(start, &mut part)?;
                    assert_eq!(part, model[start..end]);
                }
            }
            assert_eq!(buffer.to_vec()?, model);
        }
    }
    Ok(())
}

#[test]
fn elements_of_any_size_can_fill_without_counting_as_transfers() -> Result<()> {
    #[derive(Clone, Copy, Debug, Element, PartialEq)]
    #[repr(C)]
    struct Odd {
        bytes: [u8; 300],
    }

    fn check<T: Element + PartialEq + std::fmt::Debug>(value: T) -> Result<()> {
        let device = device();
        let mut buffer = device.zeros::<T>(37)?;
        buffer.fill(value)?;
        assert_eq!(device.counters().uploads, 0);
        assert_eq!(buffer.to_vec()?, [value; 37]);
        Ok(())
    }
    check(-3i8)?;
    check(Float3::new([1.0, 2.0, 3.0]))?;
    check(Double16::new(std::array::from_fn(|lane| lane as f64)))?;
    check(Odd { bytes: [5; 300] })?;
    check(Odd {
        bytes: std::array::from_fn(|index| index as u8),
    })
}

#[test]
fn empty_buffers_and_ranges_work() -> Result<()> {
    let device = device();
    let source = "kernel void k(global const int* in, global int* out) { *out = in ? 1 : 2; }";
    let is_null = kernel(&device, Source::new(source));
    let (empty, mut out) = (device.upload::<i32>(&[])?, device.zeros::<i32>(1)?);
    run(is_null.launch([4, 0]).arg(&empty).arg(&mut out))?;
    assert_eq!(out.get(0)?, 0);
    run(is_null.launch(1).arg(&empty).arg(&mut out))?;
    assert_eq!(out.get(0)?, 2);
    assert!(empty.try_clone()?.to_vec()?.is_empty());
    Ok(())
}

#[test]
fn impossible_sizes_and_ranges_are_refused() -> Result<()> {
    let device = device();
    let mut buffer = device.upload(&[1, 2, 3])?;
    assert_fails(buffer.get(3), &["index 3", "length 3"]);
    assert_fails(buffer.write(2, &[8, 9]), &["2 element(s) at index 2"]);
    assert_fails(buffer.read(usize::MAX, &mut [0; 2]), &["length 3"]);
    assert_eq!(buffer.to_vec()?, [1, 2, 3]);
    assert!(matches!(
        device.zeros::<u64>(usize::MAX),
        Err(Error::BufferTooLarge { .. })
    ));
    Ok(())
}

#[test]
fn dropped_memory_is_reused_unless_its_handle_escaped() -> Result<()> {
    let device = device();
    drop(device.upload(&[7u32; 1000])?);
    let reused = device.zeros::<u32>(1001)?;
    assert_eq!(reused.to_vec()?, [0; 1001]);
    assert_eq!(device.counters().allocations, 1);

    reused.raw_handle();
    drop(reused);
    drop(device.zeros::<u32>(1000)?);
    assert_eq!(device.counters().allocations, 2);

    device.release_unused_memory();
    drop(device.zeros::<u32>(1000)?);
    assert_eq!(device.counters().allocations, 3);
    Ok(())
}

#[test]
fn counters_show_the_bytes_moved() -> Result<()> {
    let device = device();
    device.upload(&[0u8; 3])?;
    let before = device.counters();
    device.upload(&[0u32; 10])?.try_clone()?.get(4)?;
    let moved = device.counters().since(&before);
    assert_eq!((moved.uploads, moved.bytes_uploaded), (1, 40));
    assert_eq!((moved.downloads, moved.bytes_downloaded), (1, 4));
    assert_eq!(moved.bytes_copied, 40);
    Ok(())
}

#[test]
#[ignore = "needs a device that can allocate over 4 GiB"]
fn buffers_may_exceed_four_gibibytes() -> Result<()> {
    let device = device();
    let len = (1 << 29) + 1000;
    let mut buffer = device.zeros::<u64>(len)?;
    buffer.fill(5)?;
    buffer.write(len - 1, &[6])?;
    let source = "kernel void k(global ulong* x, ulong i) { x[i - 2] += x[i]; }";
    run(kernel(&device, Source::new(source))
        .launch(1)
        .arg(&mut buffer)
        .arg(len as u64 - 1))?;
    let mut last = [0; 3];
    buffer.read(len - 3, &mut last)?;
    assert_eq!((last, buffer.get(999)?), ([11, 5, 6], 5));
    Ok(())
}
