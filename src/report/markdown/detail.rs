//! How much a page shows, from all that was asked for down to what must fit.

/// How much of each part is shown.
#[derive(Clone, Copy)]
pub struct Detail {
    pub findings: usize,
    /// Frames of each whole stack.
    pub frames: usize,
    /// Rows of the parked list, and of a finding's related stacks.
    pub rows: usize,
    /// Rows of the lists that only `--all` asks for.
    pub idle_rows: usize,
    /// Every listed stack is also given whole, as `--all` asks.
    pub every_stack: bool,
    pub moves: usize,
    pub processes: usize,
}

impl Detail {
    /// Whether the page has the lists that only `--all` asks for.
    pub fn is_all(self) -> bool {
        self.idle_rows > 0
    }
}

pub const FULL: Detail =
    Detail { findings: 30, frames: 100, rows: 100, idle_rows: 0, every_stack: false, moves: 5, processes: 20 };
pub const WITH_ALL: Detail =
    Detail { frames: usize::MAX, rows: 400, idle_rows: 400, every_stack: true, moves: 10, ..FULL };
/// Tried in turn until one fits, so the least important parts go first.
pub const SHORTER: [Detail; 8] = [
    Detail { frames: FULL.frames, every_stack: false, ..WITH_ALL },
    Detail { idle_rows: 50, ..FULL },
    FULL,
    Detail { rows: 30, moves: 0, processes: 8, ..FULL },
    Detail { findings: 10, frames: 40, rows: 10, moves: 0, processes: 4, ..FULL },
    Detail { findings: 5, frames: 15, rows: 5, moves: 0, processes: 2, ..FULL },
    Detail { findings: 2, frames: 0, rows: 3, moves: 0, processes: 1, ..FULL },
    Detail { findings: 0, frames: 0, rows: 0, moves: 0, processes: 0, ..FULL },
];
/// The index of the first entry of `SHORTER` that shows less than `FULL`.
pub const BELOW_FULL: usize = 3;
