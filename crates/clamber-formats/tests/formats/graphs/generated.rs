//! Random graphs, written here and compared with what was written.

use std::collections::BTreeSet;
use std::fmt::Write;

use clamber_formats::{GraphFile, GraphOptions};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{load, named_edges, names, options};
use crate::seeded;

/// Checks the edges, the order of the vertices, and that each name finds its vertex.
#[track_caller]
fn assert_holds(graph: &GraphFile, edges: &[[String; 2]]) {
    assert!(named_edges(graph) == edges, "the edges differ");
    let key = |name: &String| (name.parse::<i128>().map_err(drop), name.clone());
    let sorted: BTreeSet<_> = edges.iter().flatten().map(key).collect();
    let sorted: Vec<_> = sorted.into_iter().map(|(_, name)| name).collect();
    assert!(names(graph) == sorted, "the vertices differ");
    for (vertex, name) in (0..).zip(&sorted) {
        assert_eq!(graph.vertices.find(name.as_bytes()), Some(vertex));
    }
}

fn read(name: &str, text: &str) -> Result<GraphFile, String> {
    load(name, text.as_bytes(), &GraphOptions::default())
}

fn ids() -> impl Strategy<Value = Vec<String>> {
    let kinds = [
        (0..40u8).prop_map(|id| id.to_string()).boxed(),
        any::<u32>().prop_map(|id| id.to_string()).boxed(),
        any::<u64>().prop_map(|id| id.to_string()).boxed(),
        any::<i64>().prop_map(|id| id.to_string()).boxed(),
        any::<i128>().prop_map(|id| id.to_string()).boxed(),
        (0..40u8).prop_map(|id| format!("{id:03}")).boxed(),
        prop::collection::vec(
            select(&["a", "é", " ", ",", ";", "|", "\"", "#"][..]),
            0..20,
        )
        .prop_map(|parts| format!("n{}n", parts.concat()))
        .boxed(),
    ];
    (select(kinds.to_vec()), select(kinds.to_vec())).prop_flat_map(|(usual, rare)| {
        prop::collection::vec(prop_oneof![4 => usual, 1 => rare], 1..20)
    })
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn edge_lists_give_what_was_written(
        ids in ids(),
        ends in prop::collection::vec(any::<[Index; 2]>(), 1..40),
        separator in select(&[",", ", ", ";", "\t", " ", "   "][..]),
        line_end in select(&["\n", "\r\n", "\r", "\n\n", "\n# note\n"][..]),
        columns in select(&["st", "ts", "stw", "wst", "twls"][..]),
        quotes_all: bool,
    ) {
        let edges: Vec<_> = ends.iter().map(|it| it.map(|end| end.get(&ids).clone())).collect();
        let cell = |text: &str| match quotes_all || text.contains([' ', ',', ';', '|', '"']) {
            true => format!("\"{}\"", text.replace('"', "\"\"")),
            false => text.to_owned(),
        };
        let row = |cells: [&str; 4]| {
            let cells = columns.chars().map(|it| cell(cells["stwl".find(it).unwrap()]));
            cells.collect::<Vec<_>>().join(separator) + line_end
        };
        let mut text = row(["Source", "Target", "weight", "label"]);
        text.extend(edges.iter().map(|[start, end]| row([start, end, "0.5", "a b"])));
        assert_holds(&load("a.csv", text.as_bytes(), &options("--text-ids")).unwrap(), &edges);
    }

    #[test]
    fn the_formats_with_headers_give_what_was_written(
        pairs in prop::collection::btree_set((1..30u32, 1..30u32), 0..60),
        spare in 0..3u32,
    ) {
        let pairs: Vec<_> = pairs.into_iter().filter(|(low, high)| low < high).collect();
        let (n, m) = (29 + spare, pairs.len());
        let lines = |line: fn(u32, u32) -> String| -> String {
            pairs.iter().map(|&(low, high)| line(low, high)).collect()
        };
        let mut metis = format!("{n} {m}\n");
        for vertex in 1..=n {
            for &(low, high) in pairs.iter().filter(|it| it.0 == vertex || it.1 == vertex) {
                write!(metis, "{} ", low + high - vertex).unwrap();
            }
            metis.push('\n');
        }
        let banner = "%%MatrixMarket matrix coordinate real symmetric";
        let edges: Vec<_> = pairs.iter().map(|it| [it.0, it.1].map(|it| it.to_string())).collect();
        for (name, text) in [
            ("a.graph", metis),
            ("a", format!("p edge {n} {m}\n{}", lines(|a, b| format!("e {a} {b}\n")))),
            ("a", format!("{banner}\n{n} {n} {m}\n{}", lines(|a, b| format!("{a} {b} 1e3\n")))),
        ] {
            let graph = read(name, &text).unwrap();
            assert_holds(&graph, &edges);
            prop_assert_eq!((graph.directed, graph.vertices.declared()), (false, Some(n)));
        }
    }
}

/// Enough for several threads, with any kind of id.
const MANY: u64 = 400_000;

/// The edge on a line of a long file, between the vertices 1 to 50,021.
fn scattered(line: u64) -> [u64; 2] {
    [line * 7919 % 50_021 + 1, line * line % 50_021 + 1]
}

#[test]
fn long_lists_keep_their_order_when_the_kind_of_id_changes() {
    let small: fn(u64) -> String = |id| (3 * id).to_string();
    let spread: fn(u64) -> String = |id| (80_000 * id).to_string();
    let unsigned: fn(u64) -> String = |id| (u64::MAX - id * id * id).to_string();
    let negative: fn(u64) -> String = |id| format!("-{id}");
    let named: fn(u64) -> String = |id| format!("a long way to say {id}");
    for stages in [
        [small, small, small],
        [small, spread, small],
        [small, unsigned, small],
        [spread, negative, spread],
        [negative, unsigned, small],
        [small, named, unsigned],
    ] {
        let edges: Vec<_> = (0..MANY)
            .map(|line| scattered(line).map(stages[(3 * line / MANY) as usize]))
            .collect();
        let mut text = String::new();
        for (line, [start, end]) in edges.iter().enumerate() {
            let interruption = if line % 190_000 == 0 {
                "# more\r\n"
            } else {
                ""
            };
            write!(text, "{interruption}{start},{end}\r\n").unwrap();
        }
        assert_holds(
            &load("a.csv", text.as_bytes(), &options("--text-ids")).unwrap(),
            &edges,
        );
    }
}

#[test]
fn a_fault_deep_in_a_long_file_has_its_line() {
    let lines = |prefix: &str| -> Vec<String> {
        let line = |[start, end]: [u64; 2]| format!("{prefix}{start} {end} 1\r\n");
        (0..MANY).map(scattered).map(line).collect()
    };
    let matrix =
        |count| format!("%%MatrixMarket matrix coordinate real general\n50021 50021 {count}\n");
    let dimacs = |count| format!("c\np sp 50021 {count}\n");
    for (header, prefix, fault, cause) in [
        ("#\n#\n".to_owned(), "", "7\n", "expected 3 fields"),
        ("#\n#\n".to_owned(), "", "7 8\0 1\n", "the file is damaged"),
        (matrix(MANY), "", "7 50022 1\n", "there is no vertex 50022"),
        (
            matrix(345_678),
            "",
            "7 8 1\r\n",
            "the header on line 2 promises",
        ),
        (dimacs(MANY), "a ", "a 7 8 x\n", "expected a length"),
        (
            dimacs(345_678),
            "a ",
            "a 7 8 1\r\n",
            "the header on line 2 promises",
        ),
    ] {
        let mut lines = lines(prefix);
        lines[345_678] = fault.to_owned();
        let message = read("a", &(header + &lines.concat())).unwrap_err();
        assert!(
            message.starts_with(&format!("line 345681: {cause}")),
            "{message}"
        );
    }
}
