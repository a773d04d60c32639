//! Each export, run by the program that it is for, against `Formula::evaluate`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use clamber_evolve::Notation;
use clamber_runtime::{Device, Source};
use serde_json::json;

use crate::cases::{Cases, ROWS};

/// What a command writes, as raw doubles.
fn run(command: &mut Command) -> Vec<f64> {
    let output = (command.output())
        .unwrap_or_else(|error| panic!("{command:?}: {error}; run `cargo xtask test`"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {errors}");
    let doubles = output.stdout.chunks(size_of::<f64>());
    doubles.map(bytemuck::pod_read_unaligned).collect()
}

fn by_python(library: &str, cases: &Cases) -> Vec<f64> {
    let installed = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("test-venv/bin/python");
    let python = env::var_os("CLAMBER_TEST_PYTHON").map_or(installed, PathBuf::from);
    let job = json!({
        "symbols": cases.model.symbols(),
        "columns": cases.columns,
        "formulas": cases.export(Notation::Sympy),
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, job.to_string()).unwrap();
    let script = ["-c", include_str!("evaluate.py"), library];
    run(Command::new(python).args(script).arg(file.path()))
}

/// All the exports in one source, with each one's functions numbered.
fn together(cases: &Cases, notation: Notation) -> String {
    let numbered = cases.export(notation).into_iter().enumerate();
    String::from_iter(numbered.map(|(index, text)| {
        format!(
            "#define predict predict{index}\n#define predict_rows predict_rows{index}\n\
             {text}#undef predict\n#undef predict_rows\n"
        )
    }))
}

#[test]
fn numpy_gives_the_formulas_values() {
    let cases = Cases::new(1, 2000);
    cases.check(Notation::Sympy, &by_python("numpy", &cases), true);
}

#[test]
fn sympy_gives_the_formulas_values() {
    let cases = Cases::new(2, 200);
    cases.check(Notation::Sympy, &by_python("sympy", &cases), false);
}

#[test]
fn c_compiles_without_warnings_and_gives_the_formulas_values() {
    let cases = Cases::new(3, 500);
    let mut source = together(&cases, Notation::C) + "#include <stdio.h>\n";
    let table = json!(cases.columns).to_string();
    let table = table.replace('[', "{").replace(']', "}");
    source += &format!("double table[][{ROWS}] = {table};\nint main(void) {{\n");
    for (index, case) in cases.cases.iter().enumerate() {
        let columns = case.formula.columns();
        let values = Vec::from_iter(columns.iter().map(|at| format!("table[{at}][row]")));
        source += &format!(
            "for (int row = 0; row < {ROWS}; row++)\n\
             fwrite(&(double){{predict{index}({})}}, sizeof(double), 1, stdout);\n",
            values.join(", ")
        );
    }
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("all.c"), source + "}\n").unwrap();
    let options = "-std=gnu99 -trigraphs -pedantic -Wall -Wextra -Werror -ffp-contract=off";
    let mut compiler = Command::new("cc");
    compiler.current_dir(&directory).args(options.split(' '));
    run(compiler.args(["all.c", "-o", "all", "-lm"]));
    let found = run(&mut Command::new(directory.path().join("all")));
    cases.check(Notation::C, &found, true);
}

#[test]
fn opencl_gives_the_formulas_values_and_keeps_to_its_rows() {
    const UNTOUCHED: f64 = 12345.0;
    let mut cases = Cases::new(4, 40);
    // All are built, but a launch costs a CPU driver a compilation, so only the random ones run.
    let names = cases.columns.len();
    cases.cases.rotate_left(names);
    let device = Device::open().unwrap();
    let source = Source::new(together(&cases, Notation::OpenCl));
    let program = device.build(&source).unwrap();
    cases.cases.truncate(cases.cases.len() - names);

    let upload = |column: &Vec<f64>| device.upload(column).unwrap();
    let columns = Vec::from_iter(cases.columns.iter().map(upload));
    let mut found = Vec::new();
    for (index, case) in cases.cases.iter().enumerate() {
        let kernel = program.kernel(&format!("predict_rows{index}")).unwrap();
        let mut predictions = device.upload(&[UNTOUCHED; 64]).unwrap();
        let mut launch = kernel.launch(predictions.len());
        for column in case.formula.columns() {
            launch = launch.arg(&columns[column]);
        }
        // SAFETY: the kernel touches only the first `ROWS` elements, which every buffer has.
        unsafe { launch.arg(&mut predictions).arg(ROWS as u64).run() }.unwrap();
        let predictions = predictions.to_vec().unwrap();
        assert!(predictions[ROWS..].iter().all(|&value| value == UNTOUCHED));
        found.extend(&predictions[..ROWS]);
    }
    cases.check(Notation::OpenCl, &found, true);
}
