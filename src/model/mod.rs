//! What a dump says, whichever form it came in. Every stage may use this and nothing here uses a stage.

mod capture_log;
pub mod code;
mod function_name;
mod group;
mod id_set;
pub mod label_set;
mod labels;
pub mod live;
mod sharing;
mod snapshot;
pub mod source_path;
mod stack;
mod symbol;
mod wait;

pub use capture_log::{CaptureLog, EarlyEnd, EndCause, Halt};
pub use function_name::FunctionName;
pub use group::{Goroutine, Group, GroupsBuilder};
pub use id_set::IdSet;
pub use labels::{Label, Labels, Tally};
pub use sharing::shared;
pub use snapshot::{
    Ending, Extent, Form, GoroutineRef, HeldLock, RunningTest, STANDARD_INPUT, Snapshot, Tool, folder_and_file,
};
pub use stack::{Elided, Frame, Stack, stable_hash};
pub use symbol::{Symbol, is_major_version, is_version, without_type_arguments};
pub use wait::Wait;

/// Two dumps can catch anything in the same place. Three is what maintainers ask for.
pub const SERIES: usize = 3;
