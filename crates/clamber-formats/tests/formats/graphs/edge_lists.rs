use clamber_formats::GraphOptions;

use super::{
    assert_all, assert_read, assert_refused, assert_refused_with, assert_settled, describe, load,
    names, options,
};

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
        ("x|1,x|2\nx|2,x|3\n", "x|1>x|2 x|2>x|3"),
        ("a b {'x': 1, 'y': 2}\nb c {'x': 1, 'y': 2}\n", "a>b b>c"),
    ] {
        assert_read("a.txt", text, edges, "");
    }
    assert_all(
        "--separator space",
        &[("a,b c,d\nc,d e,f\n", "a,b>c,d c,d>e,f")],
    );
}

#[test]
fn ordinary_lists_need_no_option() {
    assert_all(
        "",
        &[
            ("0,1\n1,2\n2,0\n", "0>1 1>2 2>0"),
            ("0,1\n5,7\n9,5\n7,3\n", "0>1 5>7 9>5 7>3"),
            ("0 1 2\n1 2 0.5\n5 3 1.5\n", "0>1 1>2 5>3"),
            ("0 1 5\n1 2 3\n2 0 4\n", "0>1 1>2 2>0"),
            ("0 1 2\n0 2 3\n0 3 1\n", "0>1 0>2 0>3"),
            ("1 2 1\n2 3 -1\n3 1 1\n", "1>2 2>3 3>1"),
            ("1 2 1 99\n2 3 1 99\n", "1>2 2>3"),
            ("1,2,4\n2,3,-1\n3,4,10\n", "1>2 2>3 3>4"),
            ("-2 -1\n-1 0\n", "-2>-1 -1>0"),
            ("1 2\n2 3 0.5\n3 4\n4 5\n", "1>2 2>3 3>4 4>5"),
            ("a b\nb c 2\nc d 3\n", "a>b b>c c>d"),
            ("from,to,w\na,b,heavy\nb,c,3\nc,d,4", "a>b b>c c>d"),
            ("Source,Target\na,b\n", "a>b"),
            ("to,from\na,b\n", "b>a"),
            ("Friends\n\nfrom;to\na;b\n", "a>b"),
            ("Who knows whom\nfrom to\na b\n", "a>b"),
            ("Roads of 2020\n1 2\n2 3\n", "1>2 2>3"),
            ("Roads\n,\nx,y\n1,2\n2,3\n", "1>2 2>3"),
            ("from,to,w\n-,-,(kg)\n5,7,1\n", "5>7"),
            ("from,to\na,b\nfrom,to\nb,c\n", "a>b b>c"),
            ("who,whom,years\na,b,3\nb,c,4\n", "a>b b>c"),
            ("user,item,score\n1,7,0.5\n2,8,1.5\n", "1>7 2>8"),
            (
                "source,target,weight\nsource,a,1\na,target,2\n",
                "source>a a>target",
            ),
            ("# weight dst src\n9 1 2\n", "2>1"),
            ("# source to target\n1 2 9\n", "1>2"),
            ("#my list\n# note\na b\n#c d\nb c\n", "a>b b>c"),
            ("a,b,1\nc,d,2\n", "a>b c>d"),
            ("a b road\nb c road\n", "a>b b>c"),
            ("1 2 road\n3 4 rail\n", "1>2 3>4"),
            ("a b 2020-01-01\nb c 2020-01-02\n", "a>b b>c"),
            ("u v\nv w\n", "u>v v>w"),
            ("node1,node2\nnode2,node3\n", "node1>node2 node2>node3"),
            ("a b\nfrom to\nb c\n", "a>b from>to b>c"),
            ("Na,Nan\nNan,Cl\n", "Na>Nan Nan>Cl"),
            // A header that passes for an edge touches no other vertex, so no search is changed.
            ("who,whom\na,b\nb,c\n", "who>whom a>b b>c"),
        ],
    );
}

#[test]
fn what_a_list_leaves_open_is_refused_and_the_named_option_settles_it() {
    let ring = "0,5,7\n1,7,9\n2,9,5\n";
    assert_settled(&[
        (
            "5 6 2\n1 2 0.5\n2 3 1.5\n",
            "line 1",
            "--skip-rows 1",
            "1>2 2>3",
        ),
        ("1\t2,3\n2\t4\n", "line 1", "--text-ids", "1>2,3 2>4"),
        (
            "# Undirected graph, made directed\n1 2\n",
            "line 1",
            "--directed",
            "1>2",
        ),
        (
            "1,2,3,4\n2,5,,\n3,6,7,\n",
            "no row of its own",
            "--format adjlist",
            "1>2 1>3 1>4 2>5 3>6 3>7",
        ),
        (
            "from,to\nfrom,a\na,b\n",
            "line 1: \"from\" is a vertex",
            "--header",
            "from>a a>b",
        ),
        (
            "from,to\nto,a\n",
            "header or an edge",
            "--no-header",
            "from>to to>a",
        ),
        (
            "1 2\n2 3\n3 x\n",
            "line 3: the id \"x\"",
            "--text-ids",
            "1>2 2>3 3>x",
        ),
        (
            "child,parent\na,b\n",
            "either way",
            "--columns parent,child",
            "b>a",
        ),
        (
            "a b,c\nc,a\u{a0}b\n",
            "line 2: \"a b\" is a vertex",
            "--text-ids",
            "a b>c c>a\u{a0}b",
        ),
        (
            "# Undirected graph\n3 2\n1 2\n2 3\n",
            "line 2",
            "--skip-rows 2",
            "1-2 2-3",
        ),
        ("1 2\n2 3\n3 tbd\n", "line 3", "--missing tbd", "1>2 2>3"),
        (
            "1,2.0\n2,3.0\n",
            "line 1: \"2\" and \"2.0\"",
            "--numeric-ids",
            "1>2 2>3",
        ),
        (
            "7,007\n007,8\n",
            "one vertex or two",
            "--text-ids",
            "7>007 007>8",
        ),
        (
            "from,to\nNA,ZA\nZA,BW\n",
            "line 2: the id \"NA\"",
            "--text-ids",
            "NA>ZA ZA>BW",
        ),
        (
            "from,to\nAl,null\nBo,Al\n",
            "line 2",
            "--missing null",
            "Bo>Al",
        ),
        (
            "2,1\n1,-1\n7,-1\n5,7\n",
            "line 2: -1 is the only",
            "--missing=-1",
            "2>1 5>7",
        ),
        (
            "a,b\nb,\"c\nd\"\n",
            "spans lines",
            "--text-ids",
            "a>b b>c\nd",
        ),
        (
            "from,to\na,#b\n#b,c\n",
            "line 3: \"#b\" is a vertex",
            "--no-comments",
            "a>#b #b>c",
        ),
        ("n,from,to\nx,a,b\n#2,b,c\n", "line 3", "--comments", "a>b"),
        (
            "5 3\n1 2\n3 4\n4 5\n",
            "line 1: this could be an edge",
            "--skip-rows 1",
            "1>2 3>4 4>5",
        ),
        (
            "3 2\n2 1\n1 0\n",
            "numbers of vertices",
            "--no-header",
            "3>2 2>1 1>0",
        ),
        (
            "1 2\n2 3 4\n3 4\n4 5\n",
            "line 2",
            "--format adjlist",
            "1>2 2>3 2>4 3>4 4>5",
        ),
        (
            "0.5,1,2\n0.7,2,3\n",
            "column 2 could hold",
            "--columns 1,2",
            "1>2 2>3",
        ),
        (
            ring,
            "column 2 could hold vertices",
            "--columns 1,2",
            "5>7 7>9 9>5",
        ),
        (
            "0,a,b\n1,b,c\n",
            "--columns 1,2",
            "--columns 1,2",
            "a>b b>c",
        ),
        (
            "t,i,j\n20,1,2\n40,2,3\n",
            "\"i\" to \"j\"",
            "--columns i,j",
            "1>2 2>3",
        ),
        (
            "at,who,whom\nnoon,a,b\nten,b,c\n",
            "line 1",
            "--columns WHOM,who",
            "b>a c>b",
        ),
        (
            "a,knows,b\nb,likes,c\n",
            "--columns 0,2",
            "--columns 0,2",
            "a>b b>c",
        ),
        (
            "1 on 2\n2 on 3\n",
            "--columns 0,2",
            "--columns 0,2",
            "1>2 2>3",
        ),
        (
            "from to\n0 5 7\n1 7 9\n",
            "line 1: the header names 2",
            "--columns 1,2",
            "5>7 7>9",
        ),
        (
            "0,1,2\n5,7,0.5\n7,4,1.5\n",
            "line 1: these numbers",
            "--header",
            "5>7 7>4",
        ),
    ]);
    for text in [
        "Rome New York\nNew York Boston\n",
        "from to\nRome New York\nOslo New York\n",
    ] {
        assert_refused("a.txt", text, "quotes");
    }
    assert_refused(
        "a.txt",
        &format!("x y\n{}2 x\n", "1 2\n".repeat(300)),
        "line 302",
    );
}

#[test]
fn a_vertex_that_is_asked_for_is_one() {
    assert_all("--from NA", &[("from,to\nNA,ZA\n", "NA>ZA")]);
    assert_all(
        "--from s",
        &[("1 2\n2 3\n3 4\ns 1\n4 t\n", "1>2 2>3 3>4 s>1 4>t")],
    );
    assert_all("--from=-1", &[("-1 0\n0 1\n", "-1>0 0>1")]);
}

#[test]
fn options_are_checked() {
    assert_all("--columns 2,0", &[("1 2 3\n4 5 6 7 8\n", "3>1 6>4")]);
    assert_all("--undirected", &[("1 2\n", "1-2")]);
    for (words, name, text, cause) in [
        (
            "--numeric-ids",
            "a",
            "1 2\n2 x\n",
            "line 2: the id \"x\" is not",
        ),
        ("--columns 0", "a", "1 2\n", "must list two columns"),
        ("--columns 0,2", "a", "1 2\n", "there is no column 2"),
        ("--columns 0,1", "a.gr", "p sp 1 0\n", "not for DIMACS"),
        (
            "--directed",
            "a.col",
            "p edge 1 0\n",
            "declares an undirected graph",
        ),
        (
            "--undirected",
            "a",
            "a b\n#c a\n",
            "line 2: \"a\" is a vertex",
        ),
    ] {
        assert_refused_with(&options(words), name, text, cause);
    }
    assert!(describe("a.graph", b"1 2\n", &options("--format edges")).is_ok());
}

#[test]
fn faults_name_their_line() {
    for (text, cause) in [
        ("", "the file is empty"),
        ("# only this\n\n", "the file holds no rows"),
        ("source,target\n", "no rows below its header"),
        ("1 2\n3\n4 5\n", "line 2: expected 2 fields"),
        ("3\n1 2\n4 5\n", "line 1: expected 2 fields"),
        ("a\nb\nc\n", "no rows of several fields"),
        ("a,b\nc\n", "line 2: expected 2 fields"),
        (
            "a b\nNew York c\nb c\nc d\n",
            "line 2: expected 2 fields, but found 3",
        ),
        (
            "a,b,1\nLee, A,e,1\nb,c,1\nc,d,1\n",
            "line 2: expected 3 fields, but found 4",
        ),
        ("4 3\n2 3 4 1\n1 2\n1 3\n", "--format metis"),
        ("a,b\nb,\"c\nc,d\n", "line 2: a quote is opened"),
        ("\"a,b\n", "line 1: a quote is opened"),
        ("PK\u{3}\u{4}\0", "zip archive"),
        ("digraph G {\na -> b\n}\n", "this is DOT"),
        ("graph [\n node [\n", "this is GML"),
        ("<?xml version=\"1.0\"?>\n<graphml>\n", "this is GraphML"),
        ("*Vertices 2\n1 a\n", "this is a Pajek"),
    ] {
        assert_refused("a.txt", text, cause);
    }
}

#[test]
fn numbers_come_in_order_of_value_and_then_names() {
    let text = "10 9\n-3 007\nb 18446744073709551616\nB 7\n1.0 a\n";
    let graph = load("a", text.as_bytes(), &options("--text-ids")).unwrap();
    let expected = "-3 1.0 007 7 9 10 18446744073709551616 B a b";
    assert_eq!(names(&graph).join(" "), expected);
    assert_eq!(graph.vertices.find(b"1"), None);
}

#[test]
fn among_numbers_any_spelling_finds_a_vertex_unless_two_have_its_value() {
    let graph = load("a", b"1.0 007\n7.0 2.0\n", &options("--text-ids")).unwrap();
    let found = ["1", "02", "007", "7", "3", "x"].map(|it| graph.vertices.find(it.as_bytes()));
    assert_eq!(found, [Some(0), Some(1), Some(2), None, None, None]);
}

#[test]
fn a_row_that_equals_a_header_of_numbers_is_an_edge() {
    for end in ["\n", "\r"] {
        let text = ["0,1", "0,1", "1,2", "0,1", ""].join(end);
        assert_all("--header", &[(&text, "0>1 1>2 0>1")]);
    }
}
