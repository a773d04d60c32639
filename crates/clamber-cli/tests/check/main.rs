//! Whole programs under `clamber check`: each file in `cases/`, and Clamber's own algorithms.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `CLAMBER_DEVICE` | The device |
//! | `CLAMBER_TEST_PYTHON` | A Python with PyOpenCL, instead of `test-venv` in the target directory |
//! | `CLAMBER_TEST_BINARY`, `CLAMBER_TEST_CASES` | `clamber` and `cases/`, on another machine than the build's |

mod algorithms;
mod buffers;
mod case;
mod needs;
mod run;

use std::process::ExitCode;
use std::{env, fs};

use libtest_mimic::{Arguments, Trial};

fn main() -> ExitCode {
    if let Ok(name) = env::var(algorithms::VARIABLE) {
        algorithms::run_here(&name);
        return ExitCode::SUCCESS;
    }
    if env::var_os(buffers::VARIABLE).is_some() {
        buffers::run_here().unwrap();
        return ExitCode::SUCCESS;
    }
    let built_in = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/check/cases");
    let directory = run::configured_path("CLAMBER_TEST_CASES", built_in);
    let mut trials = Vec::new();
    for entry in fs::read_dir(directory).expect("the directory of cases") {
        let path = entry.expect("an entry").path();
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let extension = path.extension().unwrap_or_default();
        if name != "common" && ["py", "c", "cpp"].iter().any(|known| extension == *known) {
            let is_ignored = !case::suits_device(&path);
            // Proofs must change no verdict, and would keep many cases from trying the device's checks.
            for (prefix, flag) in [("", None), ("no_proofs::", Some("--no-proofs"))] {
                let path = path.clone();
                let trial = Trial::test(format!("{prefix}cases::{name}"), move || {
                    case::test(&path, flag)
                });
                trials.push(trial.with_ignored_flag(is_ignored));
            }
        }
    }
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    trials.extend(algorithms::trials());
    trials.push(buffers::trial());
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
