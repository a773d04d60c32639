//! A driver's threads do not survive `fork`, so in the child any call to it may hang.

use std::sync::atomic::{AtomicBool, Ordering};

static IS_FORK: AtomicBool = AtomicBool::new(false);

/// Registers a fork handler. Call this when OpenCL is loaded.
pub(crate) fn watch() {
    #[cfg(unix)]
    {
        type Handler = Option<extern "C" fn()>;
        unsafe extern "C" {
            safe fn pthread_atfork(prepare: Handler, parent: Handler, child: Handler) -> i32;
        }
        extern "C" fn in_child() {
            IS_FORK.store(true, Ordering::Relaxed);
        }
        pthread_atfork(None, None, Some(in_child));
    }
}

pub(crate) fn has_inherited_driver() -> bool {
    IS_FORK.load(Ordering::Relaxed)
}
