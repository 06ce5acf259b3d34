//! Keeps one copy of a value that many stacks have.

use std::borrow::Borrow;
use std::hash::Hash;

use foldhash::HashSet;

/// The copy of `value` in `copies`, which is added if there is none.
pub fn shared<T, Shared>(copies: &mut HashSet<Shared>, value: impl Borrow<T> + Into<Shared>) -> Shared
where
    T: ?Sized + Eq + Hash,
    Shared: Borrow<T> + Clone + Eq + Hash,
{
    if let Some(known) = copies.get(value.borrow()) {
        return known.clone();
    }
    let new: Shared = value.into();
    copies.insert(new.clone());
    new
}
