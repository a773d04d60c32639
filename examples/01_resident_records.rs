//! Three kernels and a sum over 100,000 records, with one upload and an 8-byte download.
//!
//! Run it with `cargo run --example 01_resident_records`.

use clamber::{Device, Element, Result, Source};

const RECORDS: usize = 100_000;
const READINGS: usize = 73;

/// 300 bytes. The kernels get this same struct, declared in OpenCL C by Clamber.
#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Record {
    id: u32,
    weight: f32,
    readings: [f32; READINGS],
}

fn sample_records() -> Vec<Record> {
    let record = |id: usize| Record {
        id: id as u32,
        weight: 1.0 + (id % 7) as f32 / 8.0,
        readings: std::array::from_fn(|r| ((id + r * r) % 1009) as f32 / 10.0),
    };
    (0..RECORDS).map(record).collect()
}

fn total_score(device: &Device, records: &[Record]) -> Result<f64> {
    let source = Source::new(include_str!("01_resident_records.cl"))
        .name("01_resident_records.cl")
        .declare::<Record>()
        .define("READINGS", READINGS);
    let program = device.build(&source)?;
    let mean = program.kernel("mean")?;
    let peak = program.kernel("weighted_peak")?;
    let score = program.kernel("score")?;

    // The only upload. Everything below stays on the device.
    let records = device.upload(records)?;
    let n = records.len();
    let mut means = device.zeros::<f64>(n)?;
    let mut peaks = device.zeros::<f64>(n)?;
    let mut scores = device.zeros::<f64>(n)?;

    // Clamber picks the work-groups and runs exactly `n` work-items, so the kernels need no
    // bounds check. The launches return at once, and run in order.
    println!("{}", mean.launch(n).work_size()?);
    // SAFETY: work-item `i` touches only element `i` of each buffer, and all have `n` elements.
    unsafe {
        mean.launch(n).arg(&records).arg(&mut means).run()?;
        peak.launch(n).arg(&records).arg(&mut peaks).run()?;
        score
            .launch(n)
            .arg(&means)
            .arg(&peaks)
            .arg(&mut scores)
            .run()?;
    }

    // The only download: one double.
    clamber::sum(&scores)
}

fn main() -> Result<()> {
    let device = Device::open()?;
    println!("on {}", device.info().name);
    device.record_kernel_times(true);
    println!("total score: {}", total_score(&device, &sample_records())?);

    let moved = device.counters();
    println!(
        "{} bytes up, {} bytes down",
        moved.bytes_uploaded, moved.bytes_downloaded
    );
    for time in device.take_kernel_times()? {
        println!("{:>20}: {:.1?}", time.name, time.duration);
    }
    Ok(())
}

#[test]
fn the_total_is_right_after_one_upload_and_an_eight_byte_download() -> Result<()> {
    let (device, records) = (Device::open()?, sample_records());
    let total = total_score(&device, &records)?;

    let moved = device.counters();
    assert_eq!((moved.uploads, moved.bytes_uploaded), (1, 100_000 * 300));
    assert_eq!((moved.downloads, moved.bytes_downloaded), (1, 8));

    let score = |record: &Record| {
        let readings = record.readings.map(f64::from);
        let peak = readings.into_iter().fold(f64::MIN, f64::max);
        peak * f64::from(record.weight) - readings.iter().sum::<f64>() / READINGS as f64
    };
    let expected: f64 = records.iter().map(score).sum();
    assert!(
        (total / expected - 1.0).abs() < 1e-12,
        "{total} against {expected}"
    );
    Ok(())
}
