use std::collections::{BTreeMap, VecDeque};
use std::fmt::Write;

use crate::TestDir;

const HEADER: &str = "vertex,distance,parent\n";

/// Two ways from 10 to 40, a tail, an edge into the start, and a part of its own.
const DIAMOND: &str = "# from to\n10 30\n10 9\n30 40\n9 40\n40 -5\n7 10\n40 40\n10 9\n80 81\n";

fn dir() -> TestDir {
    let dir = TestDir::new();
    dir.write("g.txt", DIAMOND);
    dir
}

#[track_caller]
fn assert_rows(dir: &TestDir, arguments: &str, rows: &str) {
    let outcome = dir.run(&format!("bfs {arguments}"));
    let expected = format!("{HEADER}{}\n", rows.replace(' ', "\n"));
    assert_eq!((outcome.stdout, &*outcome.stderr), (expected, ""));
}

#[test]
fn rows_go_by_distance_and_then_by_vertex() {
    let dir = dir();
    for (options, rows) in [
        ("--from 10", "10,0, 9,1,10 30,1,10 40,2,9 -5,3,40"),
        ("--from 10 --max-depth 1", "10,0, 9,1,10 30,1,10"),
        ("--from 10 --max-depth 0", "10,0,"),
        ("--from -5 --max-depth 99999999999", "-5,0,"),
        (
            "--from 80 --from 30 --from 80",
            "30,0, 80,0, 40,1,30 81,1,80 -5,2,40",
        ),
        (
            "--from -5 --undirected",
            "-5,0, 40,1,-5 9,2,40 30,2,40 10,3,9 7,4,10",
        ),
        ("--from 7 --to -5", "7,0, 10,1,7 9,2,10 40,3,9 -5,4,40"),
        ("--from 7 --from 30 --to -5 --to 40", "30,0, 40,1,30"),
        ("--from 7 --to 7", "7,0,"),
    ] {
        assert_rows(&dir, &format!("g.txt --lowest-parents {options}"), rows);
    }
}

#[test]
fn a_large_search_matches_a_queue_on_the_host() {
    let mut random = fastrand::Rng::with_seed(1);
    let ids: Vec<_> = (0..30_000).map(|_| random.u64(..)).collect();
    let mut next = BTreeMap::<u64, Vec<u64>>::new();
    let mut text = "target,source\n".to_owned();
    for _ in 0..90_000 {
        let [start, end] = [(); 2].map(|()| ids[random.usize(..ids.len())]);
        next.entry(start).or_default().push(end);
        writeln!(text, "{end},{start}").unwrap();
    }
    let source = *next.iter().max_by_key(|(_, ends)| ends.len()).unwrap().0;
    let mut reached = BTreeMap::from([(source, (0, None))]);
    let mut queue = VecDeque::from([source]);
    while let Some(vertex) = queue.pop_front() {
        let step = (reached[&vertex].0 + 1, Some(vertex));
        for &end in next.get(&vertex).into_iter().flatten() {
            let best = reached.entry(end).or_insert_with(|| {
                queue.push_back(end);
                step
            });
            *best = step.min(*best);
        }
    }
    let mut rows = Vec::from_iter(reached);
    rows.sort_by_key(|&(_, (distance, _))| distance);
    let mut expected = HEADER.to_owned();
    for (vertex, (distance, parent)) in rows {
        let parent = parent.map_or(String::new(), |parent| parent.to_string());
        writeln!(expected, "{vertex},{distance},{parent}").unwrap();
    }

    let dir = TestDir::new();
    dir.write("g.csv", text);
    dir.run(&format!(
        "bfs g.csv --from {source} --lowest-parents -o out.csv"
    ));
    assert!(expected.len() > 1 << 20 && dir.read("out.csv") == expected);
}

#[test]
fn no_path_is_status_1_with_the_header_alone() {
    let dir = dir();
    for (options, hint) in [
        ("--from 10 --to 7", "to \"7\"; edges lead one way only"),
        ("--from 10 --to 40 --max-depth 1", "within --max-depth 1"),
        (
            "--from 10 --to 80 --to 81 --undirected",
            "to any of 2 vertices\n",
        ),
    ] {
        let outcome = dir.run_with(&[], &format!("bfs g.txt {options}"));
        outcome.assert_ended(1, &["there is no path from \"10\"", hint]);
        assert_eq!(outcome.stdout, HEADER);
    }
}

#[test]
fn formats_with_headers_count_from_1_and_say_their_direction() {
    let dir = TestDir::new();
    dir.write("a.gr", "p sp 2000000000 2\na 1 2000000000 1\na 5 1 1\n");
    assert_rows(&dir, "a.gr --from 1", "1,0, 2000000000,1,1");
    assert_rows(&dir, "a.gr --from 1 --to 5 --undirected", "1,0, 5,1,1");
    assert_rows(&dir, "a.gr --from 77 --from 5 --max-depth 0", "5,0, 77,0,");
    let isolated = dir.run_with(&[], "bfs a.gr --from 1 --to 77");
    isolated.assert_ended(1, &["no path"]);

    dir.write("b.txt", "3 3\n2 3\n1 3\n1 2\n");
    assert_rows(&dir, "b.txt --format metis --from 3", "3,0, 1,1,3 2,1,3");
    dir.write(
        "c",
        "%%MatrixMarket matrix coordinate real general\n3 3 0\n",
    );
    assert_rows(&dir, "c --from 2", "2,0,");
}

#[test]
fn options_say_how_an_edge_list_is_read() {
    let dir = TestDir::new();
    dir.write("a.csv", "who,whom\nx,y\n");
    assert_rows(&dir, "a.csv --header --from x", "x,0, y,1,x");
    assert_rows(&dir, "a.csv --no-header --from who", "who,0, whom,1,who");
    assert_rows(&dir, "a.csv --columns whom,who --from y", "y,0, x,1,y");
    assert_rows(&dir, "a.csv --from x", "x,0, y,1,x");

    dir.write("b.csv", "1,2.0\n2,3.0\n");
    assert_rows(&dir, "b.csv --numeric-ids --from 1", "1,0, 2,1,1 3,2,2");
    dir.write("c.txt", "a;1 a;2\na;2 a;1\n");
    assert_rows(
        &dir,
        "c.txt --separator space --from a;1",
        r#""a;1",0, "a;2",1,"a;1""#,
    );
}

#[cfg(unix)]
#[test]
fn a_graph_may_come_through_a_pipe() {
    let mut command = assert_cmd::Command::new(crate::BINARY);
    command.args(["bfs", "/dev/stdin", "--from", "80"]);
    let outcome = command.write_stdin(DIAMOND).assert().success();
    outcome.stdout(format!("{HEADER}80,0,\n81,1,80\n"));
}

#[test]
fn a_dash_is_standard_input() {
    let run = |input: &str| {
        let mut command = assert_cmd::Command::new(crate::BINARY);
        command.args(["bfs", "-", "--from", "80"]);
        command.write_stdin(input).assert()
    };
    run(DIAMOND)
        .success()
        .stdout(format!("{HEADER}80,0,\n81,1,80\n"));
    let refused = run("1 2\n3\n").code(2);
    let message = String::from_utf8_lossy(&refused.get_output().stderr);
    assert!(message.contains("standard input: line 2"), "{message}");
}

#[test]
fn a_vertex_without_edges_may_be_a_start() {
    let dir = TestDir::new();
    dir.write("a.txt", "a b c\nd\n");
    assert_rows(&dir, "a.txt --format adjlist --from d\u{a0}", "d,0,");
    assert_rows(&dir, "a.txt --format sif --from a", "a,0, c,1,a");
}

#[test]
fn names_are_quoted_and_stay_text_in_a_spreadsheet() {
    let dir = TestDir::new();
    let names = [
        "\"Lee, \"\"A\"\"\"",
        "=1+1",
        "@ada",
        "\"-f(1,2)\"",
        "-1.5e+3",
    ];
    let edges = names.map(|name| format!("Zoë,{name}\n")).concat();
    dir.write("g.csv", format!("from,to\n{edges}"));
    let rows = |guard| {
        format!(
            "{HEADER}Zoë,0,\n-1.5e+3,1,Zoë\n\"{guard}-f(1,2)\",1,Zoë\n{guard}=1+1,1,Zoë\n\
             @ada,1,Zoë\n\"Lee, \"\"A\"\"\",1,Zoë\n"
        )
    };
    let guarded = dir.run("bfs g.csv --from Zoë");
    guarded.assert_ended(0, &["--exact-names"]);
    assert_eq!(guarded.stdout, rows("'"));
    let exact = dir.run("bfs g.csv --from Zoë --exact-names");
    assert_eq!((exact.stdout, &*exact.stderr), (rows(""), ""));

    dir.run("bfs g.csv --from =1+1 --to Zoë --undirected -o out.tsv");
    let tabs = "vertex\tdistance\tparent\n'=1+1\t0\t\nZoë\t1\t'=1+1\n";
    assert_eq!(dir.read("out.tsv"), tabs);
}

#[test]
fn bad_input_is_refused_before_a_driver_is_needed() {
    let dir = dir();
    dir.write("names.csv", "from,to\nLisbon,Madrid\n");
    dir.write("a.col", "p edge 3 1\ne 1 2\n");
    dir.write("bad.txt", "1 2\n3\n");
    dir.write("out.csv", "vertex,distance,parent\n");
    for (arguments, cause) in [
        ("g.txt", "--from <V>"),
        (
            "g.txt --from 8",
            "no vertex \"8\" for --from; the edges join 8 vertices, from \"-5\" to \"81\"",
        ),
        ("g.txt --from 9 --to 10,30", "to give several, repeat --to"),
        ("names.csv --from lisbno", "did you mean \"Lisbon\"?"),
        ("names.csv --from Oslo", "from \"Lisbon\" to \"Madrid\""),
        ("a.col --from 0", "the vertices are 1 to 3"),
        ("bad.txt --from 1 -o out.csv", "bad.txt: line 2: expected"),
        ("missing.txt --from 1", "missing.txt: "),
        ("bad.txt --from 1 --max-depth -1", "at least 0"),
        ("bad.txt --from 1 --columns 0,1,2", "expected two columns"),
        (
            "bad.txt --from 1 --header --no-header",
            "cannot be used with",
        ),
        (
            "bad.txt --from 1 -o no/out.csv",
            "cannot write to no/out.csv",
        ),
        ("bad.txt --from 1 -o out.npz", "plain CSV"),
        ("bad.txt --from 1 -o out.JSON", "plain CSV"),
        ("bad.txt --from 1 -o bad.txt", "one of the input files"),
    ] {
        let outcome = dir.run_without_driver(&format!("bfs {arguments}"));
        outcome.assert_failed(2, cause);
    }
    assert_eq!(dir.read("out.csv"), "vertex,distance,parent\n");
    let device = dir.run_with(&[], "bfs bad.txt --from 1 --device no-such-device");
    device.assert_failed(2, "no-such-device");
    let no_driver = dir.run_without_driver("bfs g.txt --from 9");
    no_driver.assert_failed(3, "OpenCL");
}
