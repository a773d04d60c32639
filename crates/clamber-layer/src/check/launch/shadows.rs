//! Shadow memory, which is reused because allocating it costs more than a short kernel.

use std::sync::Arc;

use clamber_intercept::driver::{self, Code, Handle, Owned};
use opencl_sys::CL_MEM_READ_WRITE;

/// A buffer in which a launch tracks its accesses.
pub struct Shadow {
    pub buffer: Owned,
    capacity: u64,
}

/// The shadows of one queue. A launch holds those that it uses until it has ended.
#[derive(Default)]
pub struct Shadows(Vec<Arc<Shadow>>);

impl Shadows {
    /// One shadow of at least each size. In an in-order queue, launches take turns with the same.
    pub fn take(
        &mut self,
        context: Handle,
        in_order: bool,
        sizes: &[u64],
    ) -> Result<Vec<Arc<Shadow>>, Code> {
        let mut taken = Vec::<Arc<Shadow>>::new();
        for &capacity in sizes {
            let is_free = |shadow: &Arc<Shadow>| match in_order {
                true => !taken.iter().any(|it| Arc::ptr_eq(it, shadow)),
                false => Arc::strong_count(shadow) == 1,
            };
            let fitting = self
                .0
                .iter()
                .filter(|it| is_free(it) && it.capacity >= capacity);
            let shadow = match fitting.min_by_key(|it| it.capacity) {
                Some(shadow) => shadow.clone(),
                None => {
                    // The new one can do whatever these could.
                    self.0.retain(|it| !is_free(it));
                    let buffer = driver::buffer(context, CL_MEM_READ_WRITE, capacity)?;
                    self.0.push(Arc::new(Shadow { buffer, capacity }));
                    self.0[self.0.len() - 1].clone()
                }
            };
            taken.push(shadow);
        }
        Ok(taken)
    }

    /// Frees them all, once their launches have ended.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}
