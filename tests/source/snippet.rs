//! Reads Go snippets as the source of made-up stacks.

use std::sync::Arc;

use gdiff::model::code::{Code, CodeLine};
use gdiff::model::{Frame, Stack, Wait};
use gdiff::source::Folders;

use crate::common::Folder;

pub const HEAD: &str = "package shop\nimport (\"context\"; \"os\"; \"os/signal\"; \"sync\"; \"time\")\n";
pub const PATH: &str = "/build/shop/shop.go";

/// A module with one package, whose file is `HEAD` and then `body`.
pub fn module(body: &str) -> Folder {
    let folder = Folder::new();
    folder.write("go.mod", "module a.io/app\n").write("shop/shop.go", format!("{HEAD}{body}\n"));
    folder
}

/// A frame of `function` at the line of `body` that has `mark`.
pub fn frame(body: &str, function: &str, mark: &str) -> Arc<Frame> {
    let index = format!("{HEAD}{body}").lines().position(|line| line.contains(mark)).unwrap();
    Arc::new(Frame::new(format!("a.io/app/shop.{function}").into(), PATH.into(), index as u32 + 1))
}

pub fn read(folder: &Folder, frames: &[Arc<Frame>], wait: Wait) -> Code {
    let stack = Stack::new(frames.to_vec(), None);
    Folders::new(&[folder.path().to_owned()]).unwrap().read([(&stack, wait)].into_iter())
}

/// Describes the line marked `//!`, where `function` waits, or calls the standard function `inner`.
pub fn describe<T>(body: &str, function: &str, doing: Result<Wait, &str>, describe: impl Fn(&CodeLine) -> T) -> T {
    let own = frame(body, function, "//!");
    let inner = doing.err().map(|inner| Arc::new(Frame::new(inner.into(), "/go/src/x/x.go".into(), 1)));
    let frames: Vec<_> = inner.into_iter().chain([own.clone()]).collect();
    describe(read(&module(body), &frames, doing.unwrap_or(Wait::Unknown)).at(&own).expect(body))
}
