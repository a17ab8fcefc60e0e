//! What to try for each cause.

use super::Cause;

impl Cause {
    /// Whether minipy is at fault, and not the script.
    pub fn is_minipys_fault(self) -> bool {
        matches!(self, Self::Compiler | Self::Interpreter)
    }

    pub fn advice(self) -> &'static str {
        match self {
            Self::ChangingTypes => "Convert once, before the loop.",
            Self::ManyClasses => "Group the objects by class, or give them one class.",
            Self::ManyFunctions => "Group the work by function.",
            Self::ManyPaths => "Look the answer up in a table.",
            Self::Exceptions => "Test first, or use a call with a default, such as `dict.get`.",
            Self::LinearSearch => "Keep the items in a set or a dict.",
            Self::Copying => "Use `append` and `join`, or a deque.",
            Self::BigIntegers => "Reduce or mask the number at each step.",
            Self::Native => {
                "Do it less often or on less data: move it out of the loop, or keep its result."
            }
            Self::Allocation => "Make fewer: reuse an object, or iterate without building one.",
            Self::Library => "Call it less often: move set-up out of the loop, or keep its result.",
            Self::Importing => {
                "Import it inside the function that needs it, or import only a part."
            }
            Self::Collector => {
                "Call `gc.disable()` while they are made, and `gc.freeze()` afterwards."
            }
            Self::Parsing => {
                "Call `compile` once and reuse the code, and let minipy write `__pycache__`."
            }
            Self::Invalidation => "Make that change once, before the hot code runs.",
            Self::Compiler => "minipy is at fault, not the script. `--tier2=off` may be faster.",
            Self::Interpreter => {
                "minipy is at fault, not the script. Do this less often if you can."
            }
            Self::MachineCode => "This is as fast as minipy makes it. Only less work will help.",
        }
    }
}
