//! The bases of the classes in `_blake2.py`. Their two libraries have the same interface, and no trait for it.

use std::ops::RangeInclusive;

use minipy_vm::prelude::*;

use super::GIL_MINSIZE;
use super::algorithms::State;
use super::hash::Hash;
use crate::support::c_types::Unsigned;

pub fn module() -> Namespace {
    let namespace = Namespace::new("_blake2_states").value("_GIL_MINSIZE", GIL_MINSIZE);
    blake2s::declare(blake2b::declare(namespace))
}

fn at_most<'a>(size: usize, parameter: &str, given: Option<Data<'a>>) -> PyResult<Data<'a>> {
    let bytes = given.unwrap_or_default();
    if bytes.len() > size {
        raise!(ValueError, "maximum {parameter} length is {size} bytes");
    }
    Ok(bytes)
}

fn within(
    range: RangeInclusive<usize>,
    parameter: &str,
    given: Option<i32>,
    usual: usize,
) -> PyResult<usize> {
    let number = given.map_or(usual, |number| number as usize);
    if !range.contains(&number) {
        raise!(
            ValueError,
            "{parameter} must be between {} and {}",
            range.start(),
            range.end()
        );
    }
    Ok(number)
}

macro_rules! variant {
    ($name:ident, $class_name:literal, $library:ident, $offset_bits:literal) => {
        mod $name {
            use $library::{BLOCKBYTES, KEYBYTES, OUTBYTES, PERSONALBYTES, Params, SALTBYTES};

            use super::*;

            derived_class!(class, $class_name, Hash::class(), Constructor::NATIVES);

            pub fn declare(namespace: Namespace) -> Namespace {
                // Unlike its base, it can be derived from.
                class().seal(false);
                let sizes = [SALTBYTES, PERSONALBYTES, KEYBYTES, OUTBYTES].map(Value::from);
                let name = concat!(stringify!($name), "_sizes");
                namespace.classes([class()]).value(name, Tuple::new(sizes))
            }

            impl State for $library::State {
                fn update(&mut self, data: &[u8]) {
                    self.update(data);
                }

                fn finish(&self, output: &mut [u8]) {
                    output.copy_from_slice(self.finalize().as_bytes());
                }

                fn duplicate(&self) -> Box<dyn State> {
                    Box::new(self.clone())
                }
            }

            struct Constructor;

            #[natives]
            impl Constructor {
                /// Make a hash object, which has been given `data`.
                #[expect(clippy::too_many_arguments, reason = "they are Python's")]
                fn __new__(
                    thread: &mut Thread,
                    class: Subclass<Hash>,
                    #[named] data: Option<&Value>,
                    #[keyword] digest_size: Option<i32>,
                    #[keyword] key: Option<Data>,
                    #[keyword] salt: Option<Data>,
                    #[keyword] person: Option<Data>,
                    #[keyword] fanout: Option<i32>,
                    #[keyword] depth: Option<i32>,
                    #[keyword] leaf_size: Option<Unsigned<u32>>,
                    #[keyword] node_offset: Option<Unsigned<u64>>,
                    #[keyword] node_depth: Option<i32>,
                    #[keyword] inner_size: Option<i32>,
                    #[keyword] last_node: Option<bool>,
                    #[keyword] _usedforsecurity: Option<bool>,
                    #[keyword] string: Option<&Value>,
                ) -> PyResult<Ref<Hash>> {
                    let digest_size = within(1..=OUTBYTES, "digest_size", digest_size, OUTBYTES)?;
                    let node_offset = node_offset.map_or(0, |offset| offset.0);
                    if node_offset > u64::MAX >> (64 - $offset_bits) {
                        raise!(OverflowError, "node_offset is too large");
                    }
                    let state = Params::new()
                        .hash_length(digest_size)
                        .salt(&at_most(SALTBYTES, "salt", salt)?)
                        .personal(&at_most(PERSONALBYTES, "person", person)?)
                        .key(&at_most(KEYBYTES, "key", key)?)
                        .fanout(within(0..=255, "fanout", fanout, 1)? as u8)
                        .max_depth(within(1..=255, "depth", depth, 1)? as u8)
                        .max_leaf_length(leaf_size.map_or(0, |size| size.0))
                        .node_offset(node_offset)
                        .node_depth(within(0..=255, "node_depth", node_depth, 0)? as u8)
                        .inner_hash_length(within(0..=OUTBYTES, "inner_size", inner_size, 0)?)
                        .last_node(last_node.unwrap_or(false))
                        .to_state();

                    let hash = class.make(Hash {
                        name: stringify!($name),
                        block_size: BLOCKBYTES,
                        digest_size,
                        state: Guarded::new(Box::new(state)),
                    });
                    hash.begin(thread, data, string)?;
                    Ok(hash)
                }
            }
        }
    };
}

variant!(blake2b, "_blake2_states.blake2b", blake2b_simd, 64);
variant!(blake2s, "_blake2_states.blake2s", blake2s_simd, 48);
