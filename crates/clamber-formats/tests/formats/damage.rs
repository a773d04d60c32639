use zip::CompressionMethod::{Deflated, Stored};

use crate::{archives, arrays, gzip, lidar, pcd, ply, read_once};

pub fn binary_files() -> Vec<(&'static str, Vec<u8>)> {
    let properties = [
        ("float", "x"),
        ("float", "y"),
        ("short", "list"),
        ("double", "z"),
    ];
    let points = [[1, 2, 3], [6, 5, 4]];
    vec![
        (
            "a.ply",
            ply::mesh("binary_big_endian", &properties, &points),
        ),
        (
            "a.ply",
            ply::mesh("binary_little_endian", &properties[..2], &points),
        ),
        ("a.pcd", pcd::cloud(3, "binary")),
        ("a.pcd", pcd::cloud(8, "binary_compressed")),
        (
            "a.npy",
            arrays::npy("<f4", npyz::Order::C, &[2, 2], &[1f32; 4]),
        ),
        (
            "a.npy",
            arrays::npy("<f8", npyz::Order::Fortran, &[2, 2], &[1f64; 4]),
        ),
        ("a.npz", archives::points_and_labels(Stored)),
        ("a.npz", archives::points_and_labels(Deflated)),
        ("a.las", lidar::scan(3, false, 3, &[], &[])),
        ("a.laz", lidar::scan(3, true, 3, &[], &[])),
        (
            "a.laz",
            lidar::scan(8, true, 3, &[], &[lidar::wkt("PROJCS[]")]),
        ),
        ("a.fvecs", arrays::fvecs(&[&[1.0, 2.0, 3.0]])),
        ("a.csv.gz", gzip(b"x,y\n1,2\n3,4\n")),
        ("a.pcd.gz", gzip(&pcd::cloud(3, "binary"))),
    ]
}

#[test]
fn every_truncation_is_an_error() {
    for (name, bytes) in binary_files() {
        read_once(name, &bytes, None).unwrap();
        for len in 0..bytes.len() {
            assert!(
                read_once(name, &bytes[..len], None).is_err(),
                "{name} cut to {len} bytes"
            );
        }
    }
}

#[test]
fn gzip_is_verified_and_may_have_several_members() {
    let mut file = gzip(&arrays::npy("<f4", npyz::Order::C, &[1, 2], &[1f32; 2]));
    let checksum = file.len() - 8;
    file[checksum] ^= 1;
    assert!(
        read_once("a.npy.gz", &file, None)
            .unwrap_err()
            .contains("damaged")
    );

    let members = [gzip(b"1 2 3\n"), gzip(b"4 5 6\n")].concat();
    assert_eq!(read_once("a.xyz.gz", &members, None).unwrap().rows(), 2);
}

#[test]
fn a_line_without_end_is_refused() {
    let file = gzip(&vec![b'1'; 1 << 20]).repeat(200);
    assert!(
        read_once("a.csv.gz", &file, None)
            .unwrap_err()
            .contains("line 1: the line is longer")
    );
}
