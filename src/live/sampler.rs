//! The thread that samples a process between its dumps, within a share of one core.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use super::process::system::thread_cpu_time;

/// Often enough to see most waits that a person would notice.
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
/// Pauses are this many times as long as the work, so all samplers together take a twentieth of a core.
const PAUSE_PER_WORK: u32 = 19;

static SAMPLERS: AtomicU32 = AtomicU32::new(0);

/// The thread ends when this is dropped.
pub struct Sampler {
    _is_wanted: Sender<()>,
}

impl Sampler {
    /// Calls `round` until it returns false. Nothing if the system refuses another thread.
    pub fn start(mut round: impl FnMut() -> bool + Send + 'static) -> Option<Self> {
        let (sender, is_wanted) = mpsc::channel();
        let repeat = move || {
            SAMPLERS.fetch_add(1, Ordering::Relaxed);
            let (mut pause, mut used) = (SHORTEST_PAUSE, Duration::ZERO);
            while is_wanted.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) && round() {
                let work = thread_cpu_time() - used;
                used += work;
                pause = SHORTEST_PAUSE.max(work * PAUSE_PER_WORK * SAMPLERS.load(Ordering::Relaxed));
            }
            SAMPLERS.fetch_sub(1, Ordering::Relaxed);
        };
        std::thread::Builder::new().name("sampler".to_owned()).spawn(repeat).ok()?;
        Some(Self { _is_wanted: sender })
    }
}
