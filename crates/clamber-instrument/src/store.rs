//! Answers that are slow to work out, kept in Clamber's cache.

use clamber_cache::{Cache, cache_key};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;

/// What `work` gave for the same `inputs` before, or else what it gives now.
pub(crate) fn cached<T: Serialize + DeserializeOwned>(
    namespace: &str,
    inputs: &[&str],
    work: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    if let Some(answer) = get(namespace, inputs) {
        return Ok(answer);
    }
    let answer = work()?;
    put(namespace, inputs, &answer);
    Ok(answer)
}

pub(crate) fn get<T: DeserializeOwned>(namespace: &str, inputs: &[&str]) -> Option<T> {
    let bytes = Cache::from_environment()?.get(namespace, &cache_key(inputs))?;
    serde_json::from_slice(&bytes).ok()
}

pub(crate) fn put(namespace: &str, inputs: &[&str], answer: &impl Serialize) {
    if let Some(cache) = Cache::from_environment() {
        // A full or read-only disk only loses the caching.
        let _ = cache.put(namespace, &cache_key(inputs), || {
            Ok(serde_json::to_vec(answer)?)
        });
    }
}
