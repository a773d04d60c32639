//! One build's key in the cache, and the reading and writing of its entry.

use std::borrow::Cow;
use std::io;

use clamber_cache::{Cache, cache_key};
use clamber_driver::{DeviceKey, compiler_settings};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::headers::{Fingerprint, IncludeSearch};
use crate::{Compiled, Job};

/// Names the format of entries, which is postcard. A new format takes a new directory.
const PROGRAMS: &str = "programs-v3";

/// Where a build is kept, given its device, options, source and headers as they were when the slot
/// was taken.
#[derive(Clone, Debug)]
pub struct Slot {
    cache: Cache,
    key: String,
    /// What is needed to look at the headers again, if there are any.
    headers: Option<Box<(IncludeSearch, Vec<u8>, Fingerprint)>>,
}

/// What determines a build.
pub(crate) struct Inputs<'a> {
    pub device: &'a DeviceKey,
    pub search: IncludeSearch,
    pub options: Cow<'a, str>,
    /// The text in which to look for includes.
    pub source: &'a [u8],
    /// Everything else that tells this build from others.
    pub identity: &'a [&'a [u8]],
    /// Names and paths, which count only if the source can see them.
    pub origin: &'a str,
}

impl Slot {
    /// The slot of a job, whose source goes to the driver as it is. `None` if its inputs cannot be known.
    pub fn of_job(cache: &Cache, device: &DeviceKey, job: &Job) -> Option<Slot> {
        job.linked.is_empty().then_some(())?;
        Self::new(
            cache,
            Inputs {
                device,
                search: IncludeSearch::within(&job.directory),
                options: str::from_utf8(&job.options).ok()?.into(),
                source: &job.source,
                identity: &[b"exact", &job.source],
                origin: "",
            },
        )
    }

    /// The slot of a job that is known to include no file, and so depends on its texts alone.
    pub fn of_preprocessed(cache: &Cache, device: &DeviceKey, job: &Job) -> Option<Slot> {
        let settings = compiler_settings()?.iter().map(String::as_str);
        let texts = ["preprocessed"].into_iter().chain(device.identity());
        let parts = texts.chain(settings).map(str::as_bytes);
        let key = cache_key(parts.chain(job.units().flatten()));
        Some(Self::named(cache, key))
    }

    pub(crate) fn new(cache: &Cache, inputs: Inputs) -> Option<Slot> {
        let settings = compiler_settings()?;
        let all_options = format!("{} {}", inputs.options, settings.join(" "));
        let search = inputs.search.with_options(&all_options)?;
        let fingerprint = search.fingerprint(inputs.source)?;
        let uses_file_macro = fingerprint.uses_file_macro || all_options.contains("__FILE");
        let origin = if uses_file_macro { inputs.origin } else { "" };
        let texts = (inputs.device.identity().into_iter())
            .chain(settings.iter().map(String::as_str))
            .chain([&*inputs.options, origin]);
        let parts = (texts.map(str::as_bytes))
            .chain([&fingerprint.hash.as_bytes()[..]])
            .chain(inputs.identity.iter().copied());
        let key = cache_key(parts);
        let has_headers = fingerprint.hash != blake3::hash(b"");
        Some(Slot {
            cache: cache.clone(),
            key,
            headers: has_headers.then(|| Box::new((search, inputs.source.into(), fingerprint))),
        })
    }

    /// Why builds cannot be kept in `cache` now, if they cannot.
    pub fn write_problem(cache: &Cache) -> Option<String> {
        cache.write_problem(PROGRAMS)
    }

    /// The slot of something that is named by its own contents.
    pub(crate) fn named(cache: &Cache, key: String) -> Slot {
        Slot {
            cache: cache.clone(),
            key,
            headers: None,
        }
    }

    /// The outcome of an earlier build.
    pub fn load(&self) -> Option<Compiled> {
        self.read()
    }

    /// Keeps a build that succeeded. A failure may have had a transient cause.
    pub fn store(&self, compiled: &Compiled) {
        if compiled.status == 0 && !compiled.binary.is_empty() {
            self.write(|| Some(compiled));
        }
    }

    pub(crate) fn read<T: DeserializeOwned>(&self) -> Option<T> {
        postcard::from_bytes(&self.cache.get(PROGRAMS, &self.key)?).ok()
    }

    /// Returns whether the entry was stored.
    pub(crate) fn write<T: Serialize>(&self, entry: impl FnOnce() -> Option<T>) -> bool {
        // If a header changed during the build, it is not known which version the compiler read.
        if let Some((search, source, before)) = self.headers.as_deref()
            && search.fingerprint(source) != Some(*before)
        {
            return false;
        }
        let body = || {
            let entry = entry().ok_or(io::ErrorKind::NotFound)?;
            postcard::to_stdvec(&entry).map_err(io::Error::other)
        };
        self.cache.put(PROGRAMS, &self.key, body).is_ok()
    }
}
