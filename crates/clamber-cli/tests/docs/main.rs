//! Runs the examples in the README and the manual, as one test for each page.
//!
//! A page's blocks run in order, in a folder that holds `examples/`, `samples/` and the contents of
//! `files/`. An HTML comment on the line before a block can say what the block is:
//!
//! | Comment | The block |
//! |---|---|
//! | `file: NAME` | Is saved, for a later command to use |
//! | `output` | Is what the last block of commands printed |
//! | `output: COMMAND` | Is what this command prints |
//! | `like output`, `like output: COMMAND` | The same, but figures and the order of lines may vary |
//! | `not run: REASON` | Is left alone |
//!
//! Without one, its language decides. Any other block fails the test.
//!
//! | Language | The block |
//! |---|---|
//! | `sh` | Has a command on each line, which must succeed unless its comment says `exits N` |
//! | `console` | Has such commands after `$`, each followed by lines like its output |
//! | `c` | Is OpenCL C, which must build |
//! | `python` | Must run |
//! | `rust` | Is a doctest, so `clamber-manual`'s `lib.rs` must include the page |
//!
//! Shown output may leave out lines, and `...` stands for the rest of a line.

mod blocks;
mod folder;
mod shown;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};

use blocks::{Block, Role};
use folder::Folder;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn main() -> ExitCode {
    let mut pages = vec!["README.md".to_owned(), "examples/README.md".to_owned()];
    for entry in fs::read_dir(Path::new(ROOT).join("docs")).unwrap() {
        pages.push(format!("docs/{}", entry.unwrap().file_name().display()));
    }
    pages.retain(|page| page.ends_with(".md"));
    pages.sort();
    let mut trials = vec![Trial::test("wrong_pages_fail", wrong_pages_fail)];
    for page in pages {
        let text = fs::read_to_string(Path::new(ROOT).join(&page)).unwrap();
        if !blocks::read(&text).is_empty() {
            trials.push(Trial::test(page.clone(), move || run_page(&page, &text)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn run_page(page: &str, text: &str) -> Result<(), Failed> {
    let mut folder = Folder::new()?;
    let mut faults = Vec::new();
    for block in blocks::read(text) {
        if let Err(fault) = run_block(page, &block, &mut folder) {
            let fault = fault.message().unwrap_or_default();
            faults.push(format!("{page}:{}: {fault}", block.line));
        }
    }
    faults.extend(
        folder
            .unused()
            .map(|name| format!("{page}: no command uses {name}")),
    );
    if faults.is_empty() {
        Ok(())
    } else {
        Err(faults.join("\n\n").into())
    }
}

fn run_block(page: &str, block: &Block, folder: &mut Folder) -> Result<(), Failed> {
    let text = &block.text;
    match (block.role()?, &*block.language) {
        (Role::NotRun, _) => Ok(()),
        (Role::File(name), _) => folder.offer(name, text),
        (Role::Output { command, is_exact }, language) => {
            if let Some(command) = command {
                folder.run(command)?;
            }
            match language {
                "json" => shown::compare_json(text, &folder.stdout),
                _ => shown::compare(text, &folder.printed(), is_exact),
            }
        }
        (Role::Plain, "sh") => folder.run(text),
        (Role::Plain, "console") => {
            for step in format!("\n{text}")
                .split("\n$ ")
                .filter(|it| !it.is_empty())
            {
                let (command, output) = step.split_once('\n').unwrap_or((step, ""));
                folder.run(command)?;
                shown::compare(output, &folder.printed(), false)?;
            }
            Ok(())
        }
        (Role::Plain, "c") => {
            folder.offer("block.cl", text)?;
            folder.run("clamber build block.cl")
        }
        (Role::Plain, "python") => {
            folder.offer("block.py", text)?;
            folder.run("python block.py")
        }
        (Role::Plain, language)
            if language == "rust" || language.starts_with("rust,compile_fail") =>
        {
            let library =
                fs::read_to_string(Path::new(ROOT).join("crates/clamber-manual/src/lib.rs"))?;
            let is_included = library.contains(&format!("include_str!(\"../../../{page}\")"));
            is_included
                .then_some(())
                .ok_or("the page is no doctest of `clamber-manual`".into())
        }
        (Role::Plain, language) => {
            Err(format!("a `{language}` block needs a comment; see {}", file!()).into())
        }
    }
}

fn wrong_pages_fail() -> Result<(), Failed> {
    let after_echo =
        |mark, shown| format!("```sh\necho a 1\necho b\n```\n\n<!-- {mark} -->\n```\n{shown}\n```");
    run_page("page", &after_echo("output", "a ...\nb"))?;
    run_page("page", &after_echo("like output", "b\na 2.5"))?;
    let wrong = [
        ("```sh\nfalse\ntrue\n```", "should exit 0"),
        ("```sh\ntrue  # exits 66\n```", "should exit 66"),
        ("```console\n$ echo a\nb\n```", "lacks `b`"),
        ("```c\nkernel void k() { oops; }\n```", "oops"),
        ("```python\nassert False\n```", "AssertionError"),
        ("```rust\n```", "no doctest"),
        ("```rust,no_run\n```", "needs a comment"),
        ("    indented\n", "needs a comment"),
        ("<!-- not run -->\n```sh\n```", "means nothing"),
        ("<!-- file: idle.cl -->\n```c\n```", "no command uses"),
        ("<!-- output: echo [1] -->\n```json\n[2]\n```", "differs"),
        (&after_echo("output", "a 2"), "lacks `a 2`"),
        (&after_echo("output", "b\na 1"), "lacks `a 1`"),
        (&after_echo("like output", "c 1"), "lacks `c 1`"),
    ];
    for (text, complaint) in wrong {
        let fault = run_page("page", text).expect_err(text);
        assert!(fault.message().unwrap().contains(complaint), "{fault:?}");
    }
    Ok(())
}
