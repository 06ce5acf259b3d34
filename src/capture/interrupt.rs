//! Waiting that Ctrl-C, or a signal to terminate, can end.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use signal_hook::{consts, flag};

use super::error::Failure;

pub const POLL: Duration = Duration::from_millis(10);
/// What a shell reports for a process that SIGINT ended.
const EXIT_INTERRUPTED: i32 = 130;

/// What SIGTERM and SIGHUP do, once they have ended the waits.
#[cfg(unix)]
#[derive(Clone, Copy)]
pub enum Termination {
    /// Their usual effect comes when the [`Interrupt`] is dropped.
    IsPutOff,
    /// The same as Ctrl-C.
    Reports,
}

/// While this lives, the first Ctrl-C only ends the waits. A second Ctrl-C ends the process.
pub struct Interrupt {
    pressed: Arc<AtomicBool>,
    /// The number of a signal whose effect has been put off, or 0.
    pending: Arc<AtomicUsize>,
    is_over: Arc<AtomicBool>,
}

impl Interrupt {
    pub fn catch() -> Interrupt {
        let pressed = Arc::new(AtomicBool::new(false));
        // Without a handler Ctrl-C ends gdiff at once, and the dumps saved so far are still on disk.
        let _ = flag::register_conditional_shutdown(consts::SIGINT, EXIT_INTERRUPTED, pressed.clone());
        let _ = flag::register(consts::SIGINT, pressed.clone());
        Interrupt { pressed, pending: Arc::default(), is_over: Arc::default() }
    }

    /// Makes SIGTERM and SIGHUP end the waits first, so that commands are ended.
    #[cfg(unix)]
    pub fn with_termination(self, termination: Termination) -> Interrupt {
        for signal in [consts::SIGTERM, consts::SIGHUP].into_iter().filter(|signal| !is_ignored(*signal)) {
            // Without these handlers the signal ends gdiff at once.
            let _ = flag::register_conditional_default(signal, self.is_over.clone());
            let _ = match termination {
                Termination::IsPutOff => flag::register_usize(signal, self.pending.clone(), signal as usize),
                Termination::Reports => flag::register(signal, self.pressed.clone()),
            };
        }
        self
    }

    pub fn has_come(&self) -> bool {
        self.pressed.load(Ordering::Relaxed) || self.pending.load(Ordering::SeqCst) != 0
    }

    /// Asks `ready` until it gives a value, or gives `None` once `limit` has passed.
    pub fn poll<T>(&self, limit: Duration, mut ready: impl FnMut() -> Option<T>) -> Result<Option<T>, Failure> {
        let start = Instant::now();
        while !self.has_come() {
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
        self.pressed.store(true, Ordering::Relaxed);
        self.is_over.store(true, Ordering::SeqCst);
        #[cfg(unix)]
        if let signal @ 1.. = self.pending.load(Ordering::SeqCst) {
            let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
        }
    }
}

/// A handler would undo nohup. Only unsafe code can ask the system, but /proc has a mask of the ignored signals.
#[cfg(target_os = "linux")]
pub fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

/// A child inherits the ignored signals, so without /proc a shell is asked whether it survives this one.
#[cfg(all(unix, not(target_os = "linux")))]
fn is_ignored(signal: i32) -> bool {
    let survival = std::process::Command::new("sh").args(["-c", &format!("kill -{signal} $$")]).output();
    survival.is_ok_and(|output| output.status.success())
}
