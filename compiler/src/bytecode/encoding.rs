//! How the parts of bytecode are encoded, and decoded no sooner than they are needed.

use std::cell::OnceCell;
use std::rc::Rc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("bytecode has no part that cannot be encoded")
}

/// Serde's own way to an `Rc<str>` allocates twice.
pub(super) fn shared_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Rc<str>, D::Error> {
    <&str>::deserialize(deserializer).map(Rc::from)
}

pub(super) fn shared_texts<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<Rc<str>>, D::Error> {
    Vec::<&str>::deserialize(deserializer).map(|texts| texts.into_iter().map(Rc::from).collect())
}

/// A part that stays encoded until its first use. Most functions of a library are never called,
/// and most positions are never looked at.
#[derive(Clone, Debug)]
pub struct Lazy<T> {
    /// It is boxed, so that a part that is never used takes little room.
    value: OnceCell<Box<T>>,
    encoded: &'static [u8],
}

impl<T: Deserialize<'static>> Lazy<T> {
    pub fn new(value: T) -> Self {
        Self {
            value: Box::new(value).into(),
            encoded: &[],
        }
    }

    #[inline]
    pub fn get(&self) -> &T {
        self.value
            .get_or_init(|| postcard::from_bytes(self.encoded).expect("`store` encoded this part"))
    }
}

impl<T: Serialize> Serialize for Lazy<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.value.get() {
            Some(value) => serializer.serialize_bytes(&encode(value)),
            None => serializer.serialize_bytes(self.encoded),
        }
    }
}

impl<'de: 'static, T> Deserialize<'de> for Lazy<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self {
            value: OnceCell::new(),
            encoded: Deserialize::deserialize(deserializer)?,
        })
    }
}
