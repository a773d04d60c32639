//! What the user counts as the same result.

use serde::{Deserialize, Serialize};

use crate::{Launch, Tolerance};

/// What counts as the same result.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Criteria {
    /// How far apart numbers may be.
    pub tolerance: Tolerance,
    /// The names of the arguments whose memory is not compared, unless another argument has it too.
    pub ignored: Vec<String>,
}

impl Criteria {
    /// Fails if it ignores an argument that a launch lacks.
    pub fn check(&self, launch: &Launch) -> Result<(), String> {
        let with_memory = (launch.arguments.iter()).filter(|it| it.value.place().is_some());
        let names = Vec::from_iter(with_memory.map(|it| it.name.as_str()));
        match self.ignored.iter().find(|it| !names.contains(&it.as_str())) {
            Some(name) => Err(format!(
                "`{name}` cannot be ignored, since the kernel's buffers are: {}",
                names.join(", ")
            )),
            None => Ok(()),
        }
    }

    pub(crate) fn ignores(&self, argument: &str) -> bool {
        self.ignored.iter().any(|it| it == argument)
    }

    /// The indices of a launch's memories of which any part is compared.
    pub fn compared(&self, launch: &Launch) -> impl Iterator<Item = usize> {
        (0..launch.memory.len()).filter(|&index| {
            let mut users = launch.users(index).peekable();
            users.peek().is_none() || users.any(|it| !self.ignores(it.0))
        })
    }
}
