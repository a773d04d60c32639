//! Files and pipes.

use std::fs::{self, File};
use std::io::Read;
use std::process::{Command, Stdio};

use crate::{BINARY, TestDir};

const POINTS: &str = "0 0 0\nnan 0 0\n3 4 0\n3 4 1\n";
const INFINITY: f64 = f64::INFINITY;

fn array<T: npyz::Deserialize>(dir: &TestDir, name: &str) -> (Vec<u64>, Vec<T>) {
    let mut archive = zip::ZipArchive::new(File::open(dir.path("out.npz")).unwrap()).unwrap();
    let array = npyz::NpyFile::new(archive.by_name(&format!("{name}.npy")).unwrap()).unwrap();
    (array.shape().to_vec(), array.into_vec().unwrap())
}

#[test]
fn npz_rows_are_padded_with_k_and_ragged_without() {
    let dir = TestDir::new();
    dir.write("a.xyz", POINTS);

    assert_eq!(dir.run("knn a.xyz -k 2 -o out.npz").stdout, "");
    assert_eq!(
        array::<i64>(&dir, "indices"),
        (vec![4, 2], vec![0, 2, -1, -1, 2, 3, 3, 2])
    );
    let distances = vec![0.0, 5.0, INFINITY, INFINITY, 0.0, 1.0, 0.0, 1.0];
    assert_eq!(array::<f64>(&dir, "distances"), (vec![4, 2], distances));

    dir.run("knn a.xyz -k 2 --radius 1 -o out.npz");
    assert_eq!(
        array::<i64>(&dir, "indices"),
        (vec![4, 2], vec![0, -1, -1, -1, 2, 3, 3, 2])
    );
    assert_eq!(array::<f64>(&dir, "distances").1[..2], [0.0, INFINITY]);

    dir.run("knn a.xyz --radius 1 -o out.npz");
    assert_eq!(
        array::<i64>(&dir, "offsets"),
        (vec![5], vec![0, 1, 1, 3, 5])
    );
    assert_eq!(
        array::<i64>(&dir, "indices"),
        (vec![5], vec![0, 2, 3, 3, 2])
    );
    assert_eq!(
        array::<f64>(&dir, "distances"),
        (vec![5], vec![0.0, 0.0, 1.0, 0.0, 1.0])
    );
}

#[test]
fn a_file_is_replaced_only_by_a_complete_one() {
    let dir = TestDir::new();
    dir.write("a.xyz", POINTS);
    let earlier = "query,rank,index,distance\n";
    dir.write("out.csv", earlier);
    dir.run_with(&[], "knn a.xyz -k 4 -o out.csv")
        .assert_failed(2, "k is 4");
    dir.run_without_driver("knn a.xyz -k 2 -o out.csv")
        .assert_failed(3, "PoCL");
    dir.run_without_driver("knn a.xyz -k 2 -o out.npz")
        .assert_failed(3, "PoCL");
    assert_eq!(dir.read("out.csv"), earlier);

    dir.run("knn a.xyz -k 2 -o out.csv");
    assert_eq!(dir.read("out.csv"), dir.run("knn a.xyz -k 2").stdout);
    assert_eq!(
        fs::read_dir(dir.path("")).unwrap().count(),
        2,
        "a temporary file was left"
    );
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let dir = TestDir::new();
    dir.write("a.xyz", POINTS);
    dir.write("private.csv", "");
    fs::set_permissions(dir.path("private.csv"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink("private.csv", dir.path("link.csv")).unwrap();
    dir.run("knn a.xyz -k 2 -o link.csv");
    assert!(dir.path("link.csv").is_symlink());
    assert!(dir.read("private.csv").starts_with("query,"));
    assert_eq!(
        fs::metadata(dir.path("private.csv"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_reported() {
    let dir = TestDir::new();
    dir.write("a.xyz", POINTS);
    let mut command = Command::new(BINARY);
    command.arg("knn").arg(dir.path("a.xyz")).args(["-k", "2"]);
    let output = command
        .stdout(File::options().write(true).open("/dev/full").unwrap())
        .output();
    let output = output.unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write to standard output"));
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let dir = TestDir::new();
    // The results are far larger than a pipe's buffer, so a write is sure to fail.
    dir.write(
        "a.xyz",
        (0..20_000)
            .map(|x| format!("{x} 0 0\n"))
            .collect::<String>(),
    );
    let mut command = Command::new(BINARY);
    command.arg("knn").arg(dir.path("a.xyz")).args(["-k", "8"]);
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut [0; 100])
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (
            output.status.code(),
            &*String::from_utf8_lossy(&output.stderr)
        ),
        (Some(0), "")
    );
}

#[test]
fn a_tsv_file_gets_tabs() {
    let dir = TestDir::new();
    dir.write("a.csv", "1.5,2\n");
    dir.run("knn a.csv -k 1 -o out.TSV");
    assert_eq!(
        dir.read("out.TSV"),
        "query\trank\tindex\tdistance\n0\t0\t0\t0.0\n"
    );
}
