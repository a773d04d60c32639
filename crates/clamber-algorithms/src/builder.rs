//! Assembling kernels from `.cl` files.

use std::fmt::{Display, Write};

use clamber_runtime::{Element, Error, Kernel, Launch, Program, Result, Source, internal};

use crate::number::sealed::Scalar;
use crate::{Engine, Number};

/// An embedded `.cl` file.
#[derive(Clone, Copy)]
pub struct File {
    /// What build logs call it, and what tells it from other files.
    pub path: &'static str,
    /// Its OpenCL C.
    pub text: &'static str,
}

/// The [`File`] at a path under the calling crate's `src`.
#[macro_export]
macro_rules! cl {
    ($path:literal) => {
        $crate::File {
            path: $path,
            text: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/", $path)),
        }
    };
}
pub(crate) use cl;

/// Macro definitions and files that make one program, built once per device.
pub struct ProgramBuilder<'a> {
    engine: &'a Engine,
    group: usize,
    smallest_group: usize,
    group_divisor: usize,
    defines: String,
    files: Vec<File>,
    user: Option<UserCode>,
    needs_doubles: bool,
    options: Vec<&'static str>,
}

/// A user's element type and function, which come before everything else so that Clamber's macros
/// cannot change their meaning.
struct UserCode {
    rust_type: &'static str,
    declare: fn(Source) -> Source,
    text: String,
    /// Whether there is a function, and it has structs or unions in reach.
    handles_structs: bool,
}

/// Goes before a user's function whose structs are volatile. The driver could lose a store through
/// a pointer that is not.
const KEEP_VOLATILE: &str = "#pragma clang diagnostic push\n\
    #pragma clang diagnostic error \"-Wcast-qual\"\n\
    #pragma clang diagnostic error \"-Wincompatible-pointer-types\"\n";

const WHY_VOLATILE: &str = "Mesa's Rusticl can lose stores to a struct unless it is volatile, so \
    there a pointer into a struct must be volatile too, and cannot be passed to a built-in \
    function. Use the fields by name, or copy them to variables first.";

impl Engine {
    /// Starts a program whose kernels all run in work-groups of `group`, a power of two, or in
    /// smaller ones where the driver allows no more. [`Kernels::group`] tells which.
    pub fn program(&self, group: usize) -> ProgramBuilder<'_> {
        ProgramBuilder {
            engine: self,
            group,
            smallest_group: 1,
            group_divisor: 2,
            defines: String::new(),
            files: Vec::new(),
            user: None,
            needs_doubles: false,
            options: Vec::new(),
        }
    }

    /// Starts a program that passes over an array of `T` with `stream.cl`.
    pub(crate) fn stream_program<T: Number>(&self, group: usize) -> ProgramBuilder<'_> {
        self.program(group)
            .number::<T>()
            .define("UNROLL", self.tuning.stream_unroll)
            .file(cl!("stream.cl"))
    }
}

impl ProgramBuilder<'_> {
    /// Sets the fewest work-items that the kernels work with.
    pub fn smallest_group(mut self, smallest: usize) -> Self {
        self.smallest_group = smallest;
        self
    }

    /// Keeps the work-group size a power of `base`.
    pub fn group_base(mut self, base: usize) -> Self {
        self.group_divisor = base;
        self.smallest_group(base)
    }

    /// Defines a macro.
    pub fn define(mut self, name: &str, value: impl Display) -> Self {
        writeln!(self.defines, "#define {name} {value}").expect("writing to a String cannot fail");
        self
    }

    /// Defines a macro as 0 or 1.
    pub fn flag(self, name: &str, set: bool) -> Self {
        self.define(name, u8::from(set))
    }

    /// Adds an option of the compiler.
    pub fn option(mut self, option: &'static str) -> Self {
        self.options.push(option);
        self
    }

    /// Appends a file.
    pub fn file(mut self, file: File) -> Self {
        self.files.push(file);
        self
    }

    /// Adds `number.cl` for `T`.
    pub fn number<T: Number>(mut self) -> Self {
        let is_double = T::IS_FLOAT && size_of::<T>() == 8;
        let width = self.engine.tuning.width;
        self.needs_doubles |= is_double;
        self.define("T", T::C_NAME)
            .define("U", T::Bits::C_NAME)
            .define("WIDTH", width)
            .flag("IS_FLOAT", T::IS_FLOAT)
            .flag("IS_DOUBLE", is_double)
            .flag("IS_SIGNED", T::IS_SIGNED)
            .file(cl!("number.cl"))
    }

    /// Declares `T` as `ITEM`.
    pub fn item<T: Element>(mut self) -> Self {
        self.user = Some(UserCode {
            rust_type: std::any::type_name::<T>(),
            declare: Source::declare::<T>,
            text: String::new(),
            handles_structs: false,
        });
        self.define("ITEM", T::type_name())
    }

    /// Declares `T` as `ITEM`, and a function from the user's `code`: an expression, or statements
    /// with a `return`. Build errors call the code `label`.
    pub fn user_function<T: Element>(self, signature: &str, label: &str, code: &str) -> Self {
        /// A path that returns nothing would otherwise build, and give any answer.
        const MUST_RETURN: &str = "#pragma clang diagnostic error \"-Wreturn-type\"";
        let code = internal::without_comments(code);
        let (open, close) = match internal::tokens(&code).any(|word| word == "return") {
            true => ("", ";"),
            false => ("return (", ");"),
        };
        let code = code.trim_end().trim_end_matches(';');
        let mut builder = self.item::<T>();
        if let Some(user) = &mut builder.user {
            user.handles_structs = internal::is_struct::<T>()
                || internal::tokens(code).any(|word| matches!(word, "struct" | "union"));
            user.text = format!(
                "{MUST_RETURN}\nstatic {signature} {{ {open}\n\
                 #line 1 \"{label}\"\n{code}\n{close} }}\n"
            );
        }
        builder
    }

    /// Builds the program, unless the device already has it.
    ///
    /// A kernel's limit on its work-groups depends on the registers that it takes, so only a build
    /// shows it. A program that is over the limit is built again for smaller groups.
    pub fn build(self) -> Result<Kernels> {
        let device = &self.engine.device;
        if self.needs_doubles {
            internal::require_doubles(device)?;
        }
        let info = device.info();
        let mut limit = info.max_group_size.min(info.max_group_shape[0]);
        loop {
            let group = self.group_within(limit)?;
            let program = self.program(group)?;
            limit = internal::largest_group(&program)?;
            if group <= limit {
                return Ok(Kernels { program, group });
            }
        }
    }

    fn program(&self, group: usize) -> Result<Program> {
        let device = &self.engine.device;
        let is_volatile = internal::loses_struct_stores(device);
        let source = || self.source(group, is_volatile);
        let mut built = internal::program(device, &self.key(group), source);
        if let Err(Error::Build { log, .. }) = &mut built
            && is_volatile
            && self.user.as_ref().is_some_and(|user| user.handles_structs)
        {
            // A mistake of the user's is shown in the code as it was written.
            device.build(&self.source(group, false).option("-w"))?;
            *log = format!("{}\n{WHY_VOLATILE}", log.trim_end());
        }
        built
    }

    fn group_within(&self, limit: usize) -> Result<usize> {
        const WHAT: &str = "work-items in one group of this device";
        internal::at_most(WHAT, self.smallest_group, limit)?;
        let mut group = self.group;
        while group > limit {
            group /= self.group_divisor;
        }
        Ok(group)
    }

    fn key(&self, group: usize) -> String {
        let mut key = format!("{group}{}", self.defines);
        key.extend(self.files.iter().map(|file| file.path));
        key.extend(self.options.iter().copied());
        if let Some(user) = &self.user {
            key.extend([user.rust_type, &user.text]);
        }
        key
    }

    fn source(&self, group: usize, is_volatile: bool) -> Source {
        let mut text = match &self.user {
            Some(user) if is_volatile && user.handles_structs => {
                format!("{KEEP_VOLATILE}{}#pragma clang diagnostic pop\n", user.text)
            }
            Some(user) => user.text.clone(),
            None => String::new(),
        };
        text += &format!("#define GROUP {group}\n{}", self.defines);
        for file in [cl!("prelude.cl")].iter().chain(&self.files) {
            text.extend(["#line 1 \"", file.path, "\"\n", file.text]);
        }
        let source = Source::new(text).name("clamber.cl");
        let mut source =
            (self.options.iter()).fold(source, |source, &option| source.option(option));
        if self.engine.device.info().has_exact_sqrt {
            source = source.option("-cl-fp32-correctly-rounded-divide-sqrt");
        }
        if is_volatile {
            source = internal::with_volatile_structs(source);
        }
        match &self.user {
            Some(user) => (user.declare)(source),
            None => source,
        }
    }
}

/// A built [`ProgramBuilder`].
pub struct Kernels {
    program: Program,
    group: usize,
}

impl Kernels {
    /// The work-group size that they were built for.
    pub fn group(&self) -> usize {
        self.group
    }

    /// The kernel of this name.
    pub fn get(&self, name: &str) -> Result<GroupedKernel> {
        Ok(GroupedKernel {
            kernel: self.program.kernel(name)?,
            group: self.group,
        })
    }
}

/// A kernel with the work-group size it was built for.
pub struct GroupedKernel {
    kernel: Kernel,
    group: usize,
}

impl GroupedKernel {
    /// The work-group size.
    pub fn group(&self) -> usize {
        self.group
    }

    /// A row of work-groups.
    pub fn groups(&self, groups: usize) -> Launch<'_> {
        self.kernel.launch(groups * self.group).group(self.group)
    }

    /// At least `items` work-items; the kernel ignores the rest of the last group.
    pub fn items(&self, items: usize) -> Launch<'_> {
        self.groups(items.div_ceil(self.group))
    }

    /// Rows of `across` work-items, a multiple of the work-group size.
    pub fn grid(&self, across: usize, down: usize) -> Launch<'_> {
        self.kernel.launch([across, down]).group([self.group, 1])
    }
}
