//! Shortens a stack to the frames that matter.

use crate::model::Symbol;
use crate::report::view::{Bucket, Frame};
use crate::triage::Origin;
use crate::words::counted;

/// How many frames are shown from the one that a maintainer would open.
const CALLERS_SHOWN: usize = 3;
/// Only this many inner frames of two stacks are compared, since the cost grows with the square of the depth.
const COMPARED_DEPTH: usize = 100;

/// One line of a stack.
pub enum Row<'a> {
    Frame {
        frame: &'a Frame,
        is_focus: bool,
    },
    /// Stands for frames that are not shown: `… 6 frames of net/http`, or the runtime's for a panic.
    Gap(String),
}

impl<'a> Row<'a> {
    pub fn frame(&self) -> Option<&'a Frame> {
        if let Row::Frame { frame, .. } = self { Some(frame) } else { None }
    }
}

impl Bucket {
    pub fn whole_stack(&self) -> Vec<Row<'_>> {
        (0..=self.frames.len()).flat_map(|depth| self.rows_at(depth)).collect()
    }

    pub fn excerpt(&self) -> Vec<Row<'_>> {
        self.excerpt_beside(&[])
    }

    /// The excerpt has the blocking call and its caller, the focus with its callers and its call into a library, the
    /// request's handler, any panic, and where the stack diverges from each of `others`.
    pub(super) fn excerpt_beside(&self, others: &[&Bucket]) -> Vec<Row<'_>> {
        let is_standard = |depth: usize| self.frames[depth].origin == Origin::Standard;
        let depths: Vec<usize> = (0..self.frames.len()).collect();
        let site = (0..self.focus).find(|&depth| !is_standard(depth)).unwrap_or(self.focus);
        let mut shown = vec![site.saturating_sub(1), site, self.focus];
        shown.extend(self.caller_of_sync().into_iter().flat_map(|depth| [depth - 1, depth]));
        shown.extend(
            self.focus.checked_sub(1).filter(|&called| called > site && self.frames[called].origin == Origin::Library),
        );
        shown.extend(depths.iter().skip(self.focus).take(CALLERS_SHOWN).filter(|&&depth| !is_standard(depth)));
        shown.extend(self.handler());
        shown.extend(others.iter().filter_map(|other| self.entry_from_package_of(other)));
        let turns = others.iter().filter_map(|other| self.departure_from(other)).chain(self.rare.panicking);
        shown.extend(turns.flat_map(|depth| [depth.saturating_sub(1), depth]));
        let mut rows = Vec::new();
        for run in depths.chunk_by(|a, b| shown.contains(a) == shown.contains(b)) {
            match run {
                // The frames inside the blocking call are the same for every wait of its kind, so no gap marks them.
                [0, ..] if !shown.contains(&0) => {}
                [first, _, ..] if !shown.contains(first) => rows.push(self.gap(run)),
                _ => rows.extend(run.iter().flat_map(|&depth| self.rows_at(depth))),
            }
        }
        rows.extend(self.rows_at(self.frames.len()));
        rows
    }

    /// The frame that waits in package sync. It says whose lock it is, even deep in the standard library.
    fn caller_of_sync(&self) -> Option<usize> {
        let package = |depth: usize| Symbol::new(&self.frames[depth].function).package;
        (1..self.focus)
            .find(|&depth| package(depth - 1) == "sync" && !matches!(package(depth), "sync" | "internal/sync"))
    }

    /// The innermost frame in the package where `other` waits. In a lock's holder, that frame has usually taken the
    /// lock.
    fn entry_from_package_of(&self, other: &Bucket) -> Option<usize> {
        let package = Symbol::new(&other.focus_frame()?.function).package;
        self.frames.iter().take(COMPARED_DEPTH).position(|frame| Symbol::new(&frame.function).package == package)
    }

    /// The lines that stand among the frames, each with the depth of the frame that follows it.
    pub fn remarks(&self) -> impl Iterator<Item = (usize, String)> {
        let panic = self.rare.panicking.map(|depth| (depth, "panic, raised in:".to_owned()));
        let frames = |count: Option<u32>| count.map_or("frames".to_owned(), |count| counted(count, "frame"));
        panic
            .into_iter()
            .chain(self.rare.elided.map(|gap| (gap.depth, format!("… {} that Go left out", frames(gap.count)))))
    }

    /// The remarks before a frame, and the frame. One past the last frame, there are only remarks.
    fn rows_at(&self, depth: usize) -> impl Iterator<Item = Row<'_>> {
        let remarks = self.remarks().filter(move |(at, _)| *at == depth).map(|(_, remark)| Row::Gap(remark));
        remarks.chain(self.frames.get(depth).map(|frame| Row::Frame { frame, is_focus: depth == self.focus }))
    }

    fn gap(&self, depths: &[usize]) -> Row<'_> {
        let package = |&depth: &usize| Symbol::new(&self.frames[depth].function).package;
        let first = package(&depths[0]);
        let of =
            if depths.iter().all(|depth| package(depth) == first) { format!(" of {first}") } else { String::new() };
        Row::Gap(match self.rare.elided.filter(|gap| depths.contains(&gap.depth)) {
            Some(gap) => format!("… {}", counted(depths.len() as u64 + u64::from(gap.count.unwrap_or(0)), "frame")),
            None => format!("… {}{of}", counted(depths.len(), "frame")),
        })
    }

    /// The innermost function that both stacks are in, at different lines.
    fn departure_from(&self, other: &Bucket) -> Option<usize> {
        self.frames.iter().take(COMPARED_DEPTH).position(|frame| {
            let mut same = other.frames.iter().take(COMPARED_DEPTH).filter(|other| other.function == frame.function);
            same.clone().next().is_some() && same.all(|other| other.line != frame.line)
        })
    }

    /// Where a request entered the code that it waits in: the outermost named function below the last dispatcher.
    /// The frame that called that function is given too: a closure is usually middleware, but may be the handler.
    fn handler(&self) -> Vec<usize> {
        let Some(focus) = self.focus_frame() else { return Vec::new() };
        let Some(dispatcher) = (self.focus + 1..self.frames.len()).find(|&depth| is_dispatcher(&self.frames[depth]))
        else {
            return Vec::new();
        };
        let kin = (self.focus..dispatcher).filter(|&depth| is_same_project(&self.frames[depth], focus));
        let is_named = |&depth: &usize| !Symbol::new(&self.frames[depth].function).is_closure;
        let named = kin.clone().rfind(is_named).unwrap_or(self.focus);
        kin.filter(|depth| (named..=named + 1).contains(depth)).collect()
    }
}

/// net/http's method for handlers, or what gRPC generates for each call: `_KV_Put_Handler`.
fn is_dispatcher(frame: &Frame) -> bool {
    let name = Symbol::new(&frame.function).name;
    name == "ServeHTTP" || (name.starts_with('_') && name.ends_with("_Handler"))
}

fn is_same_project(frame: &Frame, focus: &Frame) -> bool {
    let [root, focus_root] = [frame, focus].map(|frame| Symbol::new(&frame.function).package.split('/').take(2));
    match (frame.origin, focus.origin) {
        (Origin::Own, Origin::Own) => true,
        (Origin::Library, Origin::Library) => root.eq(focus_root),
        _ => false,
    }
}
