//! Which variable each name means.
//!
//! A list, set or dict comprehension is a scope but not a function: its variables get registers of
//! their own in the frame of its *host*, the nearest scope that has a frame.

mod collect;
mod future;
mod lint;
mod resolve;
pub mod symbols;
mod table;

pub(crate) use table::*;

use crate::error::{Result, Warning};
use crate::options::CompileFlags;
use crate::tree::{Arena, Root};

pub(crate) fn analyze<'a>(
    arena: &'a Arena,
    root: &Root<'a>,
    flags: CompileFlags,
    warnings: &mut Vec<Warning>,
) -> Result<Scopes<'a>> {
    let futures = future::find(root)?;
    let mut scopes = Scopes::new(arena, flags | futures.flags);
    let suspicions = collect::collect(&mut scopes, root, futures.preamble)?;
    resolve::resolve(&mut scopes)?;
    warnings.extend(suspicions);
    Ok(scopes)
}
