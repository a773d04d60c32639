use clamber_formats::GraphOptions;

use super::load;
use crate::gzip;

/// Each says how long it is, and ends in one digit.
pub const WITH_HEADERS: [(&str, &str); 4] = [
    (
        "a.mtx",
        "%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 .5\n2 3 1",
    ),
    (
        "a.mtx",
        "%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n0\n1",
    ),
    ("a.graph", "% c\n3 2 11 2\n1 1 2 5\n1 1 1 5 3 6\n1 1 2 6"),
    ("a.col", "c x\np edge 3 3\nn 1 4\ne 1 2\ne 2 3\ne 3 1"),
];

pub const LISTS: [(&str, &str); 4] = [
    (
        "a.txt",
        "# Nodes: 3 Edges: 3\n# from to\n1 2\n2 -3 {}\n18446744073709551615 1\n",
    ),
    ("a.csv", "Title\n,to,from,w\n0,\"a, b\",c,1\n1,c,007,2\n"),
    ("a.csv", "x;y\r\n(id);(id)\r\n1;2\r\n;\r\n2;3\r\n"),
    ("a.tsv", "n1\tn2\na\tb\n"),
];

#[test]
fn every_truncation_of_a_file_with_a_header_or_of_gzip_is_an_error() {
    let plain = WITH_HEADERS.map(|(name, text)| (name, text.as_bytes().to_vec()));
    let packed = LISTS.map(|(name, text)| (name, gzip(text.as_bytes())));
    for (name, bytes) in plain.into_iter().chain(packed) {
        let read = |len| load(name, &bytes[..len], &GraphOptions::default());
        read(bytes.len()).unwrap();
        for len in 0..bytes.len() {
            assert!(read(len).is_err(), "{name} cut to {len} bytes");
        }
    }
}

#[test]
fn a_line_without_end_is_refused() {
    let file = [gzip(b"1 2\n"), gzip(&vec![b'1'; 1 << 20]).repeat(200)].concat();
    let message = load("a.gz", &file, &GraphOptions::default()).unwrap_err();
    assert!(message.contains("line 2: the line is longer"), "{message}");
}
