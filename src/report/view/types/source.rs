//! Lines of `--source`, which a form must ask for either as private or as fit to post.

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::bucket::BucketId;

/// Lines of the program's source. Only the terminal shows them while they are private.
#[derive(JsonSchema)]
#[schemars(with = "Vec<SourceListing>")]
pub struct Source {
    listings: Vec<SourceListing>,
    is_private: bool,
}

impl Source {
    pub(in crate::report::view) fn new(listings: Vec<SourceListing>, is_private: bool) -> Source {
        Source { listings, is_private }
    }

    pub fn to_post(&self) -> &[SourceListing] {
        if self.is_private { &[] } else { &self.listings }
    }

    pub fn for_screen(&self) -> &[SourceListing] {
        &self.listings
    }
}

impl Serialize for Source {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_post().serialize(serializer)
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Listing")]
pub struct SourceListing {
    /// The stack that it explains.
    pub bucket: BucketId,
    /// Such as "Waits at events.go:44".
    pub title: String,
    /// The number of the line that matters.
    pub line: u32,
    /// The number of the first of `lines`.
    pub first_line: u32,
    pub lines: Vec<String>,
}
