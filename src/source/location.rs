//! Names a place in the source as a dump would.

use std::sync::Arc;

use super::file::{File, Node};
use super::program::Program;
use crate::model::Frame;
use crate::model::code::Location;

impl Program {
    /// The package of `file`, as it is spelled in the names of its functions.
    pub fn package_name<'p>(&'p self, file: &'p File) -> &'p str {
        let package = self.package_of(file);
        let path = package.dump_name.get().or(package.import_path.as_ref());
        path.filter(|_| file.package_name() != "main").map_or(file.package_name(), String::as_str)
    }

    pub fn location(&self, node: Node) -> Location {
        let package = self.package_of(node.file);
        let folder = package.dump_folder.get().cloned().unwrap_or_else(|| format!("{}/", self.package_name(node.file)));
        self.location_in(&folder, node)
    }

    /// `folder` ends with its separator.
    pub fn location_in(&self, folder: &str, node: Node) -> Location {
        let function = node.function().map_or("init".to_owned(), function_name);
        let function = format!("{}.{function}", self.package_name(node.file));
        Arc::new(Frame::new(function.into(), format!("{folder}{}", node.file.name).into(), node.line()))
    }
}

/// A frame's path up to its file's name.
pub fn dump_folder(frame: &Frame) -> &str {
    frame.file.trim_end_matches(|letter| letter != '/' && letter != '\\')
}

/// Such as `(*Bus).Start.func1`.
fn function_name(function: Node) -> String {
    let Some(name) = function.child("name").map(Node::text) else {
        let Some(outer) = function.function() else { return "init.func1".to_owned() };
        let literals = outer.own_descendants().filter(|&node| node != outer && node.is("func_literal"));
        let number = literals.take_while(|&literal| literal != function).count() + 1;
        return format!("{}.{}{number}", function_name(outer), if outer.is("func_literal") { "" } else { "func" });
    };
    let receiver_has = |kind| function.child("receiver").is_some_and(|list| list.descendants().any(|it| it.is(kind)));
    let generic =
        if receiver_has("generic_type") || function.child("type_parameters").is_some() { "[...]" } else { "" };
    match function.receiver_name() {
        Some(receiver) if receiver_has("pointer_type") => format!("(*{receiver}{generic}).{name}"),
        Some(receiver) => format!("{receiver}{generic}.{name}"),
        None => format!("{name}{generic}"),
    }
}
