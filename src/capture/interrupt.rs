//! Waiting that Ctrl-C, or a signal to terminate, can end.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use signal_hook::{consts, flag};

use super::Options;
use super::error::Failure;

pub const POLL: Duration = Duration::from_millis(10);
/// What a shell reports for a process that SIGINT ended.
const EXIT_INTERRUPTED: i32 = 130;
/// `timeout` signals its command and then its whole group, so a repeat within this time is no second Ctrl-C.
const ECHO: Duration = Duration::from_secs(1);

/// While this lives, the first Ctrl-C only ends the waits. A second Ctrl-C ends the process.
#[derive(Default)]
pub struct Interrupt {
    pressed: Arc<AtomicBool>,
    /// The number of a signal whose effect has been put off, or 0.
    pending: Arc<AtomicUsize>,
    /// A signal now ends the process.
    is_fatal: Arc<AtomicBool>,
}

impl Interrupt {
    /// A watch reports on SIGTERM and SIGHUP as it does on Ctrl-C. With `--exec` alone they end the waits, so that the
    /// commands are ended, and have their usual effect when this is dropped.
    pub fn catch(options: &Options) -> Interrupt {
        let interrupt = Interrupt::default();
        let Interrupt { pressed, is_fatal, .. } = &interrupt;
        // If a handler cannot be set, its signal ends gdiff at once, and the dumps saved so far are still on disk.
        let _ = flag::register_conditional_shutdown(consts::SIGINT, EXIT_INTERRUPTED, is_fatal.clone());
        let _ = flag::register(consts::SIGINT, pressed.clone());
        if options.watch || !options.exec.is_empty() {
            #[cfg(unix)]
            for signal in [consts::SIGTERM, consts::SIGHUP].into_iter().filter(|signal| !is_ignored(*signal)) {
                let _ = flag::register_conditional_default(signal, is_fatal.clone());
                let _ = match options.watch {
                    true => flag::register(signal, pressed.clone()),
                    false => flag::register_usize(signal, interrupt.pending.clone(), signal as usize),
                };
            }
        }
        let (pressed, is_fatal) = (pressed.clone(), is_fatal.clone());
        std::thread::spawn(move || {
            while !pressed.load(Ordering::Relaxed) {
                std::thread::sleep(POLL);
            }
            std::thread::sleep(ECHO);
            is_fatal.store(true, Ordering::SeqCst);
        });
        interrupt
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
        if !self.pressed.swap(true, Ordering::Relaxed) {
            self.is_fatal.store(true, Ordering::SeqCst);
        }
        #[cfg(unix)]
        if let signal @ 1.. = self.pending.load(Ordering::SeqCst) {
            let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
        }
    }
}

/// nohup makes a process ignore SIGHUP, which a handler would undo. `sigaction` would tell, but needs unsafe code.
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
