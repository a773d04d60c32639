//! A fingerprint of every file that a build could include.
//!
//! Conditionals are ignored, and since drivers search in different orders, every file of an
//! included name counts. So does the absence of one.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use clamber_clc::{Flag, directive, parse_well_formed_options, plain_logical_lines, tokens};
use clamber_report::decode;

/// Past either limit, a build is not cached.
const MAX_FILES: usize = 10_000;
const MAX_BYTES: u64 = 256 << 20;

/// Words by which a build depends on more than the text of files that it names.
const UNTRACEABLE: [&str; 6] = [
    "__has_include",
    "__has_include_next",
    "__has_embed",
    "__DATE__",
    "__TIME__",
    "__TIMESTAMP__",
];

/// Where a build looks for headers.
#[derive(Clone, Debug)]
pub(crate) struct IncludeSearch {
    /// The working directory, which drivers search unasked.
    pub directory: PathBuf,
    pub include_dirs: Vec<PathBuf>,
}

/// What a source includes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fingerprint {
    /// Covers the headers' contents and their order in the search, but not their paths.
    pub hash: blake3::Hash,
    /// Whether `__FILE__` could put a path or a name into the program.
    pub uses_file_macro: bool,
}

/// A hash of all that `source` could include when it is built here with `options`, if that can be
/// known without preprocessing it.
pub fn hash_of_headers(source: &str, options: &str) -> Option<[u8; blake3::OUT_LEN]> {
    let search = IncludeSearch::within(".").with_options(options)?;
    Some(search.fingerprint(source.as_bytes())?.hash.into())
}

impl IncludeSearch {
    /// With no include directories.
    pub fn within(directory: impl Into<PathBuf>) -> Self {
        Self {
            directory: directory.into(),
            include_dirs: Vec::new(),
        }
    }

    /// Adds the `-I` directories of `options`. `None` if other options bring in files or the time.
    pub fn with_options(mut self, options: &str) -> Option<Self> {
        for option in parse_well_formed_options(options)? {
            let starts_with = |start: &&str| option.value.starts_with(start);
            match option.flag {
                Some(Flag::IncludeDir) => self.include_dirs.push(option.value.into()),
                Some(Flag::Include) => return None,
                None if ["-i", "--i", "-X", "-Wp", "@"].iter().any(starts_with) => return None,
                _ if tokens(&option.value).any(|it| UNTRACEABLE.contains(&it)) => return None,
                _ => {}
            }
        }
        Some(self)
    }

    /// `None` if what `source` includes cannot be known without preprocessing it.
    pub fn fingerprint(&self, source: &[u8]) -> Option<Fingerprint> {
        let mut hasher = blake3::Hasher::new();
        let mut numbers = HashMap::new();
        let (mut bytes, mut uses_file_macro) = (0, false);
        let mut pending = vec![(None::<PathBuf>, source.to_vec())];
        while let Some((beside, text)) = pending.pop() {
            let code = plain_logical_lines(&decode(&text))?;
            uses_file_macro |= code.contains("__FILE") || code.contains("__BASE_FILE__");
            for name in included_names(&code)? {
                for (role, path) in self.candidates(beside.as_deref(), name) {
                    let Ok(metadata) = fs::metadata(&path) else {
                        continue;
                    };
                    if metadata.is_dir() {
                        continue;
                    }
                    // A link's neighbours are not its target's, so only the directory is resolved.
                    let parent = path.parent()?.canonicalize().ok()?;
                    let next = numbers.len();
                    let place = parent.join(path.file_name()?);
                    let number = *numbers.entry(place).or_insert(next);
                    hasher.update(&[role]).update(&number.to_le_bytes());
                    if number == next {
                        bytes += metadata.len();
                        if !metadata.is_file() || next >= MAX_FILES || bytes > MAX_BYTES {
                            return None;
                        }
                        let text = fs::read(&path).ok()?;
                        hasher.update(blake3::hash(&text).as_bytes());
                        pending.push((Some(parent), text));
                    }
                }
                hasher.update(b";");
            }
        }
        Some(Fingerprint {
            hash: hasher.finalize(),
            uses_file_macro,
        })
    }

    /// Each place where `name` might be found, with a letter for the sort of place.
    fn candidates(&self, beside: Option<&Path>, name: &str) -> Vec<(u8, PathBuf)> {
        let listed = self.include_dirs.iter().map(|it| (b'I', it.as_path()));
        let implied = beside.map(|it| (b'B', it)).into_iter();
        (implied.chain([(b'W', Path::new(""))]).chain(listed))
            .map(|(role, directory)| (role, self.directory.join(directory).join(name)))
            .collect()
    }
}

fn included_names(code: &str) -> Option<Vec<&str>> {
    if UNTRACEABLE.iter().any(|word| code.contains(word)) {
        return None;
    }
    let mut names = Vec::new();
    for line in code.lines().filter_map(directive) {
        let word = tokens(line).next().unwrap_or_default();
        if matches!(word, "include" | "include_next" | "import" | "embed") {
            let operand = line[word.len()..].trim_start();
            let (name, _) = match operand.strip_prefix('<') {
                Some(rest) => rest.split_once('>')?,
                None => operand.strip_prefix('"')?.split_once('"')?,
            };
            // A name that is not UTF-8 has been mangled, and Windows' separator may be honoured.
            if name.contains([char::REPLACEMENT_CHARACTER, '\\']) {
                return None;
            }
            names.push(name);
        }
    }
    Some(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fingerprint(directory: &Path, options: &str, source: &str) -> Option<Fingerprint> {
        let search = IncludeSearch::within(directory);
        search.with_options(options)?.fingerprint(source.as_bytes())
    }

    #[test]
    fn every_change_that_a_compiler_could_see_is_seen() {
        for source in [
            "#include \"a.h\"",
            "\u{feff}  #  include<a.h> // why\r\n",
            "int x;\r#inc\\\nlude /* two\nlines */ \"a.h\"",
            "#if 0\n#else\n/**/#include \"a.h\"\n#endif",
        ] {
            let root = tempfile::tempdir().unwrap();
            fs::create_dir_all(root.path().join("my lib/sub")).unwrap();
            fs::create_dir(root.path().join("first")).unwrap();
            let mut seen = Vec::new();
            for (file, text) in [
                ("unrelated.h", ""),
                ("my lib/a.h", "#include \"sub/b.h\""),
                ("my lib/sub/b.h", "#include \"c.h\"\n#include \"../a.h\""),
                ("my lib/sub/c.h", "1"),
                ("my lib/sub/c.h", "2"),
                ("first/a.h", "shadows"),
                ("a.h", "shadows"),
            ] {
                fs::write(root.path().join(file), text).unwrap();
                let now = fingerprint(root.path(), "-Ifirst -I \"my lib\"", source).unwrap();
                assert!(!seen.contains(&now), "{source:?} misses {file}");
                seen.push(now);
            }
        }
    }

    #[test]
    fn what_cannot_be_followed_has_no_fingerprint() {
        for (options, source) in [
            ("-DNAME=a.h", "#include NAME"),
            ("", "#if __has_include(<a.h>)\n#endif"),
            ("", "%:include \"a.h\""),
            ("", "#include \"/dev/zero\""),
            ("", "constant char when[] = __TIME__;"),
            ("-include a.h", ""),
            ("-DWHEN=__DATE__", ""),
        ] {
            assert_eq!(fingerprint(Path::new("/"), options, source), None);
        }
    }
}
