mod adjacency;
mod damage;
mod declared;
mod edge_lists;
mod exports;
mod fuzz;
mod generated;

use clamber_formats::{GraphFile, GraphFormat, GraphOptions};

use crate::{assert_names_option, given, gzip, switch, table_options, with_file};

fn options(words: &str) -> GraphOptions {
    let one = |option| given(words, option).next();
    GraphOptions {
        format: one("format").map(|name| match name {
            "edges" => GraphFormat::Edges,
            "adjlist" => GraphFormat::Adjacency,
            "neighbours" => GraphFormat::Neighbours,
            "matrix" => GraphFormat::Matrix,
            other => panic!("{other}"),
        }),
        directed: switch(words, "directed", "undirected"),
        table: table_options(words),
        columns: one("columns").map(|list| list.parse().unwrap()),
        text_ids: one("text-ids").is_some(),
        numeric_ids: one("numeric-ids").is_some(),
        keep: given(words, "from").map(Vec::from).collect(),
    }
}

fn load(name: &str, bytes: &[u8], options: &GraphOptions) -> Result<GraphFile, String> {
    with_file(name, bytes, |path| GraphFile::read(path, options))
}

fn name_of(graph: &GraphFile, vertex: u32) -> String {
    String::from_utf8_lossy(&graph.vertices.name(vertex)).into_owned()
}

fn named_edges(graph: &GraphFile) -> Vec<[String; 2]> {
    let named = |edge: &[u32; 2]| edge.map(|end| name_of(graph, end));
    graph.edges.iter().map(named).collect()
}

fn names(graph: &GraphFile) -> Vec<String> {
    let vertices = 0..graph.vertices.len() as u32;
    vertices.map(|vertex| name_of(graph, vertex)).collect()
}

/// A graph's edges, as in `1>2 2>3` or, undirected, `1-2 2-3`, and its notes. The file must give
/// the same when gzipped and named in capitals.
fn describe(name: &str, bytes: &[u8], options: &GraphOptions) -> Result<(String, String), String> {
    let describe = |graph: GraphFile| {
        let link = if graph.directed { ">" } else { "-" };
        let edges: Vec<_> = named_edges(&graph).iter().map(|it| it.join(link)).collect();
        (edges.join(" "), graph.notes.join("\n"))
    };
    let plain = load(name, bytes, options).map(describe);
    let packed = load(&format!("{name}.gz").to_uppercase(), &gzip(bytes), options);
    assert_eq!(plain, packed.map(describe));
    plain
}

/// Asserts a file's edges, and that its notes have `note` or, if that is empty, that it has none.
#[track_caller]
fn assert_read_with(options: &GraphOptions, name: &str, text: &str, edges: &str, note: &str) {
    let described = describe(name, text.as_bytes(), options);
    let (found, notes) = described.unwrap_or_else(|error| panic!("{text:?}: {error}"));
    assert_eq!(found, edges, "{text:?}: {notes}");
    let is_expected = notes.contains(note) && notes.is_empty() == note.is_empty();
    assert!(is_expected, "{text:?}: expected {note:?} in {notes:?}");
}

#[track_caller]
fn assert_read(name: &str, text: &str, edges: &str, note: &str) {
    assert_read_with(&GraphOptions::default(), name, text, edges, note);
}

#[track_caller]
fn assert_refused_with(options: &GraphOptions, name: &str, text: &str, cause: &str) {
    let message = describe(name, text.as_bytes(), options).expect_err(text);
    assert!(message.contains(cause), "expected {cause:?} in {message:?}");
}

#[track_caller]
fn assert_refused(name: &str, text: &str, cause: &str) {
    assert_refused_with(&GraphOptions::default(), name, text, cause);
}

/// Asserts each file's edges, and reports all that differ.
#[track_caller]
fn assert_all(words: &str, cases: &[(&str, &str)]) {
    let edges = |text: &str| describe("a.txt", text.as_bytes(), &options(words)).map(|it| it.0);
    let found = cases
        .iter()
        .map(|(text, expected)| (text, expected, edges(text)));
    let wrong = Vec::from_iter(found.filter(|(_, expected, it)| it.as_deref() != Ok(expected)));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// Asserts that each file is refused with its cause, and that the options named then give its edges.
#[track_caller]
fn assert_settled(cases: &[(&str, &str, &str, &str)]) {
    for &(text, cause, words, edges) in cases {
        let message = describe("a.txt", text.as_bytes(), &options("")).expect_err(text);
        assert_names_option(&message, cause, words);
        assert_all(words, &[(text, edges)]);
    }
}
