//! The public surface, as a snapshot. A release may add lines. One that changes or removes a line
//! needs an upgrade step in `CHANGELOG.md`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use clamber::evolve::{Data, EvolveError, Formula, Interpreter, Model, Search};
use clamber::{
    BfsTree, Buffer, BuildPool, Device, Error, Graph, GraphError, Kernel, KnnError, KnnIndex,
    Program, Source,
};

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

fn sources(directory: &Path) -> Vec<String> {
    let paths = (fs::read_dir(directory).unwrap()).map(|entry| entry.unwrap().path());
    let read = |path: std::path::PathBuf| match path.extension() {
        None => sources(&path),
        Some(extension) if extension == "rs" => vec![fs::read_to_string(path).unwrap()],
        Some(_) => Vec::new(),
    };
    paths.flat_map(read).collect()
}

/// The declarations that rustfmt has indented by `indent`, each on one line with its attributes,
/// and the lines of its body.
fn declarations<'a>(lines: &[&'a str], indent: usize) -> Vec<(String, Vec<&'a str>)> {
    let mut found: Vec<(String, Vec<&str>)> = Vec::new();
    let (mut head, mut is_skipping) = (String::new(), false);
    for line in lines {
        let text = line.trim();
        let is_nested = line.len() - line.trim_start().len() > indent;
        if text.is_empty() || text.starts_with("//") {
        } else if head.is_empty() && !is_skipping && is_nested {
            found.last_mut().into_iter().for_each(|it| it.1.push(line));
        } else if is_skipping || text.starts_with("#[") && !is_binding(text) {
            is_skipping = !text.ends_with(']');
        } else if !head.is_empty() || !text.starts_with(['}', ']', ')']) {
            head = format!("{head} {text}");
            let end = match text.split_once(" = ") {
                Some((_, value)) if text.contains("const ") => Some(value.len() + 3),
                _ => (!is_nested && text.ends_with(['{', '}', ';', ','])).then_some(1),
            };
            if let Some(end) = end {
                let whole = head[..head.len() - end].trim().replace("( ", "(");
                found.push((whole.replace(", )", ")"), Vec::new()));
                head.clear();
            }
        }
    }
    found
}

/// Whether an attribute bears on what users can write.
fn is_binding(attribute: &str) -> bool {
    (words(attribute).next()).is_some_and(|it| ["derive", "non_exhaustive", "doc"].contains(&it))
}

/// The name that an item declares, or that it implements something for.
fn subject(head: &str) -> Option<&str> {
    if let Some((_, rest)) = head.split_once("pub ") {
        return words(rest).find(|word| {
            !["unsafe", "struct", "enum", "trait", "type", "const", "fn"].contains(word)
        });
    }
    let rest = head.strip_prefix("impl")?;
    let rest = rest.rsplit_once(" for ").or(rest.split_once("> "));
    words(rest.map_or(&head[4..], |(_, after)| after)).find(|&word| word != "mut")
}

fn list(source: &str, exported: &[&str], surface: &mut BTreeMap<String, Vec<String>>) {
    for (head, body) in declarations(&Vec::from_iter(source.lines()), 0) {
        let Some(name) = subject(&head).filter(|name| exported.contains(name)) else {
            continue;
        };
        let lines = surface.entry(name.to_owned()).or_default();
        let is_function = head.contains("pub fn");
        if head.contains("pub ") || head.contains(" for ") {
            // A tuple struct's fields are private.
            let shown = head.split(&format!("struct {name}(")).next().unwrap();
            lines.push(match shown == head {
                true => head.trim_end_matches(" {").to_owned(),
                false => format!("{shown}struct {name}"),
            });
        }
        let is_open = head.contains("pub enum") || head.contains(" trait ");
        for (member, fields) in declarations(if is_function { &[] } else { &body }, 4) {
            let member = member.replace("(mut self", "(self");
            if (is_open || member.contains("pub ")) && !member.contains("doc(hidden)") {
                let fields = fields.iter().filter(|_| head.contains("pub enum"));
                lines.push(fields.fold(format!("{name}: {member}"), |line, field| {
                    format!("{line} {}", field.trim())
                }));
            }
        }
    }
}

/// What macros declare, namely the vectors and the fields of `Counters`, is not listed.
#[test]
fn names_and_signatures() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut surface = BTreeMap::new();
    for export in include_str!("../src/lib.rs").split("pub use ").skip(1) {
        let names = Vec::from_iter(words(export.split(';').next().unwrap()));
        let (origin, names) = names.split_first().unwrap();
        for &name in names {
            surface.insert(name.to_owned(), Vec::new());
        }
        for source in sources(&crates.join(origin.replace('_', "-")).join("src")) {
            list(&source, names, &mut surface);
        }
    }
    for source in sources(&crates.join("clamber-driver/src")) {
        list(&source, &["DeviceInfo", "DeviceKind"], &mut surface);
    }
    let section = |(name, mut lines): (String, Vec<String>)| {
        lines.sort();
        format!("{name}\n    {}", lines.join("\n    "))
            .trim_end()
            .to_owned()
    };
    insta::assert_snapshot!(Vec::from_iter(surface.into_iter().map(section)).join("\n"));
}

/// A private field can take these away without a change of any signature.
const _: () = {
    const fn is_shared<T: Send + Sync>() {}
    is_shared::<(Device, Buffer<f32>, Source, Program, Kernel, BuildPool)>();
    is_shared::<(KnnIndex<f32>, Graph, BfsTree)>();
    is_shared::<(Data, Formula, Interpreter, Search, Model)>();
    is_shared::<(Error, KnnError, GraphError, EvolveError)>();
};
