//! How sure it is that a location is the dump's, and not a logger's `caller=main.go:41`.

/// From the least sure to the most. Every piece but a location is `Proved`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// It stands amid other text, and nothing speaks for it.
    Unsupported,
    /// It is indented, as Go prints it, or follows Delve's `at`.
    SetOff,
    /// The same text precedes it as preceded the latest call.
    LikeItsCall,
    SetOffLikeItsCall,
    /// It ends its line or touches the piece before it, where nothing but the dump would print one.
    Firm,
    /// It has a `+0x` offset.
    Proved,
}

impl Certainty {
    /// That of a location with nothing after it.
    pub fn alone(has_offset: bool) -> Certainty {
        if has_offset { Certainty::Proved } else { Certainty::Firm }
    }

    pub fn is_firm(self) -> bool {
        self >= Certainty::Firm
    }
}
