//! The driver's own macros, so that clang takes the same branch of every `#if` as the driver.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use clamber_build::{directive, is_name, tokens, without_comments};
use serde::{Deserialize, Serialize};

use super::Options;
use crate::store::cached;
use crate::{Device, Error, Probe, warnings};

const SHELF: &str = "dialects-v1";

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
    __opencl_c_subgroups FP_FAST_FMA FP_FAST_FMAF NULL NAN INFINITY MAXFLOAT HUGE_VAL HUGE_VALF
    M_PI M_PI_F M_E M_E_F CHAR_BIT CHAR_MAX CHAR_MIN SCHAR_MAX SCHAR_MIN UCHAR_MAX SHRT_MAX SHRT_MIN
    USHRT_MAX INT_MAX INT_MIN UINT_MAX LONG_MAX LONG_MIN ULONG_MAX FLT_MAX FLT_MIN FLT_EPSILON
    DBL_MAX DBL_MIN DBL_EPSILON CLK_LOCAL_MEM_FENCE CLK_GLOBAL_MEM_FENCE";

/// How the names of OpenCL's constants start. A source may test for one and supply it if absent.
const STANDARD_STARTS: [&str; 7] = ["M_", "FLT_", "DBL_", "HALF_", "FP_", "CLK_", "cl_"];
const VENDOR_STARTS: [&str; 4] = ["_", "CL_", "POCL_", "LLVM_"];

const VENDOR_CODE: [&str; 4] = ["__asm", "__builtin_ia32_", "__builtin_amdgcn_", "__nvvm_"];

const SCALARS: &str = "char uchar short ushort int uint long ulong half float double";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Dialect {
    macros: BTreeMap<String, String>,
    pub address_bits: u32,
}

/// The names that conditionals in `files` test and that a driver might define.
pub(super) fn vendor_names<'a>(files: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let (mut tested, mut defined) = (BTreeSet::new(), BTreeSet::new());
    for file in files {
        let code = without_comments(file)
            .replace("\\\r\n", "")
            .replace("\\\n", "");
        for line in code.lines().filter_map(directive) {
            let mut words = tokens(line).map(str::to_owned);
            match words.next().as_deref() {
                Some("if" | "ifdef" | "ifndef" | "elif") => tested.extend(words),
                Some("define") => defined.extend(words.next()),
                _ => {}
            }
        }
    }
    let starts = |name: &str, starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let is_wanted = |name: &String| {
        let is_vendors = starts(name, &VENDOR_STARTS) && !defined.contains(name);
        (is_vendors || starts(name, &STANDARD_STARTS))
            && !starts(
                name,
                &["__has_", "__is_", "__LINE__", "__COUNTER__", "_Pragma"],
            )
            && !USUAL_NAMES.split_whitespace().any(|usual| usual == name)
    };
    tested.into_iter().filter(is_wanted).collect()
}

impl Dialect {
    /// Asks the driver, or the cache, about the usual names and `more`.
    pub fn of(
        device: &Device,
        probe: Probe,
        options: &Options,
        more: &[String],
    ) -> Result<Self, Error> {
        let usual = USUAL_NAMES.split_whitespace();
        let names = usual.chain(device.extensions.split_whitespace());
        let source = probe_source(names.chain(more.iter().map(String::as_str)));
        let options = options.of_dialect();
        let answer: String = cached(SHELF, &[&device.identity, &options, &source], || {
            let bytes = probe(&source, &options).map_err(|cause| {
                Error::Unsupported(format!("the driver would not list its macros: {cause}"))
            })?;
            Ok(String::from_utf8_lossy(&bytes)
                .trim_end_matches('\0')
                .to_owned())
        })?;
        let pairs = answer.lines().filter_map(|line| line.split_once(' '));
        Ok(Self {
            macros: pairs
                .map(|(name, value)| (name.into(), portable(name, value)))
                .collect(),
            address_bits: device.address_bits,
        })
    }

    /// A typical device, for when there is none.
    pub fn typical(options: &Options) -> Self {
        let asked = |version| options.of_dialect().contains(version);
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
        Self {
            macros: macros
                .map(|(name, value)| (name.into(), value.into()))
                .into(),
            address_bits: 64,
        }
    }

    pub fn defines(&self, name: &str) -> bool {
        self.macros.contains_key(name)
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
        let version = match self.macros.get("__OPENCL_C_VERSION__").map(String::as_str) {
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
        let fixed = "-E -w -undef -cl-no-stdinc -Xclang -cl-ext=-all -Dasm=__asm__";
        arguments.extend(fixed.split(' ').map(str::to_owned));
        for (name, value) in &self.macros {
            arguments.extend([format!("-U{name}"), format!("-D{name}={value}")]);
        }
        // The syntax tree has no exact place for what stands inside a macro's brackets.
        let vectors = SCALARS.split(' ').flat_map(|scalar| {
            ["", "2", "3", "4", "8", "16"].map(|lanes| format!("{scalar}{lanes}"))
        });
        arguments.extend(vectors.map(|to| format!("-Das_{to}(x)=__builtin_astype((x), {to})")));
        arguments.push("-DATOMIC_VAR_INIT(x)=(x)".into());
        arguments
    }

    /// The driver has accepted the source, so every extension is on, unless it changes types.
    pub fn parser_arguments(&self, options: &Options, code: &str) -> Vec<String> {
        let mut arguments = self.language(code);
        let fixed = "-fsyntax-only -Xclang -ast-dump=json -fbracket-depth=4096 -ferror-limit=1 \
                     -Wno-everything -nogpulib -Xclang -cl-ext=+all";
        arguments.extend(fixed.split(' ').map(str::to_owned));
        if !self.defines("__opencl_c_generic_address_space") {
            let without = "-cl-ext=-__opencl_c_generic_address_space,-__opencl_c_pipes,\
                           -__opencl_c_device_enqueue";
            arguments.extend(["-Xclang".into(), without.into()]);
        }
        for (name, _) in warnings::WANTED {
            arguments.extend([format!("-W{name}"), format!("-Wno-error={name}")]);
        }
        arguments.push("-Wno-incompatible-pointer-types-discards-qualifiers".into());
        let changes_types = |option: &&String| *option == "-cl-single-precision-constant";
        arguments.extend(options.compiler.iter().filter(changes_types).cloned());
        arguments
    }
}

fn probe_source<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut source = "#define QUOTED(x) #x\n#define VALUE(x) QUOTED(x)\n\
                      __constant char text[] = \"\"\n"
        .to_owned();
    for name in names.filter(|name| tokens(name).count() == 1) {
        let _ = writeln!(
            source,
            "#ifdef {name}\n\"{name} \" VALUE({name}) \"\\n\"\n#endif"
        );
    }
    source
        + ";\n__kernel void probe(__global char *out) {\n\
           for (uint i = 0; i < sizeof text; i++) out[i] = text[i];\n}\n"
}

/// A number means the same to every compiler. Any other macro stays in the text under its name.
fn portable(name: &str, value: &str) -> String {
    let is_number = !value.contains(['.', '"']) && !tokens(value).any(is_name);
    if is_number && !name.starts_with("CLK_") {
        value
    } else {
        name
    }
    .to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_that_a_driver_might_define_are_asked_for() {
        let file = "#ifndef _GUARD\n#define _GUARD\n#if defined(__tahiti__) \\\n|| MINE\n\
                    #ifndef M_LN2\n#define M_LN2 0.69\n#elif cl_khr_fp64 // __unused\n";
        assert_eq!(vendor_names([file]), ["M_LN2", "__tahiti__"]);
    }
}
