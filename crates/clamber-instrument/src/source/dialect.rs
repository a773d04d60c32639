//! What the driver's compiler has defined when a source starts, and the arguments that make clang
//! take the same branch of every `#if`.

use std::collections::{BTreeMap, BTreeSet};

use clamber_clc::{is_name, tokens};
use serde::{Deserialize, Serialize};

use super::Options;
use super::clang::{HALF, INTEL_SUB_GROUPS};
use super::mentions::{Dependencies, tests_names};
use super::probe::{Answers, Driver, Question};
use crate::{Error, warnings};

/// Asked of every driver at once, since each probe costs a build.
const USUAL_NAMES: &str = "
    __OPENCL_VERSION__ __OPENCL_C_VERSION__ __OPENCL_CPP_VERSION__ __OPENCL__ __ENDIAN_LITTLE__
    __IMAGE_SUPPORT__ __FAST_RELAXED_MATH__ __EMBEDDED_PROFILE__ __cplusplus __GNUC__ __clang__
    __clang_major__ __clang_minor__ __x86_64__ __aarch64__ __SSE2__ __AVX__ __AVX2__ __AVX512F__
    __NV_CL_C_VERSION __NVPTX__ __CUDA_ARCH__ __CUDACC__ __AMDGCN__ __AMD__ __APPLE__ _WIN32
    _MSC_VER __linux__ __SPIR__ CL_VERSION_1_0 CL_VERSION_1_1 CL_VERSION_1_2 CL_VERSION_2_0
    CL_VERSION_2_1 CL_VERSION_2_2 CL_VERSION_3_0 cl_khr_fp64 cl_khr_fp16 cl_amd_fp64
    cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_subgroups cl_intel_subgroups
    __opencl_c_generic_address_space __opencl_c_fp64 __opencl_c_int64 __opencl_c_images
    __opencl_c_subgroups __opencl_c_work_group_collective_functions FP_FAST_FMA FP_FAST_FMAF
    __attribute__ __asm__ __inline__ __restrict__ __typeof__ __volatile__";

/// The constants that every device has, and that a source may supply if they are absent.
const STANDARD_NAMES: &str = "
    NULL NAN INFINITY MAXFLOAT HUGE_VAL HUGE_VALF M_E M_E_F M_PI M_PI_F M_PI_2 M_PI_2_F M_PI_4
    M_PI_4_F M_1_PI M_1_PI_F M_2_PI M_2_PI_F M_LN2 M_LN2_F M_LN10 M_LN10_F M_LOG2E M_LOG2E_F M_SQRT2
    M_SQRT2_F M_SQRT1_2 M_SQRT1_2_F CHAR_BIT CHAR_MAX CHAR_MIN SCHAR_MAX SCHAR_MIN UCHAR_MAX SHRT_MAX
    SHRT_MIN USHRT_MAX INT_MAX INT_MIN UINT_MAX LONG_MAX LONG_MIN ULONG_MAX FLT_MAX FLT_MIN
    FLT_EPSILON DBL_MAX DBL_MIN DBL_EPSILON CLK_LOCAL_MEM_FENCE CLK_GLOBAL_MEM_FENCE";

const VENDOR_CODE: [&str; 5] = [
    "__asm",
    "__int128",
    "__builtin_ia32_",
    "__builtin_amdgcn_",
    "__nvvm_",
];

const SCALARS: &str = "char uchar short ushort int uint long ulong half float double";

/// Starts the name that a test such as `__has_builtin(f)` turns into. The name is left standing,
/// in the text or in an error, if the driver has not been asked.
const UNASKED: &str = "_ck_test";
const SEPARATOR: &str = "_ck_of_";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Dialect {
    /// The driver's own. `None` for one that clang might have and the driver has not.
    macros: BTreeMap<String, Option<String>>,
    /// The expansions of the macros that are left in the text for the driver to expand.
    symbolic: BTreeMap<String, String>,
    /// A `-D` or `-U` for each macro of the options, and each answer to a test.
    definitions: Vec<String>,
    /// Macros that the driver adds to every build, and so to that of the rewritten source.
    pub imposed: Vec<String>,
    /// Whether `1.0` is a `float`.
    has_float_literals: bool,
    /// Whether `__has_attribute` and its like expand their operand. No other operator does.
    #[serde(skip)]
    expands_attributes: bool,
    pub address_bits: u32,
}

/// The questions that have been put to a driver about one unit.
pub(super) struct Inquiry<'a> {
    driver: Driver<'a>,
    options: &'a Options,
    /// Whether the driver is shown the options' macros too. Otherwise programs share its answers.
    is_exact: bool,
    /// Tests that only clang's run revealed.
    tests: BTreeSet<Question>,
    answers: Answers,
}

impl<'a> Inquiry<'a> {
    pub fn new(driver: Driver<'a>, options: &'a Options) -> Self {
        Self {
            driver,
            options,
            is_exact: !options.are_plain(),
            tests: BTreeSet::new(),
            answers: Answers::new(),
        }
    }

    /// Notes the tests that clang's output or diagnostics show to lack an answer.
    pub fn note_unasked(&mut self, text: &str) {
        for (at, _) in text.match_indices(UNASKED) {
            let word = tokens(&text[at + UNASKED.len()..]).next();
            let parts = word.and_then(|word| word.split_once(SEPARATOR));
            let parts = parts.filter(|(operator, name)| tests_names(operator) && is_name(name));
            (self.tests).extend(parts.map(|it| Question::Test(it.0.into(), it.1.into())));
        }
    }

    /// The dialect, as far as a source with these dependencies can tell.
    pub fn dialect(&mut self, wanted: &Dependencies) -> Result<Dialect, Error> {
        let (options, device) = (self.options, self.driver.device);
        let usual = [USUAL_NAMES, STANDARD_NAMES, &device.extensions];
        let usual = usual.into_iter().flat_map(str::split_whitespace);
        let usual = usual.filter(|name| is_name(name) && tokens(name).count() == 1);
        let mut questions: BTreeSet<_> = usual.map(|it| Question::Macro(it.into())).collect();
        questions.extend(wanted.questions.iter().chain(&self.tests).cloned());
        questions.extend([Question::LiteralBytes, Question::ExpandsAttributes]);
        let heads = options.heads();
        let names: BTreeSet<_> = heads.iter().flat_map(|it| tokens(it).next()).collect();
        if !self.is_exact {
            let own = names.iter().map(|&name| Question::Macro(name.into()));
            let all = own.clone().chain(questions.iter().cloned()).collect();
            let shared = options.compiler.join(" ");
            self.driver.learn(&mut self.answers, &all, &shared, "")?;
            // Only the driver knows which wins, the option or its own macro.
            if own.into_iter().any(|it| self.answers[&it].is_some()) {
                (self.is_exact, self.answers) = (true, Answers::new());
            }
        }
        questions.retain(|it| !matches!(it, Question::Macro(name) if names.contains(&**name)));
        if self.is_exact {
            questions.extend(heads.iter().cloned().map(Question::Body));
            let (written, text) = (&options.written, options.text());
            (self.driver).learn(&mut self.answers, &questions, written, &text)?;
        }

        let mut dialect = Dialect {
            address_bits: device.address_bits,
            expands_attributes: self.answers[&Question::ExpandsAttributes].as_deref() == Some("1"),
            ..Dialect::default()
        };
        if !self.is_exact {
            dialect.definitions.clone_from(&options.macros);
        }
        for question in &questions {
            dialect.adopt(question, self.answers[question].as_deref(), wanted, options)?;
        }
        Ok(dialect)
    }
}

impl Dialect {
    /// A typical device, for when there is none.
    pub(super) fn typical(options: &Options) -> Self {
        let asked = |version: &str| options.compiler.contains(&format!("-cl-std={version}"));
        let version = [("CL2.0", "200"), ("CL3.0", "300")]
            .into_iter()
            .find(|pair| asked(pair.0));
        let version = version.map_or("120", |pair| pair.1);
        let macros = [
            ("__OPENCL_VERSION__", version),
            ("__OPENCL_C_VERSION__", version),
            ("__ENDIAN_LITTLE__", "1"),
            ("__IMAGE_SUPPORT__", "1"),
            ("cl_khr_fp64", "1"),
            ("cl_khr_int64_base_atomics", "1"),
            ("cl_khr_int64_extended_atomics", "1"),
        ];
        let standard = STANDARD_NAMES.split_whitespace().map(|name| (name, name));
        let macros = macros.into_iter().chain(standard);
        Self {
            macros: (macros.map(|(name, value)| (name.into(), Some(value.into())))).collect(),
            definitions: options.macros.clone(),
            symbolic: BTreeMap::new(),
            imposed: Vec::new(),
            has_float_literals: (options.compiler.iter())
                .any(|it| it == "-cl-single-precision-constant"),
            expands_attributes: true,
            address_bits: 64,
        }
    }

    fn adopt(
        &mut self,
        question: &Question,
        answer: Option<&str>,
        wanted: &Dependencies,
        options: &Options,
    ) -> Result<(), Error> {
        let own = |name: &str, value| portable(name, value, wanted.evaluated.contains(name));
        match (question, answer) {
            (Question::Macro(name), Some(_)) if tests_names(name) => {
                let pasted = format!("{UNASKED}{name}{SEPARATOR}##x()");
                let body = match self.expands_attributes && name.ends_with("attribute") {
                    true => format!("{UNASKED}{name}(x)"),
                    false => pasted.clone(),
                };
                self.definitions.extend([
                    format!("-U{name}"),
                    format!("-D{name}(x)={body}"),
                    format!("-D{UNASKED}{name}(x)={pasted}"),
                ]);
            }
            (Question::Macro(name), Some(_)) if name.starts_with("__has_") => {}
            (Question::Macro(name), Some(value)) => {
                if own(name, value) != value {
                    self.symbolic.insert(name.clone(), value.into());
                }
                self.macros.insert(name.clone(), Some(own(name, value)));
            }
            (Question::Macro(name), None) if may_be_clangs(name) => {
                self.macros.insert(name.clone(), None);
            }
            (Question::Test(operator, name), Some(value)) => {
                let definition = format!("-D{UNASKED}{operator}{SEPARATOR}{name}()={value}");
                self.definitions.push(definition);
            }
            (Question::LiteralBytes, bytes) => self.has_float_literals = bytes == Some("4"),
            (Question::Body(head), body) => {
                let name = tokens(head).next().unwrap_or_default();
                let written = options.body(head).unwrap_or_default();
                let text = options.text().replace(['\\', '\'', '"'], "") + " 1";
                let is_written = |word: &str| text.contains(word);
                let letters = |it: &str| it.replace(|c: char| !c.is_alphanumeric(), "");
                let body = match body {
                    None => {
                        self.macros.insert(name.into(), None);
                        return Ok(());
                    }
                    // The driver's answer shows `#` and `##` already applied.
                    Some(body) if written.contains('#') && !body.contains('#') => {
                        if letters(body) != letters(&written) {
                            return Err(Error::Unsupported(format!(
                                "the driver makes `{body}` of the option for `{head}`"
                            )));
                        }
                        self.definitions.push(format!("-D{head}={written}"));
                        body
                    }
                    Some(body) if body.split(is_separator).all(is_written) => {
                        self.definitions.push(format!("-D{head}={body}"));
                        body
                    }
                    // The driver's own header has defined it again.
                    Some(body) => {
                        self.macros.insert(name.into(), Some(own(name, body)));
                        return Ok(());
                    }
                };
                if body != name && options.added.contains(name) {
                    self.imposed.push(name.into());
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Arguments that give the real values to those of `names` that otherwise stay as they are.
    pub(super) fn expansions(&self, names: &BTreeSet<String>) -> Vec<String> {
        let wanted = self.symbolic.iter().filter(|it| names.contains(it.0));
        wanted
            .map(|(name, value)| format!("-D{name}={value}"))
            .collect()
    }

    pub fn defines(&self, name: &str) -> bool {
        self.value(name).is_some()
    }

    /// Whether the driver has denied having a macro that clang might have.
    pub(super) fn lacks(&self, name: &str) -> bool {
        self.macros.get(name) == Some(&None)
    }

    fn value(&self, name: &str) -> Option<&str> {
        self.macros.get(name)?.as_deref()
    }

    /// Only a device's own target knows its builtins, and the constraints of its assembly.
    fn target(&self, code: &str) -> &'static str {
        let targets = [
            ("__NV_CL_C_VERSION", "nvptx64-nvidia-nvcl"),
            ("__AMDGCN__", "amdgcn-amd-amdhsa"),
            ("__x86_64__", "x86_64-unknown-linux-gnu"),
        ];
        match targets.into_iter().find(|target| self.defines(target.0)) {
            _ if self.address_bits == 32 => "spir",
            Some((_, target)) if VENDOR_CODE.iter().any(|it| code.contains(it)) => target,
            _ => "spir64",
        }
    }

    fn language(&self, code: &str) -> Vec<String> {
        let version = match self.value("__OPENCL_C_VERSION__") {
            Some("200") => "2.0",
            Some("300" | "310") => "3.0",
            _ => "1.2",
        };
        let target = self.target(code);
        vec![format!("-cl-std=CL{version}"), format!("--target={target}")]
    }

    /// Clang's own header stays out, since its macros would leak into text for another compiler.
    pub(super) fn preprocessor_arguments(&self) -> Vec<String> {
        let mut arguments = self.language("");
        let fixed = "-E -Wno-everything -Wundef -undef -nostdinc -cl-no-stdinc \
                     -ferror-limit=0 -Xclang -cl-ext=-all";
        arguments.extend(fixed.split(' ').map(str::to_owned));
        for (name, value) in &self.macros {
            arguments.push(format!("-U{name}"));
            arguments.extend(value.iter().map(|value| format!("-D{name}={value}")));
        }
        // The syntax tree has no exact place for what stands inside a macro's brackets.
        let vectors = SCALARS.split(' ').flat_map(|scalar| {
            ["", "2", "3", "4", "8", "16"].map(|lanes| format!("{scalar}{lanes}"))
        });
        let sizes = ["size_t", "ptrdiff_t", "intptr_t", "uintptr_t"].map(str::to_owned);
        let spelt_out = vectors
            .chain(sizes)
            .map(|to| format!("as_{to}(x)=__builtin_astype((x), {to})"));
        let spelt_out = spelt_out.chain(["ATOMIC_VAR_INIT(x)=(x)".into(), "asm=__asm__".into()]);
        let is_absent = |it: &String| self.lacks(tokens(it).next().unwrap_or_default());
        arguments.extend((spelt_out.filter(|it| !is_absent(it))).map(|it| format!("-D{it}")));
        arguments.extend(self.definitions.iter().cloned());
        arguments
    }

    /// Further arguments under which clang may accept what it refused with `error`.
    pub fn remedy(&self, error: &str) -> Option<Vec<String>> {
        let has = |parts: &[&str]| parts.iter().any(|part| error.contains(part));
        if has(&["is ambiguous", "greater rank"]) {
            // The source was written for compilers that let `0.5` pass for a `float`.
            return Some(vec!["-cl-single-precision-constant".into()]);
        }
        if self.defines("cl_khr_fp16")
            && has(&["half'", "half precision", "cl_khr_fp16"])
            && has(&["not allowed", "requires"])
        {
            return Some(vec![HALF.into()]);
        }
        let operations = ["shuffle", "block_", "broadcast", "reduce_", "scan_"];
        if (operations.iter()).any(|it| error.contains(&format!("'intel_sub_group_{it}"))) {
            return Some(vec![INTEL_SUB_GROUPS.into()]);
        }
        let features = self.macros.keys().filter(|name| self.defines(name));
        let is_basic = |name: &str| name.contains("_fp") || name.ends_with("_atomics");
        let is_feature = |name: &&String| {
            (name.starts_with("cl_") || name.starts_with("__opencl_c_")) && !is_basic(name)
        };
        let features = Vec::from_iter(features.filter(is_feature));
        if features.is_empty() || !has(&["undeclared identifier", "declaration of function"]) {
            return None;
        }
        // Only clang's full header has the vendors' builtins, and it takes seconds to dump.
        let header = ["-cl-no-stdinc", "-include", "opencl-c.h"].map(str::to_owned);
        let features = features.into_iter().map(|name| format!("-D{name}"));
        Some(features.chain(header).collect())
    }

    /// The driver has accepted the source, so every extension is on, unless it changes types.
    pub fn parser_arguments(&self, code: &str) -> Vec<String> {
        let mut arguments = self.language(code);
        let fixed = "-fsyntax-only -Xclang -ast-dump=json -fbracket-depth=4096 -ferror-limit=1 \
                     -Wno-everything -nogpulib";
        arguments.extend(fixed.split(' ').map(str::to_owned));
        let mut extensions = "-cl-ext=+all".to_owned();
        if !self.defines("__opencl_c_generic_address_space") {
            extensions += ",-__opencl_c_generic_address_space,-__opencl_c_pipes,\
                           -__opencl_c_device_enqueue";
        }
        if self.has_float_literals {
            arguments.push("-cl-single-precision-constant".into());
            let doubles = ["cl_khr_fp64", "cl_amd_fp64", "__opencl_c_fp64"];
            // With `float` as the only floating type, even `sqrt(2)` has one meaning.
            if !doubles.iter().any(|it| self.defines(it)) && !has_word(code, "double") {
                extensions += ",-cl_khr_fp64,-__opencl_c_fp64";
                if !self.defines("cl_khr_fp16") && !has_word(code, "cl_khr_fp16") {
                    extensions += ",-cl_khr_fp16";
                }
            }
        }
        arguments.extend(["-Xclang".into(), extensions]);
        for (name, _) in warnings::WANTED {
            arguments.extend([format!("-W{name}"), format!("-Wno-error={name}")]);
        }
        arguments.push("-Wno-incompatible-pointer-types-discards-qualifiers".into());
        arguments
    }
}

fn has_word(code: &str, word: &str) -> bool {
    code.contains(word) && tokens(code).any(|it| it == word)
}

fn is_separator(c: char) -> bool {
    !c.is_alphanumeric() && c != '_'
}

/// Whether clang, or Clamber on its behalf, might define a name unasked.
fn may_be_clangs(name: &str) -> bool {
    let starts = ["_", "CL_", "cl_", "cles_", "as_", "asm", "ATOMIC_VAR_INIT"];
    starts.iter().any(|start| name.starts_with(start))
}

/// An integer means the same to every compiler. Any other macro stays in the text under its name,
/// for the driver to expand. So do the `CLK_` constants where they can, since the analysis knows
/// clang's values for them.
fn portable(name: &str, value: &str, is_evaluated: bool) -> String {
    let is_number = !value.contains(['.', '"']) && !tokens(value).any(is_name);
    if is_number && (is_evaluated || !(value.is_empty() || name.starts_with("CLK_"))) {
        value
    } else {
        name
    }
    .to_owned()
}
