//! What identifiers and expressions mean, by Go's rules. Every answer is certain or absent.
//!
//! A variable, field, constant, type or function is known by the identifier that declares it.

mod names;
mod types;
mod uses;

pub use self::names::{
    Scope, is_builtin, is_callable_from_outside, is_public, is_standard_package, local, only, qualified_call, scope_of,
};
pub use self::types::{
    COND, LOCK_METHODS, Type, callee, entries, initial_value, is_cond, member, resolve, type_named, type_of,
    type_of_variable,
};
pub use self::uses::{Mentions, field_given, referent, uses};
