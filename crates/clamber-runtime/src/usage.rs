//! Finds the kernels whose results could change if their range were split into several launches.
//!
//! This reads tokens without preprocessing, and errs towards "could". A built-in function counts as
//! used by every kernel, unless it is in the body of a kernel that nothing else names.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use clamber_build::Unit;
use clamber_clc::{Scanner, included_name, logical_lines};
use clamber_driver::Signature;

/// Beginnings of the names of functions that depend on how work-items are grouped.
const GROUP_FEATURES: [(&str, &str); 8] = [
    ("get_group_id", "get_group_id"),
    ("get_num_groups", "get_num_groups"),
    ("get_enqueued_", "get_enqueued_local_size"),
    ("get_global_linear_id", "get_global_linear_id"),
    ("barrier", "barriers"),
    ("work_group_", "work-group functions"),
    ("sub_group_", "sub-group functions"),
    ("async_work_group_", "work-group copies"),
];

const UNREADABLE_HEADER: Usage = Usage {
    group_feature: Some("a header outside the include directories"),
    queries_range: true,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    /// Something that rules out smaller groups at the edge.
    pub group_feature: Option<&'static str>,
    /// Whether it asks for the size or offset of the range.
    pub queries_range: bool,
}

impl Usage {
    fn of_word(word: &str) -> Self {
        let feature = GROUP_FEATURES.iter().find(|(start, _)| match *start {
            "barrier" => word == "barrier",
            _ => word.starts_with(start) && word != "work_group_size_hint",
        });
        Self {
            group_feature: feature.map(|(_, feature)| *feature),
            queries_range: matches!(word, "get_global_size" | "get_global_offset"),
        }
    }

    fn and(self, other: Self) -> Self {
        Self {
            group_feature: self.group_feature.or(other.group_feature),
            queries_range: self.queries_range || other.queries_range,
        }
    }

    /// One for each signature.
    pub fn of_kernels(unit: &Unit, signatures: &[Signature]) -> Vec<Self> {
        let names = signatures.iter().map(|signature| signature.name.as_str());
        let mut scan = UsageScan {
            kernels: names.zip(0..).collect(),
            own: vec![Self::default(); signatures.len()],
            mentions: vec![0; signatures.len()],
            shared: Self::default(),
            is_unreliable: false,
            visited: HashSet::new(),
        };
        scan.scan(&unit.options.join(" "));
        for file in &unit.files {
            scan.scan_with_includes(unit, &file.text);
        }
        let callable = scan.own.iter().zip(&scan.mentions);
        let callable = callable.filter(|(_, mentions)| **mentions != 1 || scan.is_unreliable);
        let shared = callable.fold(scan.shared, |shared, (own, _)| shared.and(*own));
        scan.own.iter().map(|own| own.and(shared)).collect()
    }
}

struct UsageScan<'a> {
    kernels: HashMap<&'a str, usize>,
    /// What each kernel's body uses.
    own: Vec<Usage>,
    /// How often each kernel's name appears. With more than its definition, it may be called.
    mentions: Vec<usize>,
    shared: Usage,
    /// Set when macros or conditionals hide where bodies begin and end.
    is_unreliable: bool,
    visited: HashSet<PathBuf>,
}

impl UsageScan<'_> {
    fn scan_with_includes(&mut self, unit: &Unit, text: &str) {
        let mut pending = vec![(PathBuf::new(), logical_lines(text))];
        while let Some((directory, code)) = pending.pop() {
            self.scan(&code);
            for name in code.lines().filter_map(included_name) {
                // Clamber's group functions work through local memory, which the driver reports.
                if unit.headers.iter().any(|header| header.name == name) {
                    continue;
                }
                // Drivers differ in their search order, so every candidate is read.
                let directories = unit.include_dirs.iter().chain([&directory]);
                let paths: Vec<_> = directories
                    .filter_map(|dir| dir.join(name).canonicalize().ok())
                    .collect();
                if paths.is_empty() {
                    self.shared = self.shared.and(UNREADABLE_HEADER);
                }
                for path in paths
                    .into_iter()
                    .filter(|path| self.visited.insert(path.clone()))
                {
                    match std::fs::read(&path) {
                        Ok(bytes) => {
                            let text = clamber_report::decode(&bytes);
                            let directory = path.parent().unwrap_or(Path::new("")).to_owned();
                            pending.push((directory, logical_lines(&text)));
                        }
                        Err(_) => self.shared = self.shared.and(UNREADABLE_HEADER),
                    }
                }
            }
        }
    }

    fn scan(&mut self, code: &str) {
        let scanner = Scanner::new(code);
        self.is_unreliable |= !scanner.has_balanced_braces;
        let mut start = 0;
        for function in scanner.functions() {
            if let Some(&kernel) = self.kernels.get(function.name) {
                let before = self.read(&scanner.tokens[start..function.body.start]);
                start = function.body.end;
                let own = self.read(&scanner.tokens[function.body]);
                self.shared = self.shared.and(before);
                self.own[kernel] = self.own[kernel].and(own);
            }
        }
        // A macro can be used anywhere, wherever it is defined.
        let directives = scanner.directives.iter().map(|it| &it.tokens[..]);
        for tokens in directives.chain([&scanner.tokens[start..]]) {
            let usage = self.read(tokens);
            self.shared = self.shared.and(usage);
        }
    }

    /// Counts the kernels that `tokens` name, and returns what they use.
    fn read(&mut self, tokens: &[&str]) -> Usage {
        for &kernel in tokens.iter().filter_map(|token| self.kernels.get(token)) {
            self.mentions[kernel] += 1;
        }
        let usages = tokens.iter().map(|token| Usage::of_word(token));
        usages.fold(Usage::default(), Usage::and)
    }
}

#[cfg(test)]
mod tests {
    use clamber_build::File;

    use super::*;

    /// Whether kernels `a` and `b` each need equal groups.
    fn needs_equal_groups(text: &str) -> Vec<bool> {
        let files = vec![File {
            name: String::new(),
            text: text.into(),
        }];
        let signatures = ["a", "b"].map(|name| Signature {
            name: name.into(),
            symbol: name.into(),
            parameters: vec![],
        });
        let usage = Usage::of_kernels(
            &Unit {
                files,
                ..Unit::default()
            },
            &signatures,
        );
        usage
            .iter()
            .map(|usage| usage.group_feature.is_some())
            .collect()
    }

    #[test]
    fn a_kernel_is_not_blamed_for_its_neighbour_or_for_comments() {
        let text = "kernel void a() { if (1) { f(); } get_group_id(0); }
                    kernel void b() { /* barrier */ printf(\"barrier }\"); }";
        assert_eq!(needs_equal_groups(text), [true, false]);
    }

    #[test]
    fn anything_that_could_be_shared_counts_for_all() {
        for text in [
            "void f() { barrier(0); } kernel void a() {} kernel void b() {}",
            "kernel void a() {\n#define G \\\n get_group_id(0)\n} kernel void b() { G; }",
            "kernel void a() { barrier(0); } kernel void b() { a(); }",
            "#if X\nkernel void a() {\n#else\nkernel void c() {\n#endif\n} void f() { barrier(0); }",
            "#define K(n) kernel void n() {}\nK(a) void f() { barrier(0); } kernel void b() { f(); }",
            "#include \"nowhere.h\"\nkernel void a() {} kernel void b() {}",
        ] {
            assert_eq!(needs_equal_groups(text), [true, true], "{text}");
        }
    }
}
