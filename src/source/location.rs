//! Names a place in the source as a dump would.

use std::sync::Arc;

use super::node::Node;
use crate::model::Frame;
use crate::model::code::Location;

/// The package of a node, as it is spelled in the names of its functions.
pub fn package_name(node: Node<'_>) -> &str {
    let (package, declared) = (node.program.package(&node.file.folder), node.file.package_name());
    let path = package.dump_name.get().or(package.import_path.as_ref());
    path.filter(|_| declared != "main").map_or(declared, String::as_str)
}

/// The folder of a node's file as the dumps spell it, or else its package. It ends with a separator.
pub fn folder(node: Node) -> String {
    let spelled = node.program.package(&node.file.folder).dump_folder.get();
    spelled.cloned().unwrap_or_else(|| format!("{}/", package_name(node)))
}

/// A line in the function around `node`. `folder` ends with a separator.
pub fn location(folder: &str, node: Node, line: u32) -> Location {
    let function = format!("{}.{}", package_name(node), node.function().map_or("init".to_owned(), function_name));
    Arc::new(Frame::new(function.into(), format!("{folder}{}", node.file.name).into(), line))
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
