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
mod workbooks;

use std::io::Write;
use std::path::Path;

use clamber_formats::{Coordinates, Decimal, PointFile, Points, Separator, TableOptions};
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

/// The values of an option among `words`, which are as on a command line: `--missing=-9 --header`.
fn given<'a>(words: &'a str, option: &'a str) -> impl Iterator<Item = &'a str> {
    let options = words.split("--").map(str::trim);
    let pairs = options.map(|it| it.split_once([' ', '=']).unwrap_or((it, "")));
    pairs.filter_map(move |(name, value)| (name == option).then_some(value))
}

fn switch(words: &str, yes: &str, no: &str) -> Option<bool> {
    let has = |option| given(words, option).next().is_some();
    (has(yes) || has(no)).then(|| has(yes))
}

fn table_options(words: &str) -> TableOptions {
    let one = |option| given(words, option).next();
    TableOptions {
        separator: one("separator").map(|name| match name {
            "space" => Separator::Whitespace,
            "bar" => Separator::Bar,
            other => panic!("{other}"),
        }),
        header: switch(words, "header", "no-header"),
        skip_rows: one("skip-rows").map_or(0, |it| it.parse().unwrap()),
        skip_footer: one("skip-footer").map(|it| it.parse().unwrap()),
        decimal: one("decimal").map(|it| {
            if it == "comma" {
                Decimal::Comma
            } else {
                Decimal::Point
            }
        }),
        missing: given(words, "missing").map(String::from).collect(),
        comments: switch(words, "comments", "no-comments"),
        round_integers: one("round-integers").is_some(),
        sheet: one("sheet").map(String::from),
    }
}

/// Asserts that a refusal has this cause, and names the first of the options that settle it.
#[track_caller]
fn assert_names_option(message: &str, cause: &str, options: &str) {
    let option = options.split([' ', '=']).next().unwrap();
    let is_helpful = message.contains(cause) && message.contains(option);
    assert!(is_helpful, "expected {cause:?} and {option} in {message:?}");
}

fn read_with(name: &str, bytes: &[u8], options: &str) -> Result<Points, String> {
    let columns = given(options, "columns")
        .next()
        .map(|it| it.parse().unwrap());
    with_file(name, bytes, |path| {
        PointFile::open(path)?.read(&table_options(options), columns.as_ref())
    })
}

fn read_once(name: &str, bytes: &[u8], columns: Option<&str>) -> Result<Points, String> {
    read_with(
        name,
        bytes,
        &columns
            .map(|it| format!("--columns {it}"))
            .unwrap_or_default(),
    )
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
