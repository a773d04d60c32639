//! Queries the driver's own preprocessor with probe kernels, many queries to a build, and caches
//! the answers.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use clamber_clc::{is_name, tokens};
use serde::{Deserialize, Serialize};

use super::mentions::is_operator;
use crate::{Device, Error, PROBE_BYTES, Probe, store};

const NAMESPACE: &str = "dialects-v3";

/// Stands for a macro's variable arguments, whose own name is not allowed outside it.
const REST: &str = "_ck_rest";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Question {
    /// What a name expands to in the end, if it is a macro. An operator answers with its name.
    Macro(String),
    /// The value of an operator such as `__has_builtin` for a name, if there is such an operator.
    Test(String, String),
    /// Answered if this condition holds.
    Holds(String),
    /// `sizeof(1.0)`.
    LiteralBytes,
    /// 1 if the operators about attributes expand a macro in their operand. NVIDIA's do not.
    ExpandsAttributes,
    /// The body of a macro that the options may define, by its name and parameters. The other
    /// names in the options are left unexpanded. These sort last, since asking undefines them.
    Body(String),
}

pub(super) type Answers = BTreeMap<Question, Option<String>>;

/// A device's compiler.
#[derive(Clone, Copy)]
pub(crate) struct Driver<'a> {
    pub device: &'a Device,
    pub probe: Probe<'a>,
}

impl Driver<'_> {
    /// Adds to `known` the answers that it lacks, from the cache or else from one build. `text` has
    /// the `options` and whatever the driver may add to them.
    pub(super) fn learn(
        self,
        known: &mut Answers,
        questions: &BTreeSet<Question>,
        options: &str,
        text: &str,
    ) -> Result<(), Error> {
        let missing = |known: &Answers| -> BTreeSet<_> {
            let missing = questions.iter().filter(|it| !known.contains_key(it));
            missing.cloned().collect()
        };
        if missing(known).is_empty() {
            return Ok(());
        }
        let Device {
            identity,
            extensions,
            ..
        } = self.device;
        let settings = (self.device.environment.settings)().map(|all| all.join("\n"));
        let inputs = (settings.as_deref()).map(|it| [identity, extensions, it, options]);
        let stored = inputs.and_then(|it| store::get::<Vec<_>>(NAMESPACE, &it));
        known.extend(stored.into_iter().flatten());
        let missing = missing(known);
        if !missing.is_empty() {
            known.extend(self.ask(&missing, options, text)?);
            if let Some(inputs) = inputs {
                store::put(NAMESPACE, &inputs, &Vec::from_iter(known.iter()));
            }
        }
        Ok(())
    }

    /// Answers from one build, which are not kept.
    pub(super) fn ask(
        self,
        questions: &BTreeSet<Question>,
        options: &str,
        text: &str,
    ) -> Result<Answers, Error> {
        self.ask_after("", questions, options, text)
    }

    /// The same, with `preamble` at the top of the source.
    pub(super) fn ask_after(
        self,
        preamble: &str,
        questions: &BTreeSet<Question>,
        options: &str,
        text: &str,
    ) -> Result<Answers, Error> {
        let refusal = |cause: &str| {
            Error::Unsupported(format!("the driver would not list its macros: {cause}"))
        };
        let source = format!("{preamble}\n{}", source(questions, text));
        let bytes = (self.probe)(&source, options).map_err(|cause| refusal(&cause))?;
        let (literal_bytes, listed) = bytes.split_first().unwrap_or((&0, &[]));
        let listed = String::from_utf8_lossy(listed);
        let listed = listed.trim_end_matches('\0').strip_suffix("\n.");
        let listed = listed.ok_or_else(|| refusal("the list is too long"))?;
        let pairs = listed.lines().filter_map(|line| line.split_once(' '));
        let mut values: BTreeMap<_, _> = pairs.collect();
        let answer = |(number, question): (usize, &Question)| {
            let value = match question {
                Question::LiteralBytes => Some(literal_bytes.to_string()),
                _ => values.remove(&*number.to_string()).map(|value| {
                    let inside = value.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
                    inside.unwrap_or(value).trim().replace(REST, "__VA_ARGS__")
                }),
            };
            (question.clone(), value)
        };
        Ok(questions.iter().enumerate().map(answer).collect())
    }
}

/// A kernel that writes a line for each question that has an answer, which starts with its number.
fn source(questions: &BTreeSet<Question>, options: &str) -> String {
    let mut source = "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n\
                      #define _ck_quoted(x) #x\n#define _ck_value(x) _ck_quoted(x)\n\
                      __constant char _ck_text[] = \"\"\n"
        .to_owned();
    // Quotes hide no names, since the driver may have dropped them.
    let words = options.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut hidden: BTreeSet<_> = words.filter(|it| is_name(it) && *it != "defined").collect();
    hidden.retain(|name| !name.starts_with("__VA_"));
    let mut is_hiding = false;
    for (number, question) in questions.iter().enumerate() {
        let answer = |condition: &str, value: &str| {
            // The brackets keep a value with commas in one argument.
            format!("#{condition}\n\"\\n{number} \" {value}\n#endif\n")
        };
        let expanded = |name: &str, usage: &str| {
            answer(&format!("ifdef {name}"), &format!("_ck_value(({usage}))"))
        };
        source += &match question {
            Question::Macro(name) if is_operator(name) => {
                answer(&format!("ifdef {name}"), &format!("\"{name}\""))
            }
            Question::Macro(name) => expanded(name, name),
            Question::Test(operator, name) => expanded(operator, &format!("{operator}({name})")),
            Question::Holds(condition) => answer(&format!("if {condition}"), ""),
            Question::LiteralBytes => continue,
            Question::ExpandsAttributes => {
                let test = expanded("__has_attribute", "__has_attribute(_ck_attribute)");
                format!("#define _ck_attribute aligned\n{test}")
            }
            Question::Body(head) => {
                let name = tokens(head).next().unwrap_or_default();
                let usage = match head.strip_suffix("...)") {
                    Some(start) if start.trim_end().ends_with(['(', ',']) => {
                        format!("{start}{REST})")
                    }
                    _ => head.replace("...", ""),
                };
                let hide = if is_hiding { "".into() } else { hide(&hidden) };
                is_hiding = true;
                format!(
                    "{hide}#pragma pop_macro(\"{name}\")\n{}{}",
                    expanded(name, &usage),
                    self::hide(&[name].into())
                )
            }
        };
    }
    if is_hiding {
        // The kernel below must not be touched by the options, and may need the driver's macros.
        for name in hidden.iter().filter(|name| name.starts_with("__")) {
            let _ = writeln!(source, "#pragma pop_macro(\"{name}\")");
        }
        source += "#pragma push_macro(\"_ck_value\")\n#undef _ck_value\n\
                   #pragma pop_macro(\"_ck_value\")\n#ifndef _ck_value\n\
                   #error its preprocessor lacks push_macro\n#endif\n";
    }
    format!(
        "{source}\"\\n.\";\n__kernel void probe(__global char *_ck_out) {{\n\
         _ck_out[0] = sizeof(1.0);\n\
         for (int _ck_at = 0; _ck_at < (int)sizeof _ck_text && _ck_at + 1 < {PROBE_BYTES}; _ck_at++)\n\
         _ck_out[_ck_at + 1] = _ck_text[_ck_at];\n}}\n"
    )
}

/// Undefines macros until they are popped.
fn hide(names: &BTreeSet<&str>) -> String {
    let hide = |name| format!("#pragma push_macro(\"{name}\")\n#undef {name}\n");
    names.iter().map(hide).collect()
}
