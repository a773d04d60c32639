//! Every way in which Clamber treats one driver differently from another, with its cause.

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use opencl_sys::{CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV};

use crate::{DeviceId, DeviceInfo, DeviceKind, Grid};

/// What NVIDIA's build logs call the source. A line number beside such a name counts from the
/// top of the text that was submitted, whatever its `#line` directives say.
pub const UNNAMED_SOURCES: [&str; 2] = ["<kernel>", ""];

/// Replaces the option `-w`, after which NVIDIA's compiler gives no warnings for any later
/// program of the process.
pub const NO_WARNINGS: &str = "#pragma clang diagnostic ignored \"-Weverything\"";

/// The drivers that Clamber knows something about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    /// NVIDIA's driver.
    Nvidia,
    /// The Portable Computing Language.
    Pocl,
    /// Intel's runtime for CPUs.
    IntelCpu,
    /// Any other.
    Other,
}

impl Vendor {
    /// Recognises a driver by the name of its platform.
    pub fn of(platform: &str) -> Self {
        match platform {
            "Portable Computing Language" => Self::Pocl,
            "Intel(R) OpenCL" => Self::IntelCpu,
            _ if platform.starts_with("NVIDIA") => Self::Nvidia,
            _ => Self::Other,
        }
    }

    /// For `v[i].x = 1`, NVIDIA's compiler loads all of `v[i]` and stores it again.
    pub fn widens_component_stores(self) -> bool {
        self == Self::Nvidia
    }

    /// A new process takes as long to open a context on NVIDIA as five to ten small builds.
    pub fn starts_slowly(self) -> bool {
        self == Self::Nvidia
    }

    /// PoCL keeps one status and one set of options for all devices of a program, and a build for
    /// some of them discards what was built for the others.
    pub fn keeps_one_build(self) -> bool {
        self == Self::Pocl
    }

    /// NVIDIA refuses to build a program that has kernels, but lets it be compiled.
    pub fn compiles_over_kernels(self) -> bool {
        self == Self::Nvidia
    }

    /// NVIDIA reports 256 as every kernel's largest group, yet runs as many as the device allows.
    pub fn understates_kernel_limit(self) -> bool {
        self == Self::Nvidia
    }

    /// PoCL makes the same machine code of a source whether it is built, or compiled and linked.
    pub fn links_as_it_builds(self) -> bool {
        self == Self::Pocl
    }

    /// Whether a binary is not worth keeping. PoCL's own cache has all that a binary would, and its
    /// [binaries are costly](Quirks::binaries_are_costly).
    pub fn caches_builds_more_cheaply(self) -> bool {
        self == Self::Pocl && !pocls_cache_is_off()
    }

    /// Whether a build takes much more work in a worker. That must ask for the binary, for which
    /// PoCL generates machine code once more, and each shape of work-group needs its own workers.
    pub fn costs_more_in_workers(self) -> bool {
        self == Self::Pocl
    }

    /// Options to append for a checked kernel. Optimising one, Intel's CPU runtime can take
    /// minutes, crash, or change its results.
    pub fn checking_options(self) -> &'static str {
        match self {
            Self::IntelCpu => " -cl-opt-disable",
            _ => "",
        }
    }

    /// After a barrier under a condition, PoCL can send a whole work-group along the branch that only
    /// its first work-item should take.
    pub fn miscompiles_conditional_barriers(self) -> bool {
        self == Self::Pocl
    }

    /// Other drivers refuse NVIDIA's own options, which a captured launch may have.
    pub fn takes_option(self, option: &str) -> bool {
        self == Self::Nvidia || !(option.starts_with("-cl-nv-") || option.starts_with("-nv-"))
    }

    /// What a null pointer for a build's options amounts to. PoCL then gives argument info, which
    /// it does not for empty options.
    pub fn implied_options(self) -> &'static str {
        match self {
            Self::Pocl => "-cl-kernel-arg-info",
            _ => "",
        }
    }
}

/// The peculiarities of one device's driver.
#[derive(Clone, Copy, Debug)]
pub struct Quirks {
    /// NVIDIA's compute capability, as 90 for 9.0. Such devices accept inline PTX.
    pub nvidia_arch: Option<u32>,
    /// NVIDIA reports 256 as every kernel's largest group yet runs 1,024, and counts memory of
    /// its own in a kernel's local memory. So only an attempt to launch shows what fits.
    pub misreports_kernel_limits: bool,
    /// PoCL compiles every kernel once more when asked for a program's binary. Measured on 3.1,
    /// that takes 350 ms a kernel, and cuts each later build of the program from 40 ms to 3.
    pub binaries_are_costly: bool,
    /// PoCL generates machine code anew for each work-group shape, at the first launch with it.
    pub compiles_each_group_shape: bool,
    /// NVIDIA copies directly only into page-locked memory, and stages other reads itself.
    pub prefers_pinned_reads: bool,
    /// PoCL keeps a reference count for each specialised variant of a kernel. It picks the variant
    /// by the launch's group, offset and width. Before release 6, the end of a launch decrements the
    /// count of the last used variant with that group. When launches of one kernel overlap, even in
    /// separate contexts, a count can underflow, and `pocl_release_dlhandle_cache` aborts. A request
    /// for a program's binary has the same effect on a running kernel that requires its group size:
    /// it adds an unspecialised variant with that group and a count of zero.
    pub miscounts_concurrent_launches: bool,
    /// Rusticl drops a store to a struct's field if only a copy of the whole struct reads it before
    /// the field is stored again: Mesa's `nir_opt_dead_write_vars` does not count a `memcpy` as a
    /// read. It keeps volatile stores, so the library's programs get volatile structs. Seen in
    /// Mesa 25.0.7. No release was tested that is free of it, so all are treated alike.
    pub loses_struct_stores: bool,
}

impl Quirks {
    /// Recognises the driver behind a device.
    pub fn of(device: DeviceId, info: &DeviceInfo) -> Self {
        let vendor = Vendor::of(&info.platform);
        let (nvidia, pocl) = (vendor == Vendor::Nvidia, vendor == Vendor::Pocl);
        let arch = || {
            let major: u32 = device.number(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV).ok()?;
            let minor: u32 = device.number(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV).ok()?;
            Some(major * 10 + minor)
        };
        let is_before = |release| major_version(info).is_some_and(|it| it < release);
        Self {
            nvidia_arch: nvidia.then(arch).flatten(),
            misreports_kernel_limits: vendor.understates_kernel_limit(),
            binaries_are_costly: pocl,
            compiles_each_group_shape: pocl,
            prefers_pinned_reads: nvidia,
            miscounts_concurrent_launches: pocl && info.kind == DeviceKind::Cpu && is_before(6),
            loses_struct_stores: info.platform == "rusticl",
        }
    }
}

impl Grid {
    /// Whether a driver that [miscounts launches](Quirks::miscounts_concurrent_launches) may
    /// specialise one kernel differently for these grids, and then release the wrong variant.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        let code = |grid: &Self| (grid.size, grid.offset == [0; 3]);
        self.group == other.group && code(self) != code(other)
    }
}

/// The first number of a driver's version.
fn major_version(info: &DeviceInfo) -> Option<u32> {
    info.driver_version.split('.').next()?.parse().ok()
}

/// With `-cl-kernel-arg-info`, NVIDIA's compiler describes a kernel that has no parameters with
/// empty lists, which its own assembler cannot parse (drivers 535 and 580). This recognises the log
/// of such a build. The program builds without the option, and [`hide_kernel`] lets a copy of it
/// describe its other kernels.
pub fn failed_on_empty_signature(log: &str) -> bool {
    log.lines()
        .any(|line| line.starts_with("ptxas") && line.contains("Parsing error near '}'"))
}

/// OpenCL C that, put before a source, leaves one kernel without parameters out of the program.
///
/// The first declaration makes the kernel static, so that it is compiled only if it is called. The
/// second is an overload that takes every call.
pub fn hide_kernel(symbol: &str) -> String {
    format!(
        "static void {symbol}(void);\n\
         static void {symbol}(void) __attribute__((overloadable, enable_if(1, \"\"))) {{}}\n"
    )
}

/// What Intel's CPU runtime writes into a log as it goes.
const INTELS_PROGRESS: [&str; 8] = [
    "Compilation started",
    "Compilation done",
    "Compilation failed",
    "Linking started",
    "Linking done",
    "Device build started",
    "Device build done",
    "Done.",
];

/// What Mesa ends the log of a failed build with. After a bad option, the first is all that it says.
const MESAS_VERDICTS: [&str; 2] = [
    "Couldn't create Clang invocation.",
    "Error executing LLVM compilation action.",
];

/// NVIDIA warns of every kernel that it overrides a `noinline` which its own compiler added.
/// PoCL 3.1 follows a link error with its optimiser's remarks on earlier kernels, in one line.
/// Intel's CPU runtime reports its progress, its options and what its optimiser did.
pub fn without_noise(log: &str) -> String {
    let is_noise = |line: &str| {
        let has = |start, part| line.starts_with(start) && line.contains(part);
        has("(): Warning: Function ", "overriding noinline attribute")
            || has("<unknown>:0:0: ", " instructions in function")
            || INTELS_PROGRESS.contains(&line.trim_end())
            || MESAS_VERDICTS.contains(&line.trim_end())
            || line.starts_with("Options used by backend compiler:")
            || line.starts_with("remark: ")
            || has("Kernel \"", " vectorized")
    };
    let lines = log.split_inclusive('\n');
    lines.filter(|line| !is_noise(line)).collect()
}

/// NVIDIA and PoCL run one build at a time in a process, however many threads ask.
pub fn locks_its_compiler(platform: &str) -> bool {
    matches!(Vendor::of(platform), Vendor::Nvidia | Vendor::Pocl)
}

/// Puts `name` in a log for what the driver calls the source. PoCL uses a temporary file, Mesa
/// `input.cl`, and Intel's CPU runtime the number of the program in its process.
pub fn with_source_named(log: &str, name: &str) -> String {
    let is_number = |text: &str| text.parse::<u64>().is_ok();
    let is_source = |file: &str, place: &str| {
        let is_place =
            || (place.trim_end().strip_suffix(':')).is_some_and(|it| it.split(':').all(is_number));
        [UNNAMED_SOURCES[0], "input.cl"].contains(&file)
            || file.contains("/tempfile_")
            || is_number(file) && is_place()
    };
    let rename = |word: &str| match word.split_once(':') {
        Some((file, place)) if is_source(file, place) => format!("{name}:{place}"),
        _ => word.to_owned(),
    };
    log.split_inclusive([' ', '\n']).map(rename).collect()
}

fn pocls_cache_is_off() -> bool {
    std::env::var("POCL_KERNEL_CACHE").is_ok_and(|value| !value.starts_with('1'))
}

/// PoCL unpacks a binary into a directory that the binary names. With its cache off, it removes
/// that when the program is released, and aborts if another from the same binary still needs it.
/// So each load then gets a name of its own.
pub fn with_unique_cache_name(binary: &[u8]) -> Cow<'_, [u8]> {
    const NAME: Range<usize> = 36..76;
    const UNCACHED: &str = "_UNCACHED_";
    let is_name = |name: &[u8]| name[2] == b'/' || name.starts_with(UNCACHED.as_bytes());
    let mut binary = Cow::from(binary);
    if binary.starts_with(b"poclbin")
        && binary.get(NAME).is_some_and(is_name)
        && pocls_cache_is_off()
    {
        let unique = RandomState::new().hash_one(std::process::id());
        let name = format!("{UNCACHED}{unique:030x}");
        binary.to_mut()[NAME].copy_from_slice(name.as_bytes());
    }
    binary
}

/// PoCL renames built-in functions with macros, so a kernel or parameter called `step` comes
/// back as `_cl_step`.
pub fn name_as_written(reported: &str) -> &str {
    reported.strip_prefix("_cl_").unwrap_or(reported)
}

/// The specification wants `uint*`. Compilers derived from clang also produce `unsigned int *`
/// and `unsignedint*`, and some leave qualifiers in. Returns the type without its last `*`, and
/// whether there was one.
pub(crate) fn standard_type_name(reported: &str) -> (String, bool) {
    const QUALIFIERS: [&str; 7] = [
        "const", "volatile", "restrict", "global", "local", "constant", "private",
    ];
    let spaced = reported.replace('*', " * ");
    let mut words: Vec<_> = spaced
        .split_whitespace()
        .filter(|word| !QUALIFIERS.contains(&word.strip_prefix("__").unwrap_or(word)))
        .collect();
    let is_pointer = words.pop_if(|word| *word == "*").is_some();
    let name = match words.concat().as_str() {
        "signedchar" => "char".to_owned(),
        "unsignedchar" => "uchar".to_owned(),
        "unsignedshort" => "ushort".to_owned(),
        "unsignedint" | "unsigned" => "uint".to_owned(),
        "unsignedlong" => "ulong".to_owned(),
        _ => words.join(" "),
    };
    (name, is_pointer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_nvidia_and_pocl_lock_their_compilers() {
        let platforms = [
            "NVIDIA CUDA",
            "Portable Computing Language",
            "Intel(R) OpenCL",
            "rusticl",
        ];
        assert_eq!(
            platforms.map(locks_its_compiler),
            [true, true, false, false]
        );
    }

    #[test]
    fn nvidias_logs_are_understood() {
        let noise = "(): Warning: Function k is a kernel, so overriding noinline attribute. \
                     The function may be inlined when called.\n";
        let failure = "ptxas application ptx input, line 27; fatal   : \
                       Parsing error near '}': syntax error\n";
        assert_eq!(without_noise(&[noise, failure, noise].concat()), failure);
        assert!(failed_on_empty_signature(&[noise, failure].concat()));
        assert!(!failed_on_empty_signature(
            "ptxas error   : too much shared data"
        ));
    }

    #[test]
    fn pocls_remarks_are_dropped_and_errors_kept() {
        let errors = "Cannot find symbol foo in kernel library\n\
                      <unknown>:0:0: in function k: unsupported call\n";
        let remarks = "<unknown>:0:0: Stores SLP vectorized with cost -3 and with tree size 2\
                       <unknown>:0:0: 9 instructions in function";
        assert_eq!(without_noise(&[errors, remarks].concat()), errors);
    }

    #[test]
    fn intels_logs_keep_only_their_messages() {
        let warning = |file| {
            format!(
                "In file included from {file}:1:\n{file}:2:31: warning: unused\n    2 | a = b ? 1:2;\n"
            )
        };
        let log = format!(
            "Compilation started\n{}Compilation done\nLinking started\nLinking done\n\
             Device build started\nOptions used by backend compiler: \nDevice build done\n\
             remark: <unknown>:0:0: Kernel was 16-way vectorized\n\
             Kernel \"k\" was not vectorized\nKernel \"j\" was successfully vectorized (16)\nDone.",
            warning("12")
        );
        assert_eq!(
            with_source_named(&without_noise(&log), "a.cl"),
            warning("a.cl")
        );
    }

    #[test]
    fn mesas_logs_name_the_source_and_keep_only_their_messages() {
        let log = "input.cl:3:2: error: no\nError executing LLVM compilation action.\n";
        let shown = with_source_named(&without_noise(log), "a.cl");
        assert_eq!(shown, "a.cl:3:2: error: no\n");
    }

    #[test]
    fn type_names_have_one_spelling() {
        for (reported, name, is_pointer) in [
            ("uint*", "uint", true),
            ("unsigned int *", "uint", true),
            ("unsignedlong", "ulong", false),
            ("const __global float4 *restrict", "float4", true),
            ("struct Particle*", "struct Particle", true),
            ("global_index", "global_index", false),
        ] {
            assert_eq!(standard_type_name(reported), (name.to_owned(), is_pointer));
        }
    }
}
