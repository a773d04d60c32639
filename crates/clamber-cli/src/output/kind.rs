//! The kinds of file that the commands write: the names that suit each, and how an earlier file
//! of the kind is told from a file of the user's.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use clamber::evolve::{Model, Notation};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::export;

pub const NEIGHBOURS_HEADER: &str = "query,rank,index,distance";
pub const PAIRS_HEADER: &str = "first,second,distance";
pub const VERTICES_HEADER: &str = "vertex,distance,parent";
pub const PREDICTIONS_HEADER: &str = "row,predicted";
pub const FIT_HEADER: &str = "row,part,actual,predicted";
pub const WEIGHTED_FIT_HEADER: &str = "row,part,actual,predicted,weight";

/// The caption by which a plot is recognised.
pub const FIT_CAPTION: &str = "The best formula's fit";

/// More than any plot or export takes.
const LONGEST_TEXT: u64 = 4 << 20;

/// Extensions that have a media type, but that people give to results of any format.
const GENERAL_EXTENSIONS: &str = "txt text log dat dist dump list lst rep res run";

/// Formats of points, graphs and code that neither `mime_guess` nor the readers know by name.
const FURTHER_EXTENSIONS: &str = "pts ptx gr graph metis dimacs adjlist sif graphml gexf \
    jsonl ndjson sarif db cl clcpp ocl spv cuh go jl r rb ipynb";

#[derive(Clone)]
pub enum Kind {
    /// The CSV or TSV of any command.
    Rows,
    Arrays,
    Model,
    Checkpoint,
    Plot,
    /// One of a model's formulas, in a notation.
    Export(Notation, Box<Model>),
    /// The JSON of `check`, `lint` or `profile`.
    Report,
    Sarif,
    #[cfg(target_os = "linux")]
    Trace,
}

impl Kind {
    /// What messages call it, its format, and the extensions of that format.
    fn description(&self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Rows => ("result", "plain CSV or TSV", "csv tsv"),
            Self::Arrays => ("result", "NumPy arrays", "npz"),
            Self::Model => ("model", "JSON", "json"),
            Self::Checkpoint => ("checkpoint", "JSON", "json"),
            Self::Plot => ("plot", "SVG", "svg"),
            Self::Export(Notation::C, _) => ("export", "C", "c h inc cc cpp cxx hpp"),
            Self::Export(Notation::OpenCl, _) => ("export", "OpenCL C", "cl ocl h inc"),
            Self::Export(Notation::Latex, _) => ("export", "LaTeX", "tex latex md"),
            Self::Export(..) => ("export", "Python", "py"),
            Self::Report => ("report", "JSON", "json"),
            Self::Sarif => ("SARIF log", "JSON", "sarif json"),
            #[cfg(target_os = "linux")]
            Self::Trace => ("trace", "JSON", "json"),
        }
    }

    /// Refuses a name whose extension is that of another format.
    pub fn check_name(&self, path: &Path) -> io::Result<()> {
        let (noun, format, own) = self.description();
        let extension = path.extension().unwrap_or_default();
        let extension = extension.to_string_lossy().to_lowercase();
        let is_in = |list: &str| list.split(' ').any(|it| it == extension);
        let is_known = mime_guess::from_ext(&extension).first_raw().is_some()
            || clamber_formats::is_format_extension(&extension)
            || is_in(FURTHER_EXTENSIONS);
        let is_general = is_in(GENERAL_EXTENSIONS) || extension.parse::<u64>().is_ok();
        if is_in(own) || is_general || !is_known {
            return Ok(());
        }
        let usual = own.split(' ').next().unwrap_or(own);
        Err(io::Error::other(format!(
            ".{extension} names another format, and the {noun} is {format}; use .{usual}"
        )))
    }

    /// Refuses a file that exists, unless it is empty or of this kind.
    pub fn check_replaceable(&self, path: &Path) -> io::Result<()> {
        let is_replaceable = match path.metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => true,
            Err(error) => return Err(error),
            Ok(it) => it.is_file() && (it.len() == 0 || self.recognises(File::open(path)?)?),
        };
        let (noun, ..) = self.description();
        is_replaceable.then_some(()).ok_or_else(|| {
            io::Error::other(format!(
                "it exists and is not an earlier {noun}; remove it, or name another file"
            ))
        })
    }

    fn recognises(&self, file: File) -> io::Result<bool> {
        Ok(match self {
            Self::Rows => is_rows(&start(file)?),
            Self::Arrays => is_arrays(file),
            Self::Model => Fields::of(file).format == "clamber-model",
            Self::Checkpoint => Fields::of(file).format == "clamber-checkpoint",
            Self::Plot => is_plot(&start(file)?),
            Self::Export(_, model) => export::is_export(&start(file)?, model),
            Self::Report => Fields::of(file).is_report(),
            Self::Sarif => Fields::of(file).is_sarif(),
            #[cfg(target_os = "linux")]
            Self::Trace => clamber_profile::Trace::is_start(&start(file)?),
        })
    }
}

fn start(file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.take(LONGEST_TEXT).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn is_rows(text: &str) -> bool {
    let headers = [
        NEIGHBOURS_HEADER,
        PAIRS_HEADER,
        VERTICES_HEADER,
        PREDICTIONS_HEADER,
        FIT_HEADER,
        WEIGHTED_FIT_HEADER,
    ];
    (text.split_once('\n')).is_some_and(|(line, _)| headers.contains(&&*line.replace('\t', ",")))
}

fn is_arrays(file: File) -> bool {
    zip::ZipArchive::new(BufReader::new(file)).is_ok_and(|archive| {
        let names = archive
            .file_names()
            .flatten()
            .filter(|name| name != "offsets.npy");
        BTreeSet::from_iter(names) == ["indices.npy", "distances.npy"].map(Into::into).into()
    })
}

/// An editor that saves a drawing puts a declaration before its first tag.
fn is_plot(text: &str) -> bool {
    text.starts_with("<svg ") && text.replace("&apos;", "'").contains(FIT_CAPTION)
}

/// What tells the JSON files apart. The rest of a file is passed over without being kept.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    format: String,
    launches_checked: Option<u64>,
    findings: Option<IgnoredAny>,
    runs: Vec<Run>,
}

#[derive(Deserialize)]
struct Run {
    tool: serde_json::Value,
}

impl Fields {
    fn of(file: File) -> Self {
        serde_json::from_reader(BufReader::new(file)).unwrap_or_default()
    }

    fn is_report(&self) -> bool {
        self.launches_checked.is_some() && self.findings.is_some()
    }

    fn is_sarif(&self) -> bool {
        matches!(&self.runs[..], [run] if run.tool["driver"]["name"] == "clamber")
    }
}
