//! Where a variable, field or function is used.

use super::file::Node;
use super::names::{Scope, is_exported, only, scope_of};
use super::program::Program;
use super::types::{Type, entries};

impl Program {
    /// The expressions and keys of struct literals, in its own package, that stand for what `name` declares.
    /// Nothing if one of that spelling may or may not.
    pub fn uses<'p>(&'p self, name: Node<'p>) -> Option<Vec<Node<'p>>> {
        let mentions = match name.function().filter(|_| scope_of(name) == Scope::Local) {
            Some(function) if self.is_sound(name) => {
                function.descendants().filter(|it| it.text() == name.text()).collect()
            }
            Some(_) => return None,
            None => self.mentions(name.file, name.text())?,
        };
        self.uses_among(name, mentions)
    }

    pub fn uses_among<'p>(&'p self, name: Node<'p>, mentions: Vec<Node<'p>>) -> Option<Vec<Node<'p>>> {
        let is_member = name.is("field_identifier");
        let mut uses = Vec::new();
        for mention in mentions.into_iter().filter(|&it| it != name && it.kind().ends_with("identifier")) {
            let used = if mention.field() == "field" { mention.parent()? } else { mention };
            let is_in_other_package = mention.file.folder != name.file.folder;
            let may_be = match mention.field() {
                // It declares something else, which may be this one's twin under other build tags.
                "name" => false,
                "field" => is_member || is_in_other_package,
                "key" if mention.is("identifier") => is_member != self.is_map_key(mention),
                _ => !is_member && !is_in_other_package,
            };
            if may_be && self.is_use_of(used, name)? {
                uses.push(used);
            }
        }
        Some(uses)
    }

    /// The identifier that declares what an expression, or a key in a struct literal, stands for.
    pub fn referent<'p>(&'p self, used: Node<'p>) -> Option<Node<'p>> {
        let is_key = used.field() == "key" && !self.is_map_key(used);
        let found = match is_key {
            true => self.type_of(used.parent()?.parent()?).and_then(|literal| self.member(literal, used.text())),
            false => self.resolve(used),
        };
        // Only this package can declare a member that is not exported.
        let name = used.last_name().filter(|name| !is_exported(name) && (is_key || used.is("selector_expression")));
        found.or_else(|| {
            let mentions = self.mentions(used.file, name?)?;
            only(mentions.into_iter().filter(|it| it.is("field_identifier") && it.field() == "name"))
        })
    }

    /// The field that a value in a struct literal is given to, by key or by position.
    pub fn field_given<'p>(&'p self, value: Node<'p>) -> Option<Node<'p>> {
        let parent = value.parent()?;
        if parent.is("keyed_element") {
            return self.referent(parent.child("key").filter(|&key| key != value && !self.is_map_key(key))?);
        }
        let body = self.underlying(self.type_of(parent)?).filter(|body| body.is("struct_type"))?;
        entries(body).nth(value.position())?.0
    }

    /// Whether code in other packages can name it.
    pub fn is_public(&self, name: Node) -> bool {
        is_exported(name.text()) && scope_of(name) != Scope::Local && name.file.package_name() != "main"
    }

    fn is_use_of<'p>(&'p self, used: Node<'p>, name: Node<'p>) -> Option<bool> {
        let Some(found) = self.referent(used) else {
            let operand = used.child("operand")?;
            let is_foreign = matches!(self.type_of(operand), Some(Type::Foreign(..)));
            return (is_foreign || self.imported_as(operand).is_some()).then_some(false);
        };
        // A call through an interface may reach any method of its name.
        let may_dispatch = found.parent()?.is("method_elem") && name.parent()?.is("method_declaration");
        (!may_dispatch).then_some(found == name)
    }

    fn is_map_key<'p>(&'p self, key: Node<'p>) -> bool {
        let literal = key.parent().and_then(Node::parent).and_then(|literal| self.underlying(self.type_of(literal)?));
        literal.is_some_and(|literal| !literal.is("struct_type"))
    }

    fn is_sound(&self, node: Node) -> bool {
        node.file.is_trusted() && self.siblings(node.file).all(|file| file.is_some_and(|file| !file.misfits.get()))
    }
}

/// The call that calls an expression, if it is not used as a value.
pub fn call_of(called: Node<'_>) -> Option<Node<'_>> {
    called.ancestors().take(2).find(|call| call.called() == Some(called))
}
