use super::{assert_all, assert_read, assert_refused, assert_settled, load, names, options};

fn networkx(lines: &str) -> String {
    format!("#save.py\n# GMT Mon Mar  4 10:00:00 2024\n# \n{lines}")
}

#[test]
fn networkx_lists_are_known_by_their_comments() {
    assert_all(
        "",
        &[
            (&networkx("0 1 2\n1 2\n2 0\n3\n"), "0>1 0>2 1>2 2>0"),
            (&networkx("a,b,c\nb,a\nc\n"), "a>b a>c b>a"),
            (&networkx("a b\tc\nc\ta b\n"), "a b>c c>a b"),
        ],
    );
    let forward = networkx("0 1 2\n1 2\n2\n");
    assert_settled(&[
        (
            &forward,
            "no edge leads to an earlier line",
            "--undirected",
            "0-1 0-2 1-2",
        ),
        (&forward, "line 4", "--directed", "0>1 0>2 1>2"),
        (
            &networkx("a b c\nc a\n"),
            "\"b\" is a neighbour",
            "--format adjlist",
            "a>b a>c c>a",
        ),
    ]);
    assert_refused("a.txt", &networkx("0 1\n1 {}\n1 0\n"), "multiline");
}

#[test]
fn the_format_that_a_refusal_suggests_reads_the_list() {
    let text = "0 1 2 3\n1 2\n2\n3\n9\n";
    assert_settled(&[(text, "line 1", "--format adjlist", "0>1 0>2 0>3 1>2")]);
    let graph = load("a.adjlist", text.as_bytes(), &options("")).unwrap();
    assert_eq!(names(&graph), ["0", "1", "2", "3", "9"]);
}

#[test]
fn rows_that_are_padded_with_minus_one_are_a_graph() {
    assert_all(
        "",
        &[
            ("10 20 30\n20 30 -1\n30 -1 -1\n", "10>20 10>30 20>30"),
            ("0,1,2,-1\n1,2,-1,-1\n2,0,-1,-1\n", "0>1 0>2 1>2 2>0"),
            ("id,a,b\n7,9,-1\n9,-1,-1\n", "7>9"),
        ],
    );
    assert_settled(&[
        (
            "1 2 -1\n2 -1 -1\n-1 -1 -1\n",
            "padded",
            "--format neighbours",
            "0>1 0>2 1>2",
        ),
        (
            "1 2 -1\n2 -1 -1\n0 1 -1\n",
            "padded",
            "--format neighbours",
            "0>1 0>2 1>2 2>0 2>1",
        ),
        (
            "1 2 -1\n2 -1 -1\n0 1 -1\n",
            "padded",
            "--format adjlist",
            "1>2 0>1",
        ),
        (
            "10 20 5\n20 30 -1\n30 10 7\n",
            "no row of its own",
            "--columns 0,1",
            "10>20 20>30 30>10",
        ),
    ]);
}

#[test]
fn a_relation_is_no_vertex() {
    assert_read("a.txt", "a pp b\nc pd d e\nf\n", "a>b c>d c>e", "");
    assert_read("a.sif", "a 1\tbinds to\tb\tc\n", "a 1>b a 1>c", "");
    assert_refused(
        "a.sif",
        "a pp b\nb c\n",
        "line 2: expected a vertex, a relation",
    );
}

#[test]
fn four_neighbours_are_no_edge_with_a_weight_and_a_time() {
    let row = |at: usize| {
        [7, 11, 13, 17]
            .map(|step| (at * step % 300).to_string())
            .join(" ")
            + "\n"
    };
    let text = String::from_iter((1..300).map(row)) + "5 -1 -1 -1\n";
    assert_refused("a.txt", &text, "--format neighbours");
    let graph = load("a.txt", text.as_bytes(), &options("--format neighbours")).unwrap();
    assert_eq!(graph.edges.len(), 4 * 299 + 1);
}
