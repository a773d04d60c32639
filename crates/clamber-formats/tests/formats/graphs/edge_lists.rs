use clamber_formats::{GraphFormat, GraphOptions, Separator};

use super::{
    assert_read, assert_read_with, assert_refused, assert_refused_with, describe, load, names,
};

fn with(change: impl FnOnce(&mut GraphOptions)) -> GraphOptions {
    let mut options = GraphOptions::default();
    change(&mut options);
    options
}

#[test]
fn every_dress_of_numbers_gives_the_same_edges() {
    for text in [
        "5 7\n7 9\n9 5",
        "# Nodes: 3 Edges: 3\r\n# FromNodeId\tToNodeId\r\n5\t7\r\n7\t9\r\n9\t5\r\n",
        "% asym unweighted\n% 3 3 3\n5 7 \n7 9 \n9 5 \n",
        "5,7\r7,9\r9,5\r",
        "\u{feff}5;7;0,5\n\n7;9;1,5\n;;\n9;5;2\n",
        "5 7 0,5\n7 9 1,5\n9 5 2,5\n",
        "  5   7\n7\t9\n// later\n9 \t 5 # back\n",
        "5\t\t7\n7\t9\n9\t\t\t5\n",
        "5, 7,\n7, 9,\n9, 5,\n",
        "5|7\n7|9\n9|5\n",
        "5 -> 7\n7 -> 9\n9 -> 5\n",
        "\"5\",\"7\"\n\"7\", \"9\"\n\"9\",\"5\"\n",
        "5 7 {'a': 1, 'b': 2}\n7 9 {}\n9 5 {'a': 1, 'b': 2}\n",
        "5,7,a;b\n7,9,\"c,\nd;e\"\n9,5,f;g\n",
        "5,7,1\n7,9,\n9,5,1\n",
        "a,b\n5,7\n7,9\n9,5\n",
        "source,target\n5,7,0.5\n7,9,0.5\n9,5,0.5\n",
        "Weight,TARGET,Source\n1,7,5\n1,9,7\n1,5,9\n",
        "start,end,id_src,Dst Node\n1,2,5,7\n1,2,7,9\n1,2,9,5\n",
        ",source,target\n0,5,7\n1,7,9\n2,9,5\n",
        ",0,1\n0,5,7\n1,7,9\n2,9,5\n",
        "Unnamed: 0,x,y\n0,5,7\n1,7,9\n2,9,5\n",
        "\"from\" \"to\"\n\"1\" 5 7\n\"2\" 7 9\n\"3\" 9 5\n",
        ",5,7\n,7,9\n,9,5\n",
    ] {
        assert_read("a.txt", text, "5>7 7>9 9>5", "");
    }
}

#[test]
fn utf16_is_read() {
    let units = "\u{feff}from\tto\r\nZürich\tBern\r\n".encode_utf16();
    let bytes: Vec<_> = units.flat_map(u16::to_le_bytes).collect();
    let (edges, _) = describe("a.txt", &bytes, &GraphOptions::default()).unwrap();
    assert_eq!(edges, "Zürich>Bern");
}

#[test]
fn names_may_hold_separators() {
    for (text, edges) in [
        (
            "Route 66,Route 5\nRoute 5,A 1\n",
            "Route 66>Route 5 Route 5>A 1",
        ),
        (
            "Lee, A\tRay, B\nRay, B\tCy, C\n",
            "Lee, A>Ray, B Ray, B>Cy, C",
        ),
        (
            "\"a, b\",\"c \"\"d\"\"\"\ne,\"a, b\"\n",
            "a, b>c \"d\" e>a, b",
        ),
        (
            "\"New York\" Boston\nBoston Salem\n",
            "New York>Boston Boston>Salem",
        ),
        ("a b,c\nb,c d\nd a\n", "a>b,c b,c>d d>a"),
        ("0,0 0,1\n0,1 1,1\n", "0,0>0,1 0,1>1,1"),
        ("x|1 x|2\nx|2 x|3\n", "x|1>x|2 x|2>x|3"),
        ("x|1,x|2\nx|2,x|3\n", "x|1>x|2 x|2>x|3"),
        ("a b {'x': 1, 'y': 2}\nb c {'x': 1, 'y': 2}\n", "a>b b>c"),
    ] {
        assert_read("a.txt", text, edges, "");
    }
    let spaces = with(|it| it.separator = Some(Separator::Whitespace));
    assert_read_with(&spaces, "a", "a,b c,d\nc,d e,f\n", "a,b>c,d c,d>e,f", "");
}

#[test]
fn a_header_above_names_is_known_by_its_words_or_by_the_weights() {
    for (text, edges, note) in [
        ("Source,Target\na,b\n", "a>b", ""),
        ("to,from\na,b\n", "b>a", ""),
        (
            "Friends\n\nfrom;to\na;b\n",
            "a>b",
            "skipped the text on line 1",
        ),
        (
            "Who knows whom\nfrom to\na b\n",
            "a>b",
            "skipped the text on line 1",
        ),
        (
            "who,whom,years\na,b,3\nb,c,4\n",
            "a>b b>c",
            "column \"who\" to \"whom\"",
        ),
        (
            "child,parent\na,b\n",
            "b>a",
            "column \"parent\" to \"child\"",
        ),
        ("gene1,gene2\na,b\n", "a>b", "line 1 is read as a header"),
        ("who,whom\na,b\nb,c\n", "who>whom a>b b>c", "pass --header"),
        ("a,b,1\nc,d,2\n", "a>b c>d", ""),
        (
            "node1,node2\nnode3,node4\nnode4,node1\n",
            "node1>node2 node3>node4 node4>node1",
            "",
        ),
        ("start end\nend a\n", "start>end end>a", ""),
        ("a b\nfrom to\nb c\n", "a>b from>to b>c", ""),
        (
            "from,to\na,b\nfrom,to\nb,c\n",
            "a>b b>c",
            "repeated, as on line 3",
        ),
    ] {
        assert_read("a.csv", text, edges, note);
    }
}

#[test]
fn what_is_assumed_is_said() {
    for (text, edges, note) in [
        (
            "Roads of 2020\n1 2\n2 3\n",
            "1>2 2>3",
            "skipped the text on line 1",
        ),
        (
            "Roads\n,\nx,y\n1,2\n2,3\n",
            "1>2 2>3",
            "skipped the text on line 1",
        ),
        (
            "x y\n1 2\n2 3\n3 x\n",
            "x>y 1>2 2>3 3>x",
            "line 1: \"x\" is read as a",
        ),
        (
            "1 2\n2 3\n3 x\n",
            "1>2 2>3 3>x",
            "line 3: \"x\" is read as a vertex's name",
        ),
        (
            "1,2.0\n2,3.0\n",
            "1>2.0 2>3.0",
            "\"2\" and \"2.0\" are read as two",
        ),
        (
            "1 2\n2 3 0.5\n3 4\n4 5\n",
            "1>2 2>3 3>4 4>5",
            "line 2 has 3 fields",
        ),
        (
            "# weight dst src\n9 1 2\n",
            "2>1",
            "column \"src\" to \"dst\"",
        ),
        ("a,b\n#c,a\nb,d\n", "a>b b>d", "line 2 are read as comments"),
        ("a,b\nb,\"c\nd\"\n", "a>b b>c\nd", "line 2 spans lines"),
        (
            "0.5,1,2\n0.7,2,3\n",
            "0.5>1 0.7>2",
            "column 0 holds fractions",
        ),
        ("0,1,0\n0,0,1\n1,0,0\n", "0>1 0>0 1>0", "adjacency matrix"),
        (
            "4 3\n1 2\n2 3\n3 4\n",
            "4>3 1>2 2>3 3>4",
            "numbers of vertices and edges",
        ),
        (
            "from,to,w\n-,-,(kg)\n5,7,1\n",
            "5>7",
            "skipped the text on line 2",
        ),
        ("# Undirected graph: a\n1 2\n", "1>2", "pass --undirected"),
        (
            "# Nodes: 3 Edges: 2\n1 2\n",
            "1>2",
            "2 edges, but there are 1",
        ),
    ] {
        assert_read("a.txt", text, edges, note);
    }
}

#[test]
fn a_header_whose_name_turns_up_far_below_gets_a_note() {
    let text = format!("x y\n{}2 x\n", "1 2\n".repeat(300));
    let edges = format!("{}2>x", "1>2 ".repeat(300));
    assert_read("a.txt", &text, &edges, "pass --no-header");
}

#[test]
fn options_settle_each_doubt() {
    let header = with(|it| it.header = Some(true));
    assert_read_with(&header, "a", "who,whom\na,b\n", "a>b", "");
    assert_read_with(&header, "a", "0,1\n5,7\n", "5>7", "");
    let no_header = with(|it| it.header = Some(false));
    assert_read_with(&no_header, "a", "from,to\na,b\n", "from>to a>b", "");

    let numeric = with(|it| it.numeric_ids = true);
    assert_read_with(&numeric, "a", "1,2.0\n002,3.0e+00\n", "1>2 2>3", "");
    assert_refused_with(&numeric, "a", "1 2\n2 x\n", "line 2: the id \"x\" is not");

    let columns = |list: &str| with(|it| it.columns = Some(list.parse().unwrap()));
    let table = "at,who,whom\nnoon,a,b\nten,b,c\n";
    let named = with(|it| (it.header, it.columns) = (Some(true), "WHOM,who".parse().ok()));
    assert_read_with(&named, "a", table, "b>a c>b", "");
    assert_read_with(&columns("who,whom"), "a", table, "a>b b>c", "");
    assert_read_with(&columns("2,0"), "a", "1 2 3\n4 5 6 7 8\n", "3>1 6>4", "");
    assert_refused_with(&columns("0"), "a", "1 2\n", "must list two columns");
    assert_refused_with(&columns("0,2"), "a", "1 2\n", "there is no column 2");
    assert_refused_with(&columns("0,1"), "a.gr", "p sp 1 0\n", "not for DIMACS");

    assert_read_with(&with(|it| it.undirected = true), "a", "1 2\n", "1-2", "");
    let edges = with(|it| it.format = Some(GraphFormat::Edges));
    assert_read_with(&edges, "a.graph", "1 2\n", "1>2", "");
}

#[test]
fn faults_name_their_line() {
    for (text, cause) in [
        ("", "the file is empty"),
        ("# only this\n\n", "the file has no edges"),
        (
            "source,target\n",
            "line 1: the file has a header but no edges",
        ),
        ("1 2\n3\n4 5\n", "line 2: expected the two ends of an edge"),
        ("3\n1 2\n4 5\n", "line 1: expected the two ends of an edge"),
        ("a\nb\nc\n", "line 1: expected the two ends of an edge"),
        ("a,b\nc\n", "line 2: expected the two ends of an edge"),
        ("1,2\n3,\n4,5\n", "line 2: column 1 is empty"),
        ("1\t2\t9\n3\t\t9\n4\t5\t9\n", "line 2: column 1 is empty"),
        (
            "a b\nNew York c\nb c\nc d\n",
            "line 2: expected 2 fields, but found 3",
        ),
        (
            "a,b,1\nLee, A,c,1\nb,c,1\nc,d,1\n",
            "line 2: expected 3 fields, but found 4",
        ),
        ("4 3\n2 3 4 1\n1 2\n1 3\n", "pass --format metis"),
        (
            "from to\n0 5 7\n1 7 9\n",
            "line 1: the header names 2 columns",
        ),
        ("a,b\nb,\"c\nc,d\n", "line 2: a quote is opened"),
        ("\"a,b\n", "line 1: a quote is opened"),
        ("PK\u{3}\u{4}\0", "this is not text"),
        ("digraph G {\na -> b\n}\n", "seems to be DOT"),
        ("graph [\n node [\n", "seems to be GML"),
        ("<?xml version=\"1.0\"?>\n", "seems to be GraphML"),
        ("*Vertices 2\n1 a\n", "seems to be a Pajek"),
    ] {
        assert_refused("a.txt", text, cause);
    }
}

#[test]
fn numbers_come_in_order_of_value_and_then_names() {
    let text = "10 9\n-3 007\nb 18446744073709551616\nB 7\n1.0 a\n";
    let graph = load("a", text.as_bytes(), &GraphOptions::default()).unwrap();
    let expected = "-3 1.0 007 7 9 10 18446744073709551616 B a b";
    assert_eq!(names(&graph).join(" "), expected);
    assert_eq!(graph.vertices.find(b"1"), None);
}

#[test]
fn among_numbers_any_spelling_finds_a_vertex_unless_two_have_its_value() {
    let graph = load("a", b"1.0 007\n7.0 2.0\n", &GraphOptions::default()).unwrap();
    let found = ["1", "02", "007", "7", "3", "x"].map(|it| graph.vertices.find(it.as_bytes()));
    assert_eq!(found, [Some(0), Some(1), Some(2), None, None, None]);
}

#[test]
fn a_row_that_equals_a_header_of_numbers_is_an_edge() {
    let options = GraphOptions {
        header: Some(true),
        ..GraphOptions::default()
    };
    for end in ["\n", "\r"] {
        let text = ["0,1", "0,1", "1,2", "0,1", ""].join(end);
        assert_read_with(&options, "a.csv", &text, "0>1 1>2 0>1", "");
    }
}
