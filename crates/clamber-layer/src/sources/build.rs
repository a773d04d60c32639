//! The sources behind one build of a program.

use std::sync::{Arc, LazyLock, OnceLock};

use clamber_instrument::{Bundle, Clang, Program as Parsed, Signature, Source};
use clamber_intercept::driver::Handle;
use clamber_intercept::driver::programs::kernel_names;
use clamber_intercept::objects::Memo;

use super::{binaries, compile};
use crate::device::Device;
use crate::source_name;

/// A program that the current call keeps alive, and one of its devices.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub program: Handle<'a>,
    pub context: Handle<'a>,
    pub device: &'a Device,
}

/// The sources behind a build, or why they are not known. It belongs to no context.
pub struct Build {
    /// Those that are in no known file have no name yet.
    pub units: Result<Vec<Source>, String>,
    /// The linker's options, if the units were compiled and then linked.
    pub link_options: Option<String>,
    pub unknown: Option<UnknownBinary>,
    /// By the identity of the device.
    readings: Memo<String, Result<Arc<Parsed>, String>>,
    /// By the name of the kernel.
    signatures: Memo<Arc<str>, Option<Arc<Signature>>>,
    /// The units with their headers, as those were when it was first asked for.
    pub(super) bundle: OnceLock<Result<Arc<Bundle>, String>>,
}

/// A binary whose origin was not noted.
pub struct UnknownBinary {
    pub bytes: Vec<u8>,
    /// The outcome of the search for its source.
    pub found: OnceLock<Option<Arc<Build>>>,
}

fn clang() -> Result<&'static Clang, String> {
    static CLANG: LazyLock<Result<Clang, String>> =
        LazyLock::new(|| Clang::find().map_err(|error| error.to_string()));
    Ok(CLANG.as_ref()?)
}

impl Site<'_> {
    fn probe(&self) -> impl Fn(&str, &str) -> Result<Vec<u8>, String> + Sync {
        |text, options| compile::probe(self.context, self.device, text, options)
    }

    /// Parses sources as the device's compiler sees them.
    pub(super) fn parse(&self, units: &[Source]) -> Result<Parsed, String> {
        Parsed::read(clang()?, units, &self.device.facts, &self.probe())
            .map_err(|it| it.to_string())
    }
}

impl Build {
    pub fn new(units: Result<Vec<Source>, String>) -> Self {
        Self {
            units,
            link_options: None,
            unknown: None,
            readings: Memo::default(),
            signatures: Memo::default(),
            bundle: OnceLock::new(),
        }
    }

    pub(super) fn of_binary(binary: &[u8]) -> Arc<Self> {
        let reason = "its program was loaded as a binary whose source was not found; if the \
                      program has a kernel cache, empty it once and let it fill under the checker";
        binaries::recall(binary).unwrap_or_else(|| {
            Arc::new(Self {
                unknown: Some(UnknownBinary {
                    bytes: binary.to_vec(),
                    found: OnceLock::new(),
                }),
                ..Self::new(Err(reason.into()))
            })
        })
    }

    pub fn of_source(text: &str, options: String, headers: Vec<(String, String)>) -> Self {
        Self::new(Ok(vec![Source {
            name: source_name::file_with(text).unwrap_or_default(),
            text: text.to_owned(),
            options,
            headers,
            preprocessed: None,
        }]))
    }

    /// The sources, each with a name.
    pub fn named_units(&self, kernels: &[String]) -> Result<Vec<Source>, String> {
        let mut units = self.units.clone()?;
        for (index, unit) in units.iter_mut().enumerate() {
            if unit.name.is_empty() {
                unit.name = source_name::invented(&unit.text, index, kernels);
            }
        }
        Ok(units)
    }

    /// The sources as a device's compiler sees them. `first` sees them if this call parses them.
    pub fn parsed(&self, site: Site, first: impl FnOnce(&Parsed)) -> Result<Arc<Parsed>, String> {
        self.readings.get(&site.device.facts.identity, || {
            let parsed = site.parse(&self.named_units(&kernel_names(site.program))?)?;
            first(&parsed);
            Ok(Arc::new(parsed))
        })
    }

    /// What the sources say of one kernel, if they are known and clang can read them.
    pub fn signature(&self, site: Site, kernel: &Arc<str>) -> Option<Arc<Signature>> {
        let read = || {
            self.parsed(site, |_| ())
                .ok()?
                .signature(kernel)
                .ok()
                .map(Arc::new)
        };
        self.signatures.get(kernel, read)
    }

    /// The sources with the files that they include, which are read the first time.
    pub fn bundle(&self, site: Site) -> Result<Arc<Bundle>, String> {
        let read = || {
            let (units, device) = (self.units.as_ref()?, &site.device.facts);
            let bundle = clamber_instrument::bundle(clang()?, units, device, &site.probe());
            bundle.map(Arc::new).map_err(|it| it.to_string())
        };
        self.bundle.get_or_init(read).clone()
    }
}
