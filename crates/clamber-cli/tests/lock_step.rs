//! `CLAMBER_CRITICAL` after optimisation, for GPUs whose work-items run in lock-step.
//!
//! Neither PoCL nor a recent NVIDIA GPU hangs on a bad lock, so no run on those can show that this
//! one is good. What can be shown is its shape in the code that LLVM gives to such a GPU's back end.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

use clamber_instrument::Clang;
use clamber_runtime::internal::HEADERS;

const TARGETS: [&str; 3] = ["amdgcn-amd-amdhsa", "nvptx64-nvidia-nvcl", "spir64"];

/// A function's blocks by their labels, in LLVM's text.
struct Flow(BTreeMap<String, String>);

impl Flow {
    /// Of a kernel with this body.
    fn compile(body: &str, target: &str, level: &str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        fs::create_dir(directory.path().join("clamber")).unwrap();
        for header in HEADERS {
            fs::write(directory.path().join(header.name), header.text).unwrap();
        }
        let source = format!(
            "#include <clamber/lock.h>
             kernel void k(global uint *lock, volatile global uint *total) {{ {body} }}"
        );
        fs::write(directory.path().join("k.cl"), source).unwrap();
        let output = Command::new(Clang::find().unwrap().path())
            .current_dir(directory.path())
            .args("-cl-std=CL1.2 -nogpulib -S -emit-llvm -I . -o - k.cl".split(' '))
            .args([level, "-target", target])
            .output()
            .unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{log}");

        let text = String::from_utf8(output.stdout).unwrap();
        // From clang 21, a kernel may only call a second function that has its body.
        let mut functions = text.split("\ndefine ").skip(1);
        let function = functions.find(|it| it.contains("atomic_cmpxchg")).unwrap();
        let (function, _) = function.split_once("\n}").unwrap();
        let labelled = |block: &str| {
            let label = block.split(':').next().unwrap();
            (label.to_owned(), block.to_owned())
        };
        Self(function.split("\n\n").map(labelled).collect())
    }

    fn with(&self, text: &str) -> BTreeSet<&str> {
        let blocks = self.0.iter().filter(|(_, code)| code.contains(text));
        blocks.map(|(label, _)| label.as_str()).collect()
    }

    /// The blocks that can follow `start` on a path that stays out of `avoided`.
    fn after<'a>(&'a self, start: &'a str, avoided: &str) -> BTreeSet<&'a str> {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(block) = pending.pop().filter(|_| start != avoided) {
            let targets = self.0[block].split("label %").skip(1);
            let labels = targets.map(|it| it.split([',', '\n', ' ']).next().unwrap());
            pending.extend(labels.filter(|&it| it != avoided && reached.insert(it)));
        }
        reached
    }

    /// Whether winners and losers meet between the release and the next try. That takes a block
    /// inside the loop which lies on every way from a try to another, and from a release to the end.
    fn is_safe_in_lock_step(&self) -> bool {
        let [tries, releases, ends] =
            ["atomic_cmpxchg", "atomic_xchg", "ret void"].map(|text| self.with(text));
        assert!(!tries.is_empty() && !releases.is_empty() && !ends.is_empty());
        let is_meeting = |meeting: &String| {
            let guards = |from: &BTreeSet<&str>, to: &BTreeSet<&str>| {
                let mut from = from.iter();
                from.all(|block| self.after(block, meeting).is_disjoint(to))
            };
            !self.after(meeting, "").is_disjoint(&tries)
                && guards(&tries, &tries)
                && guards(&releases, &ends)
        };
        releases.is_disjoint(&ends) && self.0.keys().any(is_meeting)
    }
}

#[test]
fn the_release_stays_inside_the_loop() {
    for body in [
        "CLAMBER_CRITICAL(lock) *total += 1;",
        "if (get_global_id(0) % 3)
             CLAMBER_CRITICAL(lock + get_global_id(0) % 2) {
                 if (total[1] > 9) break;
                 for (uint i = 0; i < total[2]; i++) total[3 + i] += 1;
             }",
    ] {
        for target in TARGETS {
            for level in ["-O1", "-O3"] {
                let flow = Flow::compile(body, target, level);
                assert!(flow.is_safe_in_lock_step(), "{target} {level}: {body}");
            }
        }
    }
}

/// Which also shows that the test above can fail.
#[test]
fn a_plain_done_flag_is_optimised_into_a_spin_lock() {
    let body = "for (bool done = false; !done;)
                    if (atomic_cmpxchg(lock, 0, 1) == 0) {
                        *total += 1;
                        atomic_xchg(lock, 0);
                        done = true;
                    }";
    assert!(!Flow::compile(body, TARGETS[0], "-O3").is_safe_in_lock_step());
}
