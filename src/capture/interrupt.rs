//! Waiting that Ctrl-C can end.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::error::Failure;

const POLL: Duration = Duration::from_millis(10);
/// What a shell reports for a process that SIGINT ended.
const EXIT_INTERRUPTED: i32 = 130;

/// While this lives, the first Ctrl-C only ends the waits. Any other ends the process.
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn catch() -> Interrupt {
        let pressed = Arc::new(AtomicBool::new(false));
        let flag = pressed.clone();
        // Without a handler Ctrl-C ends gdiff at once, and the dumps saved so far are still on disk.
        let _ = ctrlc::set_handler(move || {
            if flag.swap(true, Ordering::Relaxed) {
                std::process::exit(EXIT_INTERRUPTED);
            }
        });
        Interrupt(pressed)
    }

    /// Asks `ready` until it gives a value, or gives `None` once `limit` has passed.
    pub fn poll<T>(&self, limit: Duration, mut ready: impl FnMut() -> Option<T>) -> Result<Option<T>, Failure> {
        let start = Instant::now();
        while !self.0.load(Ordering::Relaxed) {
            let value = ready();
            if value.is_some() || start.elapsed() >= limit {
                return Ok(value);
            }
            std::thread::sleep(POLL);
        }
        Err(Failure::Interrupted)
    }

    pub fn sleep(&self, duration: Duration) -> Result<(), Failure> {
        self.poll(duration, || None::<()>).map(drop)
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
