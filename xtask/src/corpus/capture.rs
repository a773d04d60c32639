//! One program of the corpus run under `clamber capture`, and each of its captures replayed.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::job::{Job, Outcomes, Variables, show_differences, verdict};

/// A replay that hangs must not stop the corpus.
const REPLAY_SECONDS: &str = "120";

/// How the replays of one run's captures went.
#[derive(Default)]
struct Replays {
    same: usize,
    tolerated: usize,
    varying: usize,
    failed: usize,
    /// What each printed, unless its output was the same.
    remarks: String,
}

impl Job {
    /// Prints how the captures replay. Returns whether the program's outcomes are unchanged, nothing
    /// was missed, and each replay matches or varies by itself.
    pub fn capture(&self, clamber: &Path, logs: &Path) -> Result<bool> {
        let filled = self.empty_caches(logs, "filled")?;
        let native = self.fill_caches(logs, &filled)?;
        let cold = self.empty_caches(logs, "cold")?;
        // A capture must not need anything that its program or Clamber has cached.
        let apart = self.empty_caches(logs, "replay")?;
        let mut runs = vec![("capture-cold", &cold)];
        if self.keeps_binaries() {
            runs.push(("capture-filled", &filled));
        }
        let mut passed = true;
        for (label, caches) in runs {
            passed &= self.capture_once(clamber, logs, label, &native, [caches, &apart])?;
        }
        Ok(passed)
    }

    fn capture_once(
        &self,
        clamber: &Path,
        logs: &Path,
        label: &str,
        native: &Outcomes,
        [caches, replay_caches]: [Variables; 2],
    ) -> Result<bool> {
        let name = format!("{}.{label}", self.name);
        let directory = logs.with_file_name("captures").join(&name);
        if directory.exists() {
            fs::remove_dir_all(&directory)?;
        }
        fs::create_dir_all(&directory)?;
        let mut command = Command::new(clamber);
        command.args(["capture", "--output"]).arg(&directory);
        command.arg("--").args(&self.command).envs(caches.to_vec());
        let log = logs.join(format!("{name}.log"));
        let captured = self.run(command, log.clone())?;
        let messages = fs::read(log.with_extension("stderr"))?;
        let messages = String::from_utf8_lossy(&messages);
        // The status tells of gaps only if the program succeeds.
        let gaps = Vec::from_iter(
            messages
                .lines()
                .filter(|it| it.starts_with("not captured: ")),
        );

        let mut folders = entries(&directory)?;
        folders.retain(|it| it.join("launch.json").exists());
        let mut replays = Replays::default();
        for folder in &folders {
            replays.add(clamber, folder, replay_caches)?;
        }

        let agrees = (captured.code, &captured.lines) == (native.code, &native.lines);
        let is_empty = native.lines.is_empty() || folders.is_empty();
        let passed = agrees && !is_empty && gaps.is_empty() && replays.failed == 0;
        println!(
            "{} {}, {label}: {} launches in {:.2} MB, captured in {:.0} s; natively {:.0} s",
            verdict(passed),
            self.name,
            folders.len(),
            size(&directory, &mut BTreeSet::new())? as f64 / 1e6,
            captured.seconds,
            native.seconds,
        );
        println!(
            "  replays: {} the same, {} within the tolerance, {} varying, {} failed",
            replays.same, replays.tolerated, replays.varying, replays.failed,
        );
        if captured.code != native.code {
            println!("  exit code {:?} became {:?}", native.code, captured.code);
        }
        show_differences(native, &captured);
        for line in gaps.into_iter().chain(replays.remarks.lines()) {
            println!("  {line}");
        }
        Ok(passed)
    }
}

impl Replays {
    fn add(&mut self, clamber: &Path, folder: &Path, caches: Variables) -> Result<()> {
        let mut command = Command::new(clamber);
        command.args(["replay", "--timeout", REPLAY_SECONDS]);
        let output = command.arg(folder).envs(caches.to_vec()).output()?;
        let printed = String::from_utf8_lossy(&output.stdout);
        // The status is 0 also for a capture without an output, and 1 for any difference.
        let count = match (output.status.code(), printed.lines().last()) {
            (Some(0), Some("the output is the same as the saved one")) => {
                self.same += 1;
                return Ok(());
            }
            (Some(0), Some("the output matches the saved one")) => &mut self.tolerated,
            (Some(1), Some(line))
                if line.ends_with("varies by itself") || line.contains("another order") =>
            {
                &mut self.varying
            }
            _ => &mut self.failed,
        };
        *count += 1;
        self.remarks += &format!("{}, {}:\n", folder.display(), output.status);
        let errors = String::from_utf8_lossy(&output.stderr);
        let lines = printed.lines().chain(errors.lines());
        self.remarks.extend(lines.map(|it| format!("  {it}\n")));
        Ok(())
    }
}

fn entries(directory: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(directory)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// Captures share equal files by hard links, and `seen` has the inodes that are already counted.
fn size(path: &Path, seen: &mut BTreeSet<u64>) -> Result<u64> {
    if path.is_dir() {
        return entries(path)?.iter().map(|it| size(it, seen)).sum();
    }
    let file = fs::metadata(path)?;
    Ok(if seen.insert(file.ino()) {
        file.len()
    } else {
        0
    })
}
