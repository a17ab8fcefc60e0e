//! A call remembers which of its last callee's parameters its keywords are for.

use super::Quick;
use crate::prelude::*;

/// A byte for each of a call's first keywords.
#[derive(Clone, Copy, Default)]
pub(in crate::interp) struct KeywordPlaces([u8; size_of::<u64>()]);

impl KeywordPlaces {
    /// Any other byte is one more than a parameter's index.
    const UNKNOWN: u8 = 0;
    const NO_PARAMETER: u8 = u8::MAX;

    fn find(keywords: &[Value], callee: &Unit) -> Self {
        let mut places = Self::default();
        let keywords = keywords.iter().map_while(Value::downcast);
        for (place, keyword) in places.0.iter_mut().zip(keywords) {
            *place = match callee.parameter_for(keyword) {
                None => Self::NO_PARAMETER,
                Some(index) if index + 1 < Self::NO_PARAMETER.into() => index as u8 + 1,
                Some(_) => Self::UNKNOWN,
            };
        }
        places
    }

    /// As [`Unit::parameter_for`], of the keyword that has this position among the call's.
    #[inline(always)]
    pub fn parameter_for(
        self,
        position: usize,
        keyword: &Obj<Str>,
        callee: &Unit,
    ) -> Option<usize> {
        match self.0.get(position) {
            None | Some(&Self::UNKNOWN) => callee.parameter_for(keyword),
            Some(&Self::NO_PARAMETER) => None,
            Some(&place) => Some(usize::from(place) - 1),
        }
    }
}

impl Quick {
    /// For a call that has these keywords.
    #[inline(always)]
    pub(in crate::interp) fn keyword_places(
        &self,
        keywords: &[Value],
        callee: &Unit,
    ) -> KeywordPlaces {
        if self.tag.replace(callee.serial_number) != callee.serial_number {
            let places = KeywordPlaces::find(keywords, callee);
            self.words[1].set(u64::from_ne_bytes(places.0));
        }
        KeywordPlaces(self.words[1].get().to_ne_bytes())
    }
}
