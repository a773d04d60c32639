//! What models and checkpoints have in common: JSON with a format's name and version.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{EvolveError, Result};

pub(crate) struct Format {
    /// What messages call a file of this kind.
    pub noun: &'static str,
    pub name: &'static str,
    pub version: u64,
}

impl Format {
    pub fn read<T: DeserializeOwned>(&self, text: &str) -> Result<T> {
        let text = &clamber_report::decode(text);
        self.check_header(text).map_err(EvolveError::Stored)?;
        serde_json::from_str(text).map_err(|error| self.damaged(error))
    }

    pub fn damaged(&self, problem: impl std::fmt::Display) -> EvolveError {
        EvolveError::Stored(format!("the {} is damaged: {problem}", self.noun))
    }

    /// Comes first, since another format or version need not have the other fields.
    fn check_header(&self, text: &str) -> Result<(), String> {
        let Self {
            noun,
            name,
            version,
        } = *self;
        if text.trim().is_empty() {
            return Err(format!("this is not a {noun}: it is empty"));
        }
        let json: Value = serde_json::from_str(text).map_err(|error| match error.is_eof() {
            true => format!("the {noun} is cut short: {error}"),
            false => format!("this is not a {noun}, or a damaged one: it is not JSON: {error}"),
        })?;
        Err(match (json["format"].as_str(), json["version"].as_u64()) {
            (None, _) => format!(
                "this is not a {noun}: it lacks \"format\": {name:?}; \
                 a search's report cannot stand in for one"
            ),
            (Some(other), _) if other != name => {
                format!("this is not a {noun}: its format is {other:?}, not {name:?}")
            }
            (_, Some(found)) if found == version => return Ok(()),
            (_, Some(found)) if found > version => format!(
                "the {noun} has version {found}, from a later release of Clamber; \
                 this one reads version {version}"
            ),
            _ => format!("the {noun} is damaged: it has no valid `version`"),
        })
    }
}
