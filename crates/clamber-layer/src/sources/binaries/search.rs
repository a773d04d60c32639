//! Finds the source of a binary by having the driver build candidates.
//!
//! Only a source that gives the binary's own code is taken. One that was edited after the binary
//! was made would change the program's results.

use std::sync::Arc;

use clamber_driver::name_as_written;
use clamber_instrument::{Program as Parsed, Source};
use clamber_intercept::driver::{Code, Handle, InfoQuery, Owned, programs};
use opencl_sys::*;

use super::candidates::Candidates;
use super::code::have_same_code;
use crate::sources::{Build, Site};

/// A program that has only a binary searches in vain on every run, so the search is bounded: by the
/// texts that clang is shown, and by those that the driver builds.
const MAX_PARSES: usize = 128;
const MAX_BUILDS: usize = 16;

struct Search<'a> {
    site: Site<'a>,
    binary: &'a [u8],
    /// As the driver reports them, sorted.
    kernels: Vec<String>,
    parses: usize,
}

/// The source of the binary that a program was made from, and then built with `options`.
pub fn find_source(site: Site, options: &str, binary: &[u8]) -> Option<Arc<Build>> {
    let mut kernels = programs::kernel_names(site.program);
    kernels.sort();
    kernels.first()?;
    let names = Vec::from_iter(kernels.iter().map(|it| name_as_written(it)));
    let candidates = Candidates::find(&names, options);
    let mut search = Search {
        site,
        binary,
        kernels,
        parses: 0,
    };
    let mut builds = 0;
    for (candidate, options) in candidates.pairs() {
        if search.parses >= MAX_PARSES || builds >= MAX_BUILDS {
            break;
        }
        let Some((units, parsed)) = search.parse(candidates.readings(candidate), options) else {
            continue;
        };
        builds += 1;
        if search.gives_binary(&units[0], &parsed) {
            let build = super::save(binary, site, &Build::new(Ok(units.clone())), units, &parsed);
            super::remember(binary, build.clone());
            return Some(build);
        }
    }
    None
}

impl Search<'_> {
    /// The first reading of a text that is OpenCL C with the binary's kernels. The driver sees no
    /// other, since PoCL would count their errors on the program's standard error.
    fn parse(
        &mut self,
        mut readings: impl Iterator<Item = String>,
        options: &str,
    ) -> Option<(Vec<Source>, Parsed)> {
        let (units, parsed) = readings.find_map(|reading| {
            self.parses += 1;
            let build = Build::of_source(&reading, options.into(), Vec::new());
            let units = build.named_units(&self.kernels).ok()?;
            let parsed = self.site.parse(&units).ok()?;
            Some((units, parsed))
        })?;
        let code = parsed.preprocessed().next()?;
        let mut names = self.kernels.iter().map(|it| name_as_written(it));
        names.all(|it| code.mentions(it)).then_some((units, parsed))
    }

    fn gives_binary(&self, source: &Source, parsed: &Parsed) -> bool {
        // A driver's cache may miss an edit to a header, and hand back the old code. A name that
        // follows the headers' text makes it a new source, and leaves no trace in the code.
        let digest: String = parsed.preprocessed().map(|it| it.digest()).collect();
        let text = format!("{}\n\ntypedef int _ck_{digest};\n", source.text);
        let (context, device) = (self.site.context, self.site.device.handle);
        let make = |links: bool| -> Result<Owned, Code> {
            let program = programs::with_source(context, &text)?;
            if links {
                programs::compile(&program, device, &source.options)?;
                return programs::link(context, device, &[program]);
            }
            programs::build(&program, device, &source.options).map(|()| program)
        };
        let is_same = |links| make(links).is_ok_and(|program| self.is_same(&program));
        is_same(false) || !self.site.device.vendor.links_as_it_builds() && is_same(true)
    }

    fn is_same(&self, built: &Owned) -> bool {
        let mut names = programs::kernel_names(built.handle());
        names.sort_unstable();
        let has_same_needs =
            |name: &String| self.needs(built.handle(), name) == self.needs(self.site.program, name);
        // The code comes last because PoCL is slow to make a binary.
        names == self.kernels
            && names.iter().all(has_same_needs)
            && programs::binary(built.handle(), self.site.device.handle)
                .is_some_and(|binary| have_same_code(self.binary, &binary))
    }

    /// A kernel's local memory and its required group size, which its code need not show.
    fn needs(&self, program: Handle, name: &str) -> Option<(u64, Vec<usize>)> {
        let kernel = programs::kernel(program, name).ok()?;
        let group = InfoQuery::Group(kernel.handle(), self.site.device.handle);
        let sides = group.list(CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
        Some((group.value(CL_KERNEL_LOCAL_MEM_SIZE)?, sides))
    }
}
