use std::fs;
use std::path::Path;
use std::process::Command;

use clamber_capture::export::{self, Export};
use clamber_capture::{Capture, Comparison, Criteria};
use clamber_fuzz::{Outcome, fuzz};

use crate::STORED;

/// Does all that can be done with a capture on the host.
fn use_whole(folder: &Path) -> Result<String, Box<dyn std::error::Error>> {
    let capture = Capture::open(folder)?;
    let (sources, before) = (capture.sources()?, capture.before()?);
    let after = capture.after(&before)?;
    let (mut summary, criteria) = (String::new(), Criteria::default());
    for (index, after) in after
        .iter()
        .flat_map(|it| (0..it.len()).map(move |index| (index, it)))
    {
        let comparison =
            Comparison::new(&capture.launch, &before, &criteria, index, [&before, after]);
        summary.extend(comparison.difference().map(|it| it.to_string()));
        summary += &comparison.is_reordering().to_string();
    }
    let export = Export::new(capture, sources, &criteria)?;
    let _ = (export::python(&export), export::c(&export));
    Ok(summary)
}

#[test]
fn fuzz_captures() {
    let copy = tempfile::tempdir().unwrap();
    let mut command = Command::new("cp");
    command.args(["-r", "--no-preserve=mode", &format!("{STORED}/.")]);
    assert!(command.arg(copy.path()).status().unwrap().success());

    // Without its hashes, a damaged array gets as far as its parser.
    let description = copy.path().join("launch.json");
    let text = fs::read_to_string(&description).unwrap();
    fs::write(description, text.replace("blake3", "ignored")).unwrap();

    let samples = ["launch.json", "pairs.after.npy", "source.cl"].map(|name| {
        let path = copy.path().join(name);
        let bytes = fs::read(&path).unwrap();
        ((path, bytes.clone()), bytes)
    });
    fuzz(&samples, 3000, |(path, whole), bytes| -> Outcome {
        fs::write(path, bytes).unwrap();
        let outcome = use_whole(copy.path());
        fs::write(path, whole).unwrap();
        outcome.map_err(|it| it.to_string())
    });
}
