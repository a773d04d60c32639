//! Files are written here byte by byte, without the code under test, and read back.

mod archives;
mod arrays;
mod damage;
mod datasets;
mod fuzz;
mod graphs;
mod integers;
mod lidar;
mod meshes;
mod pcd;
mod ply;
mod tables;

use std::io::Write;
use std::path::Path;

use clamber_formats::{Coordinates, PointFile, Points};
use flate2::{Compression, write::GzEncoder};
use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Gives `read` a file that holds `bytes`. An error comes back without the file's name.
fn with_file<T>(
    name: &str,
    bytes: &[u8],
    read: impl FnOnce(&Path) -> clamber_formats::Result<T>,
) -> Result<T, String> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    read(&path).map_err(|error| {
        let message = error.to_string();
        let cause = message.strip_prefix(&format!("{}: ", path.display()));
        cause
            .expect("every error begins with the file's name")
            .to_owned()
    })
}

fn read_once(name: &str, bytes: &[u8], columns: Option<&str>) -> Result<Points, String> {
    let columns = columns.map(|list| list.parse().unwrap());
    with_file(name, bytes, |path| {
        PointFile::open(path)?.read(columns.as_ref())
    })
}

/// Reads a file, and checks that it gives the same when gzipped and named in capitals.
fn read(name: &str, bytes: impl AsRef<[u8]>, columns: Option<&str>) -> Result<Points, String> {
    let plain = read_once(name, bytes.as_ref(), columns);
    let packed = read_once(
        &format!("{name}.gz").to_uppercase(),
        &gzip(bytes.as_ref()),
        columns,
    );
    assert_eq!(format!("{plain:?}"), format!("{packed:?}"));
    plain
}

fn coordinates(name: &str, bytes: impl AsRef<[u8]>) -> Coordinates {
    read(name, bytes, None).unwrap().coordinates
}

#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, cause: &str) {
    let message = read(name, bytes, None).expect_err(cause);
    assert!(message.contains(cause), "expected {cause:?} in {message:?}");
}
