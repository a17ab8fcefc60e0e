//! Everything written in Python that the vm calls. It is for what is long to say in Rust and never
//! hot, and for the loops that tier 2 should see. A module is imported on its first use.

use super::{import_module, internal};
use crate::NativeDef;
use crate::prelude::*;

macro_rules! functions {
    ($($module:literal { $($id:ident: $($name:literal).+,)* })*) => {
        #[derive(Clone, Copy, Debug)]
        pub enum Embedded {
            $($($id,)*)*
        }

        impl Embedded {
            pub const ALL: &[Self] = &[$($(Self::$id,)*)*];

            /// Its module, and the attributes that lead from there to it.
            pub fn place(self) -> (&'static str, &'static [&'static str]) {
                match self {
                    $($(Self::$id => ($module, &[$($name),+]),)*)*
                }
            }
        }
    };
}

functions! {
    "_minipy.awaitables" {
        NextOrDefault: "NextOrDefault",
    }
    "_minipy.groups" {
        MergeRaised: "merge_raised",
        SplitCaught: "split_caught",
    }
    "_minipy.importing" {
        AddSpec: "add_spec",
        FindAndLoad: "find_and_load",
        IsImportCustomized: "is_customized",
    }
    "_minipy.loops" {
        FilterLoop: "filtered",
        GreatestLoop: "greatest",
        KeysLoop: "keys",
        LeastLoop: "least",
        MapLoop: "mapped",
        ReduceLoop: "reduced",
    }
    "_minipy.ranges" {
        LongRangeItem: "Long"."__getitem__",
        RangeCount: "Range"."count",
        RangeIndex: "Range"."index",
        SliceIndices: "indices",
    }
    "_minipy.reports" {
        ReportUncaught: "uncaught",
        ReportUnraisable: "unraisable",
    }
    "_minipy.templates" {
        Interpolation: "Interpolation",
        Template: "Template"."_of",
    }
    "_minipy.trees" {
        DropDocstrings: "drop_docstrings",
        FoldTree: "fold",
    }
    "_ast" {
        NodeClasses: "_get_classes",
        NodeSingletons: "_get_singletons",
    }
    "_codecs" {
        KnownTextCodec: "_text_codecs"."get",
        LookUpCodec: "lookup",
        LookUpTextCodec: "_text_codec",
        LookUpErrorHandler: "lookup_error",
    }
    "_frozen_importlib" {
        ModuleRepr: "_module_repr",
    }
    "_typing" {
        GenericBase: "_declare_generic_base",
        ParamSpec: "_declare_param_spec",
        SetTypeParamDefault: "_declare_default",
        SetTypeParams: "_declare_parameters",
        TypeAlias: "_declare_alias",
        TypeVar: "_declare_type_var",
        TypeVarTuple: "_declare_type_var_tuple",
    }
    "_warnings" {
        Warn: "warn",
    }
    "typing" {
        CheckType: "_type_check",
    }
    "warnings" {
        WarnExplicit: "warn_explicit",
        WarnNeverAwaited: "_warn_unawaited_coroutine",
    }
}

impl Embedded {
    pub fn load(self, thread: &mut Thread) -> PyResult {
        let (module, path) = self.place();
        if let Some(own) = module.strip_prefix("_minipy.") {
            return internal(thread, own, path);
        }
        thread.leave_leaf()?;
        let mut found = import_module(thread, module)?;
        for &name in path {
            found = protocol::get_attr(thread, &found, Str::intern(name))?;
        }
        Ok(found)
    }

    pub fn call(self, thread: &mut Thread, args: &[Value]) -> PyResult {
        let function = self.load(thread)?;
        protocol::call(thread, &function, args)
    }
}

type Methods = &'static [NativeDef];

pub(crate) const BUILTINS: Methods = in_python!("interactive", "Builtins", Plain: breakpoint help);
pub(crate) const RECORD: Methods =
    in_python!("records", "Record", Static: __new__, Plain: __repr__ __reduce__ __replace__);

pub(crate) const RANGE: Methods = in_python!("ranges", "Range", Plain: __reduce__);
pub(crate) const LONG_RANGE: Methods = in_python!("ranges", "Long",
    Plain: __len__ __bool__ __getitem__ __contains__ __reversed__ __eq__ __hash__ __repr__);

pub(crate) const ARRAY: Methods = in_python!("arrays", "Array",
    Plain: __repr__ __reduce_ex__ __deepcopy__ fromfile tofile fromunicode tounicode);

pub(crate) const GROUP: Methods = in_python!("groups", "Group", Plain: split subgroup);
pub(crate) const SYNTAX_ERROR: Methods =
    in_python!("exceptions", "Syntax", Plain: __init__ __str__);
pub(crate) const DECODE_ERROR: Methods =
    in_python!("exceptions", "Decode", Plain: __init__ __str__);
pub(crate) const ENCODE_ERROR: Methods =
    in_python!("exceptions", "Encode", Plain: __init__ __str__);
pub(crate) const TRANSLATE_ERROR: Methods =
    in_python!("exceptions", "Translate", Plain: __init__ __str__);
