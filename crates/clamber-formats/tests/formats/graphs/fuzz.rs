//! Mutated graphs give an error or a sound result, however they are saved.

use clamber_formats::{GraphFile, GraphOptions};
use clamber_fuzz::fuzz;

use super::damage::{LISTS, WITH_HEADERS};
use super::{load, named_edges, options};
use crate::fuzz::{grid, saved_otherwise};

const OTHERS: [(&str, &str); 10] = [
    ("a.txt", "10 20 30\n20 30 -1\n30 -1 -1\n"),
    ("a.txt", "1 2\n2 30\n30 1\n4 4\n"),
    ("a.txt", "0 1 2 3 4\n1 2 3 4 0\n"),
    ("a.txt", "Ann Bob knows\nBob Cy knows\nCy Ann knows\n"),
    ("a.txt", "% bip unweighted\n% 2 2 2\n1 3\n2 4\n"),
    (
        "a.csv",
        "Source,Target,Type\n\"a\",NA,Undirected\n\"b\",,Undirected\n\"a\",\"b\",Undirected\n",
    ),
    ("a.adjlist", "#a.py\n# GMT Mon\n# \na b c\nb c\nc a\n"),
    ("a.sif", "a pp b c\nb pd d\ne\n"),
    ("a.gr", "p sp 3 2\na 1 2 5\na 2 3 -1\n"),
    ("a", "4 3\n2 3 4\n1\n1\n1\n"),
];

fn summary(graph: &GraphFile) -> String {
    format!(
        "{} {:?} {:?}",
        graph.directed,
        graph.notes,
        named_edges(graph)
    )
}

#[test]
fn fuzzed_graphs() {
    let usual = GraphOptions::default;
    let files = [&WITH_HEADERS[..], &LISTS, &OTHERS].concat();
    let mut files = Vec::from_iter(files.iter().map(|&(name, text)| ((name, usual()), text)));
    for words in [
        "--header",
        "--numeric-ids",
        "--columns 2,0",
        "--format matrix",
        "--format neighbours",
        "--skip-footer 1 --text-ids",
    ] {
        files.push((("a.csv", options(words)), "1,2,0\n2,1,1\n1,2,2\n"));
    }
    fuzz(&files, 10_000, |(name, options), bytes| {
        let graph = load(name, bytes, options);
        if let Some(other) = saved_otherwise(bytes) {
            let other = load(name, &other, options);
            assert_eq!(other.as_ref().map(summary), graph.as_ref().map(summary));
        }
        let pairs = grid::<i128>(bytes, ' ').filter(|rows| rows[0].len() == 2);
        // Such a list is refused only for its counts, its -1, or two spellings of a number.
        let is_open = graph
            .as_ref()
            .is_err_and(|it| it.contains("--text-ids") || it.contains("--no-header"));
        if pairs.is_some() && name.ends_with("txt") && !is_open {
            let edges = named_edges(graph.as_ref().unwrap());
            let lines = str::from_utf8(bytes).unwrap().lines();
            assert!(lines.eq(edges.iter().map(|edge| edge.join(" "))));
        }
        let graph = graph?;
        for &end in graph.edges.iter().flatten() {
            assert_eq!(graph.vertices.find(&graph.vertices.name(end)), Some(end));
        }
        Ok(summary(&graph))
    });
}
