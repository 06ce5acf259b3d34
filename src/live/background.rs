//! The threads that work between dumps.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::process::system::thread_cpu_time;

/// Often enough to see most waits that a person would notice.
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
/// Pauses are this many times as long as the work, so all samplers together take a twentieth of a core.
const PAUSE_PER_WORK: u32 = 19;

static SAMPLERS: AtomicU32 = AtomicU32::new(0);

/// Dropping this stops the thread and waits for it, so that its memory is free before the report needs any.
pub struct Background<T> {
    is_wanted: Option<Sender<()>>,
    thread: Option<JoinHandle<T>>,
}

/// Tells a thread whether to go on.
pub struct StopSignal(Receiver<()>);

impl<T: Send + 'static> Background<T> {
    /// `None` if the system refuses another thread.
    pub fn start(name: &str, work: impl FnOnce(StopSignal) -> T + Send + 'static) -> Option<Self> {
        let (sender, receiver) = mpsc::channel();
        let thread = thread::Builder::new().name(name.to_owned()).spawn(|| work(StopSignal(receiver))).ok()?;
        Some(Self { is_wanted: Some(sender), thread: Some(thread) })
    }
}

impl<T> Background<T> {
    pub fn is_finished(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }

    pub fn ask_to_stop(&mut self) {
        self.is_wanted = None;
    }

    pub fn join(&mut self) -> Option<T> {
        self.ask_to_stop();
        self.thread.take()?.join().ok()
    }
}

impl<T> Drop for Background<T> {
    fn drop(&mut self) {
        self.join();
    }
}

impl StopSignal {
    /// Returns false, at once, when the thread has been asked to stop.
    pub fn sleep(&self, duration: Duration) -> bool {
        self.0.recv_timeout(duration) == Err(RecvTimeoutError::Timeout)
    }
}

/// Calls `round` until it returns false, within a share of one core.
pub fn sampler(mut round: impl FnMut() -> bool + Send + 'static) -> Option<Background<()>> {
    Background::start("sampler", move |stop| {
        SAMPLERS.fetch_add(1, Ordering::Relaxed);
        let (mut pause, mut used) = (SHORTEST_PAUSE, Duration::ZERO);
        while stop.sleep(pause) && round() {
            let work = thread_cpu_time() - used;
            used += work;
            pause = SHORTEST_PAUSE.max(work * PAUSE_PER_WORK * SAMPLERS.load(Ordering::Relaxed));
        }
        SAMPLERS.fetch_sub(1, Ordering::Relaxed);
    })
}
