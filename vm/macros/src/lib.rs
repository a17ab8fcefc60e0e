//! `#[natives]`: makes the functions of an `impl` block callable from Python.
//!
//! A native says everything about itself in one place:
//!
//! ```text
//! /// Return the square root of x.     its `__doc__`
//! #[leaf(pure)]                        its effects
//! #[id(Sqrt)]                          its id, if an optimizer has a rule for it
//! fn sqrt(x: f64) -> PyResult<f64>     its signature
//! ```
//!
//! **Signature.** A `&mut Thread` is supplied; `Option<T>` may be left out, and `Maybe<T>` may also be
//! `None`; `&[Value]` collects `*args` and `Keywords` collects `**kwargs`. A parameter is positional
//! only, unless it is marked `#[named]` (either way) or `#[keyword]` (by keyword only). `#[named]` on a
//! function marks all of its parameters. `#[name = "…"]` renames a function or a parameter.
//! `#[defaults = "sep=' ', maxsplit=-1"]` tells `inspect` what optional parameters stand for when left out, and
//! `#[unlisted]` hides from it the `Keywords` that a constructor takes only for a subclass's sake.
//!
//! **Role.** A function may be marked `#[getter]`, `#[setter]` (named `set_…`), `#[classmethod]` or
//! `#[staticmethod]`.
//!
//! **Effects.** `#[leaf]` promises that the function fails before it has any effect, so that compiled
//! code may call it without writing its frames out. `#[leaf(pure)]`, `#[leaf(reads)]`,
//! `#[leaf(changes_receiver)]` and `#[leaf(io)]` promise more: see `minipy_vm::Effects`. A block that
//! starts with `#[natives(leaf(pure))]` promises that of each plain `#[leaf]` in it. A getter is taken
//! to be `#[leaf(reads)]`, unless it is marked `#[frames]` because it looks at them.

mod attributes;
mod payload;
mod signature;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Ident, ImplItem, ImplItemFn, ItemImpl, Meta, parse_macro_input};

use attributes::Role;
use signature::Signature;

#[proc_macro_attribute]
pub fn natives(
    arguments: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    let block = parse_macro_input!(item as ItemImpl);
    expand(arguments.into(), block)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// See `minipy_vm::traverse!`.
#[proc_macro]
pub fn implement_traverse(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    parse_macro_input!(input as payload::Fields).expand().into()
}

/// See `minipy_vm::class!`.
#[proc_macro]
pub fn implement_payload(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    parse_macro_input!(input as payload::Class).expand().into()
}

fn expand(arguments: TokenStream, mut block: ItemImpl) -> syn::Result<TokenStream> {
    let leaf_effects = if arguments.is_empty() {
        quote!(Leaf)
    } else {
        attributes::promised_effects(&syn::parse2::<Meta>(arguments)?)?
    };

    let owner = block.self_ty.clone();
    let mut definitions = Vec::new();
    for item in &mut block.items {
        if let ImplItem::Fn(function) = item {
            definitions.push(define(&owner, function, &leaf_effects)?);
        }
    }

    Ok(quote! {
        #block
        impl #owner {
            pub const NATIVES: &'static [::minipy_vm::NativeDef] = &[#(#definitions),*];
        }
    })
}

/// Takes the markers off a function, and gives its `NativeDef`.
fn define(
    owner: &syn::Type,
    function: &mut ImplItemFn,
    leaf_effects: &TokenStream,
) -> syn::Result<TokenStream> {
    let ident = function.sig.ident.clone();
    let markers = &mut function.attrs;
    let role = Role::take(markers, &ident);
    let effects = attributes::take_effects(markers, role, leaf_effects)?;
    let id = attributes::take_id(markers)?;
    let doc = attributes::docstring(markers);
    let name = match attributes::take_name(markers)? {
        Some(given) => given,
        None => default_name(&ident, role).to_token_stream(),
    };
    if role == Role::Setter {
        markers.push(syn::parse_quote!(#[allow(non_snake_case)]));
    }

    // Messages name a constructor by its class.
    let subject = if ident == "__new__" || ident == "__init__" {
        let class = owner.to_token_stream().to_string().to_lowercase();
        class.to_token_stream()
    } else {
        name.clone()
    };
    let signature = Signature::take(function)?;
    let parameters = signature.as_python();
    let binder = signature.binder(&subject);
    let conversions = &signature.conversions;
    let arguments = &signature.arguments;

    Ok(quote! {
        ::minipy_vm::NativeDef {
            name: #name,
            id: #id,
            role: ::minipy_vm::Role::#role,
            effects: ::minipy_vm::Effects::#effects,
            parameters: #parameters,
            doc: #doc,
            call: {
                #binder
                // Unlike a closure, it has its own name in profiles and in the linker's order.
                #[allow(non_snake_case, unused_variables)]
                fn #ident(thread: &mut ::minipy_vm::Thread, args: ::minipy_vm::Args) -> ::minipy_vm::PyResult {
                    let bound = SIGNATURE.bind(args)?;
                    #(#conversions)*
                    ::minipy_vm::IntoResult::into_result(<#owner>::#ident(#(#arguments),*))
                }
                #ident
            },
        }
    })
}

fn default_name(function: &Ident, role: Role) -> String {
    let written = function.to_string();
    let prefix = if role == Role::Setter { "set_" } else { "r#" };
    written.strip_prefix(prefix).unwrap_or(&written).into()
}
