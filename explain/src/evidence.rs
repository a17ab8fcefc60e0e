//! All that is gathered while the program runs.

use crate::places::Places;
use crate::profile::Profile;
use crate::revocations::Revocations;
use crate::sites::Sites;
use crate::traces::Traces;

#[derive(Default)]
pub struct Evidence {
    pub places: Places,
    pub sites: Sites,
    pub traces: Traces,
    pub profile: Profile,
    pub revocations: Revocations,
    pub has_tier2: bool,
}
