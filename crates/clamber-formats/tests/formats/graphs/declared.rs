//! Matrix Market, METIS and DIMACS.

use clamber_formats::GraphOptions;

use super::{assert_read, assert_refused, load, names};

fn matrix(rest: &str) -> String {
    format!("%%MatrixMarket matrix {rest}")
}

#[test]
fn each_kind_of_matrix_is_read() {
    for (text, edges) in [
        (
            "coordinate pattern general\n%\n\n3 3 2\n1 2\n3 3",
            "1>2 3>3",
        ),
        (
            "Coordinate REAL Symmetric\r\n3 3 2\r\n2 1 -.5\r\n 3\t2 1D+3\r\n",
            "2-1 3-2",
        ),
        ("coordinate integer skew-symmetric\n2 2 1\n2 1 -4\n", "2-1"),
        ("coordinate complex hermitian\n2 2 1\n2 1 0 1\n", "2-1"),
        ("array real general\n2 2\n0\n1.5\n0.0\n2\n", "2>1 2>2"),
        ("array complex general\n2 2\n0 0\n0 0\n0 1\n0 0\n", "1>2"),
        (
            "array real symmetric\n3 3\n0\n1\n0\n0\n1\n1\n",
            "2-1 3-2 3-3",
        ),
        ("array real skew-symmetric\n3 3\n0\n1\n1\n", "3-1 3-2"),
        ("coordinate real general\n3 3 0\n", ""),
    ] {
        assert_read("a.txt", &matrix(text), edges, "");
    }
    for (text, edges) in [
        ("coordinate real general\n3 3 2\n1 2 1\n2 3 0\n", "1>2 2>3"),
        (
            "coordinate real general\n3 3 3\n1 2 1\n2 3 inf\n3 1 NaN\n",
            "1>2",
        ),
        ("array real general\n2 2\n0\n-inf\n2\nnan\n", "1>2"),
    ] {
        assert_read("a.mtx", &matrix(text), edges, "");
    }
    let one_sign = "%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n";
    assert_read("a.mtx", one_sign, "2-1", "");
}

#[test]
fn faults_in_a_matrix_name_their_line() {
    for (text, cause) in [
        ("coordinate real\n", "line 1: expected general or symmetric"),
        ("array pattern general\n", "line 1: an array has values"),
        ("coordinate real general\n", "line 1: the file is truncated"),
        (
            "coordinate real general\n2 2\n",
            "line 2: expected the number of entries",
        ),
        (
            "coordinate real general\n2 3 0\n",
            "line 2: the matrix has 2 rows and 3",
        ),
        (
            "coordinate real general\n-2 -2 0\n",
            "line 2: expected the number of rows",
        ),
        (
            "coordinate real general\n2147483648 2147483648 0\n",
            "limit is 2147483647",
        ),
        (
            "coordinate real general\n9 9 4294967296\n",
            "limit is 4293918720",
        ),
        (
            "coordinate real general\n9 9 4000000000\n1 1 1\n",
            "but it ends after 1",
        ),
        (
            "array real general\n2000000000 2000000000\n1\n",
            "but it ends after 1",
        ),
        (
            "coordinate real general\n2 2 1\n1 2 1\n2 1 1\n",
            "line 4: the header on line 2",
        ),
        (
            "coordinate real general\n2 2 2\n1 2 1\n0 1 1\n",
            "line 4: there is no vertex 0",
        ),
        (
            "coordinate real general\n2 2 2\n1 2 1\n1 3 1\n",
            "line 4: there is no vertex 3",
        ),
        (
            "coordinate real general\n2 2 2\n1 2 1\n2 1\n",
            "line 4: expected the entry's value",
        ),
        (
            "coordinate real general\n2 2 2\n1 2 1\n2 1.5\n",
            "line 4: expected a vertex",
        ),
        (
            "coordinate pattern general\n2 2 1\n1 2 1\n",
            "line 3: expected the end",
        ),
    ] {
        assert_refused("a.txt", &matrix(text), cause);
    }
    assert_refused("a.mtx", "2 2 1\n1 2\n", "line 1: expected a banner");
}

#[test]
fn each_kind_of_metis_file_is_read() {
    for text in [
        "4 2\n2 4\n1\n\n1",
        "% a graph\n4 2 0\n2 4 \n% its second vertex\n1 \n \n1 \n\n\n",
        "4 2 1\r\n2 9 4 8\r\n1 9\r\n\r\n1 8\r\n",
        "4 2 10\n7 2 4\n7 1\n7\n7 1\n",
        "4 2 011 2\n7 7 2 9 4 8\n7 7 1 9\n7 7\n7 7 1 8\n",
        "4 2 100\n5 2 4\n5 1\n5\n5 1\n",
        "4 2 111 1\n5 7 2 9 4 0.5\n5 7 1 9\n5 7\n5 7 1 0.5\n",
    ] {
        assert_read("a.graph", text, "1-2 1-4", "");
    }
    assert_read("a.metis", "2 2\n1 2\n1\n", "1-1 1-2", "");
    assert_read("a.metis", "3 2\n2 2\n1 1\n\n", "1-2 1-2", "");
}

#[test]
fn metis_under_another_name_is_known_by_its_uneven_lines() {
    assert_read("a.txt", "4 2\n2 4\n1\n\n1\n", "1-2 1-4", "");
    assert_refused(
        "a.txt",
        "3 3\n2 3\n1 3\n1 2\n",
        "numbers of vertices and edges",
    );
    let long = format!("900000 5\n{}", "1\n1 2\n1 2 3\n1 2 3 4\n".repeat(20_000));
    assert_refused("a.txt", &long, "read as METIS because its lines vary");
}

#[test]
fn faults_in_a_metis_file_name_their_line() {
    for (text, cause) in [
        ("% nothing\n", "line 1: the file ends before its header"),
        ("2 1 2\n2\n1\n", "line 1: expected a format"),
        (
            "2 1 1 3\n2 1\n1 1\n",
            "line 1: the header declares 3 weights",
        ),
        (
            "2 1 10 18446744073709551615\n2\n1\n",
            "line 2: expected the vertex's size",
        ),
        (
            "2 2\n2\n1\n",
            "line 1: the header promises 2 edges, but the file has 1",
        ),
        ("2000000000 1\n2\n1\n", "line 3: the file is truncated"),
        ("2 2147483648\n2\n1\n", "limit is 2146959360"),
        (
            "2 1\n2\n1\n1\n",
            "line 4: the header on line 1 promises 2 vertices",
        ),
        ("2 1\n1\n0\n", "line 3: there is no vertex 0"),
        ("2 1 1\n2 5\n1\n", "line 3: expected the edge's weight"),
        (
            "3 2\n2 3\n1\n\n",
            "line 2: vertex 1 lists 3, but 3 does not list 1",
        ),
        (
            "3 1\n2\n1\n%\n1\n",
            "line 5: vertex 3 lists 1, but 1 does not list 3",
        ),
        ("a b\nb c\n", "pass --format edges"),
    ] {
        assert_refused("a.graph", text, cause);
    }
}

#[test]
fn each_kind_of_dimacs_file_is_read() {
    for (text, edges) in [
        ("c roads\n\np sp 3 2\nc\na 1 2 5\na 3 2 -1\n", "1>2 3>2"),
        ("p max 3 2\nn 1 s\nn 3 t\na 1 2 5\na 2 3 5", "1>2 2>3"),
        ("p min 2 1\r\nn 1 4\r\na 1 2 0 4 1.5\r\n", "1>2"),
        ("p edge 3 2\ne 1 2\nv 1 0.5 0.5\ne 2 3 7\n", "1-2 2-3"),
        ("p col 2 1\ne 2 1\n", "2-1"),
        ("p tw 3 2\n1 2\n2 3\n", "1-2 2-3"),
    ] {
        assert_read("a.txt", text, edges, "");
    }
    assert_read("a.txt", "c p\np q\nq c\n", "c>p p>q q>c", "");
}

#[test]
fn faults_in_a_dimacs_file_name_their_line() {
    for (text, cause) in [
        ("c\na 1 2 3\n", "line 2: expected a problem line"),
        ("p cnf 3 2\n1 -2 0\n", "line 1: the problem \"cnf\" is none"),
        ("p sp 3\n", "line 1: expected the number of edges"),
        (
            "p sp 99999999999999999999 1\n",
            "line 1: expected the number of vertices",
        ),
        ("p sp 3 2\na 1 2 1\n", "line 2: the file is truncated"),
        (
            "p sp 3 1\na 1 2 1\na 2 3 1\n",
            "line 3: the header on line 1 promises 1 arcs",
        ),
        (
            "p sp 3 2\na 1 2 1\ne 2 3 1\n",
            "line 3: the problem on line 1 has arcs",
        ),
        ("p edge 3 2\ne 1 2\ne 2 4\n", "line 3: there is no vertex 4"),
        ("p edge 3 2\ne 1 2\ne 2 3 x\n", "line 3: expected a length"),
    ] {
        assert_refused("a.gr", text, cause);
    }
}

#[test]
fn a_declared_vertex_gets_a_number_only_with_an_edge_or_on_request() {
    let options = GraphOptions {
        keep: ["1999999999", "5", "5", "0", "2000000001", "x"]
            .map(Vec::from)
            .into(),
        ..GraphOptions::default()
    };
    let text = b"p sp 2000000000 2\na 1 2000000000 1\na 7 1 1\n";
    let graph = load("a.gr", text, &options).unwrap();
    assert_eq!(names(&graph), ["1", "5", "7", "1999999999", "2000000000"]);
    assert_eq!(graph.edges, [[0, 4], [2, 0]]);
    assert_eq!(graph.vertices.declared(), Some(2_000_000_000));
}
