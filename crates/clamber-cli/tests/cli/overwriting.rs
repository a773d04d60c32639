//! Nothing of the user's is overwritten, by any option of any command.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::{BINARY, Outcome, TestDir};

const TABLE: &str = "m,M,ratio\n1,2,0.5\n3,4,0.75\n2,8,0.25\n5,2,2.5\n9,3,3\n";
const KERNEL: &str = "kernel void fill(global int *out) { out[get_global_id(0)] = 1; }\n";

/// Each way to write a file, and the kind of that file. `in` is read, and `@` is written.
const WRITERS: [(&str, &str); 17] = [
    ("rows", "knn in -k 1 -o @"),
    ("rows", "bfs in --columns m,M --from 1 -o @"),
    ("rows", "predict m.json in -o @"),
    ("rows", "EVOLVE --predictions @"),
    ("rows", "EVOLVE --weights M --predictions @"),
    ("model", "EVOLVE -o @"),
    ("plot", "EVOLVE --plot @"),
    ("export", "predict m.json --export sympy -o @"),
    ("export", "predict m.json --export latex -o @"),
    ("export", "predict m.json --export c -o @"),
    ("export", "predict m.json --export opencl -o @"),
    ("report", "lint k.cl --report @"),
    ("report", "check --report @ false in"),
    ("report", "profile --report @ false in"),
    ("sarif", "lint k.cl --sarif @"),
    ("sarif", "check --sarif @ false in"),
    ("trace", "profile --trace @ false in"),
];
const CHECKPOINT: &str = "EVOLVE --checkpoint @";

fn dir() -> TestDir {
    let dir = TestDir::new();
    dir.write("in", TABLE);
    dir.write("k.cl", KERNEL);
    dir.write("m.json", include_str!("evolve/ratio.json"));
    dir
}

fn writing(writer: &str, name: &str) -> String {
    let evolve = "evolve in --target ratio --population 16 --generations 1";
    writer.replace("EVOLVE", evolve).replace('@', name)
}

fn all_writers() -> impl Iterator<Item = &'static str> {
    WRITERS.map(|it| it.1).into_iter().chain([CHECKPOINT])
}

/// No driver is visible, so a refusal that came after the work began would have another status.
#[track_caller]
fn assert_refused(dir: &TestDir, writer: &str, name: &str, cause: &str) {
    let (before, line) = (fs::read(dir.path(name)).ok(), writing(writer, name));
    let outcome = dir.run_without_driver(&line);
    assert_eq!(outcome.status, Some(2), "{line}: {}", outcome.stderr);
    outcome.assert_failed(2, cause);
    assert_eq!(fs::read(dir.path(name)).ok(), before, "{line}");
}

#[track_caller]
fn assert_written(dir: &TestDir, writer: &str, name: &str) {
    let line = writing(writer, name);
    let outcome = dir.run_with(&[], &line);
    // `false` exits 1.
    assert!(
        matches!(outcome.status, Some(0 | 1)),
        "{line}: {}",
        outcome.stderr
    );
    assert_ne!(fs::read(dir.path(name)).unwrap(), b"", "{line}");
}

fn shell(dir: &TestDir, line: &str) -> Outcome {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("\"$0\" {line}"), BINARY]);
    command.current_dir(dir.path("")).output().unwrap().into()
}

#[test]
fn only_an_earlier_file_of_the_same_kind_is_replaced() {
    let dir = dir();
    let mut earlier = Vec::new();
    for (kind, writer) in WRITERS {
        // As `mktemp` leaves it.
        dir.write("tmp.Xa8Kd93jQp", "");
        assert_written(&dir, writer, "tmp.Xa8Kd93jQp");
        earlier.push((kind, dir.read("tmp.Xa8Kd93jQp")));
    }
    for (place, (kind, writer)) in WRITERS.into_iter().enumerate() {
        dir.write("out", &earlier[place].1);
        assert_written(&dir, writer, "out");
        for (_, text) in earlier.iter().filter(|(other, _)| *other != kind) {
            dir.write("out", text);
            assert_refused(&dir, writer, "out", "is not an earlier");
        }
    }
}

#[test]
fn the_users_files_stay() {
    let dir = dir();
    let code = dir.run("predict m.json --export c").stdout;
    for text in [
        "keep\n",
        "42\n",
        "m,M\n",
        "E = m*c**2\n",
        "query,rank,index,distance,label\n0,0,0,0.0,mine\n",
        r#"{"name": "app", "version": 1}"#,
        r#"{"runs": [{"tool": {"driver": {"name": "CodeQL"}}}], "version": "2.1.0"}"#,
        "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"ph\":\"i\"}\n]}\n",
        "<svg xmlns=\"http://www.w3.org/2000/svg\"/>\n",
        &(code + "int main(void) { return predict(1, 2); }\n"),
    ] {
        dir.write("mine", text);
        for writer in all_writers() {
            assert_refused(&dir, writer, "mine", "is not an earlier");
        }
    }
}

#[test]
fn only_an_earlier_archive_is_replaced() {
    let dir = dir();
    for extent in ["--radius 1", "-k 1", "-k 2"] {
        dir.run(&format!("knn in {extent} -o out.npz"));
    }
    let mut archive = zip::ZipWriter::new(File::create(dir.path("mine.npz")).unwrap());
    for name in ["indices.npy", "points.npy"] {
        let options = zip::write::SimpleFileOptions::default();
        archive.start_file(name, options).unwrap();
    }
    archive.finish().unwrap();
    assert_refused(&dir, "knn in -k 1 -o @", "mine.npz", "is not an earlier");
}

#[test]
fn a_formula_replaces_one_of_another_search_of_the_same_table() {
    let dir = dir();
    for formula in [
        "1.5\n",
        "2.5e-07*sqrt(m)**2/(M + abs(spare)) - 1.0\n",
        "3 \\cdot \\frac{\\ln\\left(m\\right)}{\\text{spare}^{2}}\n",
    ] {
        dir.write("out.py", formula);
        dir.run("predict m.json --export sympy -o out.py");
        assert_eq!(dir.read("out.py"), "m/M\n");
    }
}

#[test]
fn the_name_of_another_format_is_refused() {
    let dir = dir();
    for writer in all_writers() {
        for name in [
            "a.ply", "a.PCD", "a.las", "a.xyz", "a.obj", "a.png", "a.csv.gz", "a.rs",
        ] {
            assert_refused(&dir, writer, name, "names another format");
        }
    }
    for (writer, name) in [
        ("EVOLVE -o @", "data.csv"),
        ("knn in -k 1 -o @", "a.json"),
        ("knn in -k 1 -o @", "a.py"),
        ("lint k.cl --report @", "a.c"),
        ("predict m.json --export c -o @", "a.cl"),
    ] {
        assert_refused(&dir, writer, name, "names another format");
    }
    for name in [
        "a.txt",
        "a.dat",
        "a.out",
        "a.k8",
        "r0.123",
        "a.csv.new",
        ".hidden",
    ] {
        assert_written(&dir, "predict m.json in -o @", name);
    }
    for (notation, name) in [("c", "a.h"), ("opencl", "a.cl"), ("latex", "a.tex")] {
        assert_written(
            &dir,
            &format!("predict m.json --export {notation} -o @"),
            name,
        );
    }
}

#[test]
fn an_input_is_known_under_any_name() {
    let dir = dir();
    fs::hard_link(dir.path("in"), dir.path("hard")).unwrap();
    symlink("hard", dir.path("soft")).unwrap();
    for writer in all_writers().filter(|it| writing(it, "").contains(" in")) {
        for name in ["in", "hard", "soft"] {
            assert_refused(&dir, writer, name, "one of the input files");
        }
    }
    for line in [
        "bfs - --from 1 -o in < in",
        "knn /dev/stdin -k 1 -o in < in",
        "evolve - --target ratio --predictions in < in",
        "predict m.json - -o in < in",
        "check --report in cat < in",
        "knn in -k 1 >> in",
        "knn in -k 1 -o /dev/stdout >> in",
        "bfs - --from 1 < in >> in",
        "evolve in --target ratio >> in",
        "predict m.json in >> in",
        "lint in >> in",
    ] {
        shell(&dir, line).assert_failed(2, "one of the input files");
        assert_eq!(dir.read("in"), TABLE, "{line}");
    }
}

#[test]
fn a_redirected_stream_is_added_to_and_a_dangling_link_is_followed() {
    let dir = dir();
    for redirection in ["-o /dev/stderr 2>> log", "-o /dev/fd/1 >> log"] {
        dir.write("log", "before\n");
        shell(
            &dir,
            &format!("predict m.json --export sympy {redirection}"),
        )
        .assert_ended(0, &[]);
        assert_eq!(dir.read("log"), "before\nm/M\n");
    }
    symlink("target", dir.path("link")).unwrap();
    dir.run("predict m.json --export sympy -o link");
    assert_eq!(dir.read("target"), "m/M\n");
}

#[test]
fn a_file_that_the_watched_program_writes_stays() {
    for tool in ["check", "profile"] {
        let dir = dir();
        let outcome = shell(
            &dir,
            &format!("{tool} --report out sh -c 'echo mine > out'"),
        );
        outcome.assert_failed(125, "is not an earlier report");
        assert_eq!(dir.read("out"), "mine\n");
    }
}
