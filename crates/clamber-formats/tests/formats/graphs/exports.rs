//! Graphs as particular programs and data sets have them.

use super::{assert_all, assert_read, assert_refused, assert_settled, load, names, options};

#[test]
fn a_header_says_which_columns_are_the_ends() {
    let texts = [
        "time,src_ip,dst_ip\n1,a,b\n",
        "ID,Source Airport,Destination Airport\n1,a,b\n",
        "to_address,from_address,value,fee\nb,a,1,2\n",
        "accountTo,accountFrom\nb,a\n",
        "source,target,src_port,dst_port\na,b,1,2\n",
        ":START_ID,:TYPE,:END_ID\na,knows,b\n",
        "key,v,u\n0,b,a\n",
        "~\tinit_node\tterm_node\tlength\t;\n\ta\tb\t1\t;\n",
    ];
    assert_all("", &texts.map(|text| (text, "a>b")));
    assert_settled(&[
        (
            "src_ip,src_port,dst_ip,dst_port\na,1,b,2\n",
            "--columns 0,2",
            "--columns 0,2",
            "a>b",
        ),
        (
            "who,whom,valid_from,valid_to\na,b,1,2\n",
            "line 1",
            "--columns who,whom",
            "a>b",
        ),
    ]);
}

#[test]
fn a_stated_direction_is_followed() {
    let gephi = "Source,Target,Type\na,b,Undirected\n";
    let mixed = "Source,Target,Type\na,b,Directed\nb,,Undirected\nb,c,undirected\n";
    assert_all(
        "",
        &[
            ("# Undirected graph: a\n1 2\n", "1-2"),
            (
                "# Directed graph (each unordered pair is saved once)\n# Not undirected.\n1 2\n",
                "1>2",
            ),
            ("% sym unweighted\n1 2\n", "1-2"),
            ("% bip unweighted\n1 3\n2 3\n", "1-3 2-3"),
            (gephi, "a-b"),
            ("a,b,Undirected\nb,c,Undirected\n", "a-b b-c"),
            ("a -- b\nb -- c\n", "a-b b-c"),
            ("# directed=False\n1 2\n", "1-2"),
            ("# Undirected: false\n1 2\n", "1>2"),
            (
                "source,target,directed\na,b,true\nb,c,false\n",
                "a>b b>c c>b",
            ),
            (mixed, "a>b b>c c>b"),
        ],
    );
    assert_all(
        "--directed",
        &[("# Undirected graph\n1 2\n", "1>2"), (gephi, "a>b")],
    );
    assert_settled(&[
        (
            "# The roads are undirected.\n1 2\n",
            "line 1",
            "--undirected",
            "1-2",
        ),
        (
            "# Nodes: 3 Edges: 2\n1 2\n",
            "2 edges, but there are 1",
            "--skip-rows 1",
            "1>2",
        ),
    ]);
    let cause = "line 1: the graph is bipartite, and \"1\" names a vertex on each side";
    assert_refused("out.a", "% bip unweighted\n1 1\n2 1\n", cause);
}

#[test]
fn a_row_of_gephi_has_its_own_direction_wherever_it_is() {
    for (usual, odd, count) in [
        ("Directed", "Undirected", 20_002),
        ("Undirected", "Directed", 40_001),
    ] {
        let rows = format!("1,2,{usual}\n").repeat(10_000);
        let text = format!("Source,Target,Type\n{rows}3,4,{odd}\n{rows}");
        let graph = load("a.csv", text.as_bytes(), &options("")).unwrap();
        assert_eq!((graph.directed, graph.edges.len()), (true, count));
        assert_eq!(graph.edges.contains(&[3, 2]), odd == "Undirected");
    }
}

#[test]
fn any_space_around_a_name_is_dropped() {
    let text = "from\u{a0},to\nà\u{a0},\u{3000}b\u{a0}c\n\"\u{200b}b\u{a0}c \",à\n";
    assert_read("a.csv", text, "à>b\u{a0}c b\u{a0}c>à", "");
    assert_read("a.txt", "1 2\u{202f}\n\u{a0}\n2 \u{a0} 3\n", "1>2 2>3", "");
}

#[test]
fn two_long_rows_are_an_edge_index() {
    let texts = [
        "5 6 7 8 9\n6 7 8 9 5\n",
        "5.0e+00,6.0,7.0,8.0,9.0\n6.0,7.0,8.0,9.0,5.0\n",
        ",0,1,2,3,4\n0,5,6,7,8,9\n1,6,7,8,9,5\n",
    ];
    assert_all("", &texts.map(|text| (text, "5>6 6>7 7>8 8>9 9>5")));
    assert_settled(&[
        (
            "0,1,2,3,4\n5,6,7,8,9\n6,7,8,9,5\n",
            "line 1",
            "--header",
            "5>6 6>7 7>8 8>9 9>5",
        ),
        (
            &"5 6 7 8 9 5\n".repeat(3),
            "6 numbers",
            "--columns 0,1",
            "5>6 5>6 5>6",
        ),
    ]);
}

#[test]
fn a_matrix_is_no_edge_list() {
    let row = |cell: &dyn Fn(usize) -> String| Vec::from_iter((0..250).map(cell)).join(",") + "\n";
    let rows = (0..250).map(|at| row(&|to| u8::from(to == (at + 1) % 250).to_string()));
    let ring = row(&|at| format!("v{at}")) + &String::from_iter(rows);
    assert_refused("a.csv", &ring, "--format matrix");
    assert_eq!(
        load("a.csv", ring.as_bytes(), &options("--format matrix"))
            .unwrap()
            .edges
            .len(),
        250
    );
    assert_settled(&[
        (
            "0,1,0\n0,0,1\n1,0,0\n",
            "square",
            "--format matrix",
            "0>1 1>2 2>0",
        ),
        (
            "0 2.5 inf\n7 0 NA\n0 4 0\n",
            "square",
            "--format matrix",
            "0>1 1>0 2>1",
        ),
        (",a,b\na,0,1\nb,0,0\n", "square", "--format matrix", "a>b"),
        (
            "a,b,c\n0,1,0\n0,0,1\n0,0,0\n",
            "square",
            "--format matrix",
            "a>b b>c",
        ),
        (
            ",1,2,3\n1,0,1,0\n2,0,0,1\n3,0,0,0\n",
            "square",
            "--format matrix",
            "1>2 2>3",
        ),
    ]);
}

#[test]
fn a_missing_id_is_no_vertex() {
    for text in [
        "from,to\nAl,\nBo,Cy\n",
        "\"from\",\"to\"\nNA,\"Al\"\n\"Bo\",\"Cy\"\nNA,NA\n",
        "\"from\" \"to\"\n\"1\" \"Al\" NA\n\"2\" \"Bo\" \"Cy\"\n",
    ] {
        assert_read("a.csv", text, "Bo>Cy", "lacks an end");
        let graph = load("a.csv", text.as_bytes(), &options("")).unwrap();
        assert_eq!(names(&graph), ["Al", "Bo", "Cy"]);
    }
    for word in ["", "NA", "nan", "NULL", "#N/A", "\\N", "inf"] {
        assert_all(
            "",
            &[(&format!("1,2\n2,{word}\n{word},3\n3,4\n"), "1>2 3>4")],
        );
    }
    let long = format!("{0}2,-999\n{0}", "1,2\n".repeat(30_000));
    assert_eq!(
        names(&load("a", long.as_bytes(), &options("--missing=-999")).unwrap()),
        ["1", "2"]
    );
    assert_read("a.csv", "\"from\",\"to\"\n\"NA\",\"ZA\"\n", "NA>ZA", "");
}

#[test]
fn an_index_that_a_space_heads_is_passed_over() {
    let texts = [
        " source target\n0 5 6\n1 6 7\n",
        " source target\n8 5 6\n3 6 7\n",
        " a b\n0 5 6\n1 6 7\n",
        " 0 1\n0 5 6\n1 6 7\n",
    ];
    assert_all("", &texts.map(|text| (text, "5>6 6>7")));
    assert_read("a.csv", ",0,1\n0,1,2\n1,2,0\n", "1>2 2>0", "");
    assert_all("--columns b,a", &[(" a b\n0 5 6\n", "6>5")]);
}

#[test]
fn the_row_that_differs_is_the_one_blamed() {
    assert_refused(
        "a.txt",
        "1 2\n2 3 3 4\n4 5\n",
        "line 2: expected 2 fields, but found 4",
    );
}

#[test]
fn a_colouring_problem_may_count_each_edge_both_ways() {
    assert_read("a.col", "p edge 3 4\ne 1 2\ne 2 3\n", "1-2 2-3", "");
    assert_refused("a.col", "p edge 3 3\ne 1 2\ne 2 3\n", "truncated");
    assert_refused("a.gr", "p sp 3 2\na 1 2 1\n", "truncated");
}
