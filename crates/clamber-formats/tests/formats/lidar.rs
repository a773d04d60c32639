//! The files are written by the `las` crate, whose writer shares no code with the reader here.

use std::io::Cursor;

use clamber_formats::Coordinates::F64;
use las::point::{Classification, Format};
use las::{Builder, Color, Point, Transform, Vector, Vlr, Writer};

use crate::{assert_refused, coordinates, read};

const LEGACY_COUNT: usize = 107;
const COUNT: usize = 247;

fn position(i: u32) -> [f64; 3] {
    let (i, scattered) = (f64::from(i), f64::from(i.wrapping_mul(2_654_435_761) >> 12));
    [600_000.0 + i / 4.0, 5e6 - scattered / 8.0, -i / 2.0]
}

fn record(user_id: &str, record_id: u16, data: Vec<u8>) -> Vlr {
    Vlr {
        user_id: user_id.to_owned(),
        record_id,
        description: String::new(),
        data,
    }
}

pub fn wkt(text: &str) -> Vlr {
    record("LASF_Projection", 2112, text.into())
}

fn geo_keys(keys: &[[u16; 2]]) -> Vlr {
    let entries = keys.iter().flat_map(|&[id, value]| [id, 0, 1, value]);
    let numbers = [1, 1, 0, keys.len() as u16].into_iter().chain(entries);
    record(
        "LASF_Projection",
        34735,
        numbers.flat_map(u16::to_le_bytes).collect(),
    )
}

/// Each point has two extra bytes, which hold its number. `before` and `after` are the records
/// around the points.
pub fn scan(format: u8, compressed: bool, count: u32, before: &[Vlr], after: &[Vlr]) -> Vec<u8> {
    let mut builder = Builder::from((1, if format < 4 && after.is_empty() { 2 } else { 4 }));
    let format = Format {
        is_compressed: compressed,
        extra_bytes: 2,
        ..Format::new(format).unwrap()
    };
    builder.point_format = format;
    (builder.vlrs, builder.evlrs) = (before.to_vec(), after.to_vec());
    let [x, y, z] =
        [(0.25, 6e5), (0.125, 5e6), (0.5, 0.0)].map(|(scale, offset)| Transform { scale, offset });
    builder.transforms = Vector { x, y, z };
    let mut writer = Writer::new(Cursor::new(Vec::new()), builder.into_header().unwrap()).unwrap();
    for i in 0..count {
        let [x, y, z] = position(i);
        let point = Point {
            x,
            y,
            z,
            intensity: 1000,
            return_number: 2,
            number_of_returns: 3,
            classification: Classification::Building,
            is_withheld: true,
            is_edge_of_flight_line: true,
            scan_angle: -12.0,
            user_data: 7,
            point_source_id: 8,
            gps_time: format.has_gps_time.then_some(9.5),
            color: format.has_color.then_some(Color::new(10, 11, 12)),
            nir: format.has_nir.then_some(13),
            waveform: format.has_waveform.then(Default::default),
            extra_bytes: (i as u16).to_le_bytes().into(),
            ..Point::default()
        };
        writer.write_point(point).unwrap();
    }
    writer.into_inner().unwrap().into_inner()
}

#[test]
fn every_point_format_compressed_or_not() {
    for (number, compressed) in (0..=10).flat_map(|it| [(it, false), (it, true)]) {
        let (file, format) = (
            scan(number, compressed, 5, &[], &[]),
            Format::new(number).unwrap(),
        );
        assert_eq!(
            coordinates("a", &file),
            F64((0..5).flat_map(position).collect())
        );
        for (name, expected) in [
            ("intensity", Some(1000.0)),
            ("return_number", Some(2.0)),
            ("number_of_returns", Some(3.0)),
            ("classification", Some(6.0)),
            ("scan_angle", Some(-12.0)),
            ("user_data", Some(7.0)),
            ("point_source_id", Some(8.0)),
            ("gps_time", format.has_gps_time.then_some(9.5)),
            ("green", format.has_color.then_some(11.0)),
            ("nir", format.has_nir.then_some(13.0)),
        ] {
            let found = read("a", &file, Some(name)).ok().map(|it| it.coordinates);
            assert_eq!(
                found,
                expected.map(|it| F64(vec![it; 5])),
                "{name} of format {number}"
            );
        }
    }
}

#[test]
fn chunks_keep_their_order() {
    // A chunk has 50,000 points.
    for (format, count) in [(0, 0), (6, 0), (6, 1), (1, 50_000), (6, 100_001)] {
        let found = coordinates("a.laz", scan(format, true, count, &[], &[]));
        assert!(
            found == F64((0..count).flat_map(position).collect()),
            "{count}"
        );
    }
}

#[test]
fn extra_bytes_have_a_name_a_scale_and_a_missing_value() {
    let mut descriptor = vec![0; 192];
    descriptor[2..10].copy_from_slice(b"\x03\x19height");
    descriptor[40] = 1;
    descriptor[112..120].copy_from_slice(&0.5f64.to_le_bytes());
    descriptor[136..144].copy_from_slice(&10f64.to_le_bytes());
    let file = scan(6, true, 3, &[record("LASF_Spec", 4, descriptor)], &[]);
    let found = read("a.laz", file, Some("height")).unwrap().coordinates;
    assert_eq!(format!("{found:?}"), "F64([10.0, NaN, 11.0])");
}

#[test]
fn degrees_are_refused_unless_columns_are_listed() {
    for (system, is_geographic) in [
        (wkt("GEOGCS[\"WGS 84\",UNIT[\"degree\",0.017]]"), true),
        (wkt("COMPOUNDCRS[\"not PROJCS\",GEOGCRS[\"NAD83\"]]"), true),
        (wkt("GEODCRS[\"WGS 84\",CS[ellipsoidal,3]]"), true),
        (wkt("GEODCRS[\"WGS 84\",CS[Cartesian,3]]"), false),
        (wkt("PROJCS[\"UTM\",GEOGCS[\"WGS 84\"]]"), false),
        (geo_keys(&[[1024, 2], [2048, 4326]]), true),
        (geo_keys(&[[2048, 4326]]), true),
        (geo_keys(&[[1024, 1], [2048, 4326]]), false),
        (geo_keys(&[[2048, 4326], [3072, 32633]]), false),
    ] {
        let system = [system];
        for file in [
            scan(0, false, 2, &system, &[]),
            scan(6, false, 2, &[], &system),
            scan(6, true, 2, &[], &system),
        ] {
            let refusal = read("a.las", &file, None).err();
            let names_remedy = refusal.map(|it| it.contains("--columns x,y,z"));
            assert_eq!(names_remedy, is_geographic.then_some(true), "{system:?}");
            assert_eq!(read("a.las", &file, Some("x,y,z")).unwrap().rows(), 2);
        }
    }
}

#[test]
fn a_false_count_is_refused() {
    for (format, compressed) in [(1, false), (1, true), (6, false), (6, true)] {
        for count in [0, 9, 11, u32::MAX] {
            let mut file = scan(format, compressed, 10, &[], &[]);
            let at = if format < 6 { LEGACY_COUNT } else { COUNT };
            file[LEGACY_COUNT..][..4].fill(0);
            file[at..][..4].copy_from_slice(&count.to_le_bytes());
            assert_refused("a.las", file, "header promises");
        }
    }
}
