//! Checks or captures code from other projects, and compares that with running it natively.

mod applications;
mod capture;
mod job;

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::shell::{self, binary, cargo, root, target_directory};
use crate::{python, setup};
use job::{Job, Runs};

const USAGE: &str = "\
Usage: cargo xtask corpus [PART...] [--capture] [--every N] [--only TEXT]

  PART         pyopencl, clblast, darktable, opencv, openmm, ffmpeg, hashcat, pyfai or tinygrad
  --capture    Capture and replay launches; by default those of opencv, ffmpeg, hashcat and pyfai
  --every N    Take every Nth PyOpenCL test, CLBlast routine and darktable file
  --only TEXT  Take the test files, routines and kernel files with TEXT in their names";

/// The tests must be of the installed version.
const PYOPENCL_VERSION: &str = "2026.1.5";

/// One routine for each family of CLBlast's kernels.
const CLBLAST_ROUTINES: [&str; 10] = [
    "xaxpy",
    "xdot",
    "xamax",
    "xnrm2",
    "xgemv",
    "xger",
    "xtrsv",
    "xgemm",
    "xomatcopy",
    "xim2col",
];

type Part = fn(&Corpus) -> Result<Vec<Job>>;

const PARTS: [(&str, Part); 9] = [
    ("pyopencl", Corpus::pyopencl),
    ("clblast", Corpus::clblast),
    ("darktable", Corpus::darktable),
    ("opencv", Corpus::opencv),
    ("openmm", Corpus::openmm),
    ("ffmpeg", Corpus::ffmpeg),
    ("hashcat", Corpus::hashcat),
    ("pyfai", Corpus::pyfai),
    ("tinygrad", Corpus::tinygrad),
];

/// The parts that `--capture` takes if none is named.
const CAPTURED_PARTS: [&str; 4] = ["opencv", "ffmpeg", "hashcat", "pyfai"];

pub fn run(arguments: &[OsString]) -> Result<()> {
    let (mut parts, mut every, mut only) = (Vec::new(), 1, String::new());
    let mut captures = false;
    let mut words = arguments.iter().map(|word| word.to_string_lossy());
    while let Some(word) = words.next() {
        match (&*word, PARTS.iter().find(|part| part.0 == word)) {
            (_, Some(part)) => parts.push(*part),
            ("--capture", _) => captures = true,
            ("--every", _) => every = words.next().context(USAGE)?.parse().context(USAGE)?,
            ("--only", _) => only = words.next().context(USAGE)?.into_owned(),
            _ => bail!("unknown argument `{word}`\n\n{USAGE}"),
        }
    }
    ensure!(every > 0, USAGE);
    if parts.is_empty() {
        parts = PARTS.to_vec();
        parts.retain(|part| !captures || CAPTURED_PARTS.contains(&part.0));
    }

    let clamber = clamber()?;
    setup::ensure_opencl(&clamber)?;
    setup::ensure_clang(&clamber)?;
    let directory = target_directory()?.join("corpus");
    let logs = directory.join("logs");
    fs::create_dir_all(&logs)?;
    let corpus = Corpus { directory, every };

    let (mut count, mut failures) = (0, 0);
    for (_, part) in parts {
        for job in part(&corpus)?.iter().filter(|job| job.name.contains(&only)) {
            count += 1;
            let trial = if captures { Job::capture } else { Job::compare };
            failures += usize::from(!trial(job, &clamber, &logs)?);
        }
    }
    println!("Logs and reports are in {}.", logs.display());
    ensure!(count > 0, "nothing has `{only}` in its name");
    ensure!(failures == 0, "{failures} of {count} failed");
    Ok(())
}

/// The command that `CLAMBER_TEST_BINARY` names, or else a fresh debug build.
fn clamber() -> Result<PathBuf> {
    if let Some(path) = env::var_os("CLAMBER_TEST_BINARY") {
        return Ok(path.into());
    }
    shell::run(cargo().args(["build", "--package", "clamber-cli"]))?;
    binary("debug", "clamber")
}

struct Corpus {
    directory: PathBuf,
    every: usize,
}

impl Corpus {
    fn pyopencl(&self) -> Result<Vec<Job>> {
        let python = python_with_pyopencl()?;
        let name = format!("pyopencl-{PYOPENCL_VERSION}");
        let tests = self.directory.join(&name).join("test");
        if !tests.exists() {
            let mut pip = self.command(&python);
            pip.args(["-m", "pip", "download", "--quiet", "--no-deps"]);
            let release = format!("pyopencl=={PYOPENCL_VERSION}");
            shell::run(pip.args(["--no-binary", "pyopencl", &release]))?;
            // The rest would shadow the installed package.
            let (archive, member) = (format!("{name}.tar.gz"), format!("{name}/test"));
            shell::run(self.command("tar").args(["-xzf", &archive, &member]))?;
        }
        let job = |name: &str| {
            let pytest = ["-m", "pytest", "-p", "outcomes", "-p", "no:cacheprovider"];
            let mut arguments = pytest.map(OsString::from).to_vec();
            arguments.push(tests.join(format!("{name}.py")).into());
            self.python_job(format!("pyopencl-{name}"), &python, arguments)
        };
        Ok(["test_array", "test_algorithm"].map(job).into())
    }

    fn clblast(&self) -> Result<Vec<Job>> {
        setup::ensure_clblast_tests()?;
        let routines = CLBLAST_ROUTINES.iter().step_by(self.every);
        let jobs = routines.map(|routine| Job {
            name: format!("clblast-{routine}"),
            command: vec![format!("clblast_test_{routine}").into()],
            variables: Vec::new(),
            is_outcome: |line| line.contains(" test(s) "),
            runs: Runs::Once,
        });
        Ok(jobs.collect())
    }

    fn darktable(&self) -> Result<Vec<Job>> {
        const KERNELS: &str = "usr/share/darktable/kernels";
        let python = python_with_pyopencl()?;
        let kernels = self.directory.join(KERNELS);
        if !kernels.exists() {
            let script = format!(
                "apt-get download darktable && \
                 dpkg-deb --fsys-tarfile darktable_*.deb | tar -x ./{KERNELS} && rm darktable_*.deb"
            );
            shell::run(self.command("sh").args(["-c", &script]))
                .context("darktable's kernels come from Debian's package; try `apt-get update`")?;
        }
        let mut files = Vec::new();
        for entry in fs::read_dir(kernels)? {
            files.push(entry?.path());
        }
        files.retain(|file| file.extension().is_some_and(|ending| ending == "cl"));
        files.sort();
        let jobs = files.iter().step_by(self.every).map(|file| {
            let stem = file.file_stem().unwrap_or_default().display();
            let arguments = vec![scripts().join("launch_all.py").into(), file.into()];
            self.python_job(format!("darktable-{stem}"), &python, arguments)
        });
        Ok(jobs.collect())
    }

    fn python_job(&self, name: String, python: &Path, mut arguments: Vec<OsString>) -> Job {
        arguments.insert(0, python.into());
        Job {
            name,
            command: arguments,
            variables: vec![
                ("PYTHONPATH", scripts().into()),
                ("PYTHONDONTWRITEBYTECODE", "1".into()),
                // As under the checker. On PoCL, filling that cache costs more than it saves.
                ("PYOPENCL_NO_CACHE", "1".into()),
                ("CORPUS_EVERY", self.every.to_string().into()),
            ],
            is_outcome: |line| line.starts_with("outcome: "),
            runs: Runs::Once,
        }
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.directory);
        command
    }
}

fn python_with_pyopencl() -> Result<PathBuf> {
    let pyopencl = format!("pyopencl=={PYOPENCL_VERSION}");
    let packages = [&pyopencl, "mako", "pytest"];
    Ok(python::environment("corpus-venv", &packages)?.join("bin/python"))
}

fn scripts() -> PathBuf {
    root().join("xtask/corpus")
}
