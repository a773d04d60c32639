//! The binaries of checked kernels, kept in Clamber's cache so that a later run compiles none.

use clamber_cache::{Cache, cache_key};
use clamber_driver::{compiler_settings, with_unique_cache_name};
use clamber_intercept::driver::{Owned, programs};

use crate::check::objects::{Context, Device};

const NAMESPACE: &str = "variants-v1";

/// Where the binary of one variant is kept.
pub struct Entry<'a> {
    cache: Cache,
    key: String,
    device: &'a Device,
    options: String,
}

impl<'a> Entry<'a> {
    /// `None` if it is not to be kept. Checked sources include no file, so their text is all that
    /// they depend on.
    pub fn of(device: &'a Device, units: &[(String, String)], options_end: &str) -> Option<Self> {
        if device.vendor.caches_builds_more_cheaply() {
            return None;
        }
        let (facts, settings) = (&device.facts, compiler_settings()?.join("\n"));
        let parts = [&facts.identity, &facts.extensions, &settings, options_end];
        let texts = units.iter().flat_map(|it| [it.0.as_str(), &it.1]);
        Some(Self {
            cache: Cache::from_environment()?,
            key: cache_key(parts.into_iter().chain(texts)),
            device,
            options: format!("{}{options_end}", units.first()?.1),
        })
    }

    /// The program and its kernel, unless there is no binary or the driver refuses it.
    pub fn load(&self, context: &Context, name: &str) -> Option<(Owned, Owned)> {
        let (binary, device) = (self.cache.get(NAMESPACE, &self.key)?, self.device.handle);
        let binary = with_unique_cache_name(&binary);
        let program = programs::with_binary(context.handle(), device, &binary).ok()?;
        programs::build(&program, device, &self.options).ok()?;
        let kernel = programs::kernel(program.handle(), name).ok()?;
        Some((program, kernel))
    }

    pub fn store(&self, program: &Owned) {
        let binary = || programs::binary(program.handle(), self.device.handle);
        // A full or read-only disk only loses the caching.
        let _ = (self.cache).put(NAMESPACE, &self.key, || {
            Ok(binary().ok_or(std::io::ErrorKind::NotFound)?)
        });
    }
}
