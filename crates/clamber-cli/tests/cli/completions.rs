//! `clamber completions` in real shells, and `--version`.

use std::fs;
use std::os::unix::fs::symlink;
use std::time::Duration;

use assert_cmd::Command;

use crate::{BINARY, TestDir};

/// What is typed after `clamber`, and the arguments that the command then gets.
const TYPED: [(&str, &str); 16] = [
    ("kn\t", "knn"),
    ("include-\t", "include-dir"),
    ("knn --query-c\t", "knn --query-columns"),
    ("knn poi\t", "knn points.ply"),
    ("knn only/\t", "knn only/one.csv"),
    ("knn --queries two\t", "knn --queries two words.csv"),
    ("knn --method br\t", "knn --method brute-force"),
    ("knn --device g\t", "knn --device gpu"),
    ("knn --radius poi\t", "knn --radius poi"),
    ("lint -I on\tx", "lint -I only/x"),
    ("cache cl\t", "cache clear"),
    ("completions fi\t", "completions fish"),
    ("check -- opencl_a\t", "check -- opencl_app"),
    ("run -j 2 -- opencl_a\t", "run -j 2 -- opencl_app"),
    (
        "check --report r.json -- ./bin/op\t",
        "check --report r.json -- ./bin/opencl_app",
    ),
    (
        "profile -- opencl_app poi\t",
        "profile -- opencl_app points.ply",
    ),
];

/// Types into `shell` on a terminal. `start` loads the script and makes `clamber` note its arguments.
fn assert_completes(shell: &str, start: &str) {
    let dir = TestDir::new();
    for directory in ["bin", "only"] {
        fs::create_dir(dir.path(directory)).unwrap();
    }
    for file in ["points.ply", "two words.csv", "only/one.csv"] {
        dir.write(file, "");
    }
    symlink(BINARY, dir.path("bin/clamber")).unwrap();
    symlink("/bin/true", dir.path("bin/opencl_app")).unwrap();
    let keys = TYPED.map(|(keys, _)| format!("clamber {keys}\n")).concat();
    let path = format!(
        "{}:{}",
        dir.path("bin").display(),
        std::env::var("PATH").unwrap()
    );
    let session = Command::new("script")
        .args(["--quiet", "--command", shell, "/dev/null"])
        .current_dir(dir.path(""))
        .env_clear()
        .envs([("PATH", &*path), ("TERM", "dumb")])
        .env("HOME", dir.path(""))
        .write_stdin(format!("{start}\n{keys}exit\n"))
        .timeout(Duration::from_secs(300))
        .output()
        .unwrap();
    let screen = String::from_utf8_lossy(&session.stdout);
    let got = fs::read_to_string(dir.path("arguments")).unwrap_or_default();
    assert_eq!(
        Vec::from_iter(got.lines()),
        TYPED.map(|it| it.1),
        "{screen}"
    );
}

#[test]
fn bash_completes() {
    let start = r#"source <(clamber completions bash); clamber() { echo "$@" >> arguments; }"#;
    assert_completes("bash --norc", start);
}

#[test]
fn zsh_completes() {
    let start = "autoload compinit; compinit -u; source <(clamber completions zsh)
                 clamber() { echo $@ >> arguments; }";
    assert_completes("zsh --no-rcs", start);
}

#[test]
fn fish_completes() {
    let start = "clamber completions fish | source; function clamber; echo $argv >> arguments; end";
    assert_completes("fish --no-config", start);
}

#[test]
fn an_unknown_shell_is_refused_with_the_known_ones() {
    let outcome = TestDir::new().run_with(&[], "completions csh");
    outcome.assert_failed(2, "bash, elvish, fish, powershell, zsh");
}

#[test]
fn the_version_is_the_packages_and_needs_no_driver() {
    for option in ["--version", "-V"] {
        let outcome = TestDir::new().run_without_driver(option);
        outcome.assert_ended(0, &[]);
        assert_eq!(
            outcome.stdout,
            format!("clamber {}\n", env!("CARGO_PKG_VERSION"))
        );
    }
}
