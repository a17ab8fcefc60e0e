//! Reading the markers of a native. Rust does not know them, so each is removed as it is read.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Ident, LitStr, Meta};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Plain,
    Static,
    ClassMethod,
    Getter,
    Setter,
}

impl Role {
    pub fn take(markers: &mut Vec<Attribute>, function: &Ident) -> Self {
        if take_flag(markers, "getter") {
            Self::Getter
        } else if take_flag(markers, "setter") {
            Self::Setter
        } else if take_flag(markers, "classmethod") {
            Self::ClassMethod
        } else if take_flag(markers, "staticmethod") || function == "__new__" {
            Self::Static
        } else {
            Self::Plain
        }
    }
}

impl ToTokens for Role {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::Plain => quote!(Plain),
            Self::Static => quote!(Static),
            Self::ClassMethod => quote!(ClassMethod),
            Self::Getter => quote!(Getter),
            Self::Setter => quote!(Setter),
        });
    }
}

fn take(markers: &mut Vec<Attribute>, name: &str) -> Option<Attribute> {
    let index = markers
        .iter()
        .position(|marker| marker.path().is_ident(name))?;
    Some(markers.remove(index))
}

pub fn take_flag(markers: &mut Vec<Attribute>, name: &str) -> bool {
    take(markers, name).is_some()
}

/// The expression in `#[name = …]`.
pub fn take_name(markers: &mut Vec<Attribute>) -> syn::Result<Option<TokenStream>> {
    let Some(marker) = take(markers, "name") else {
        return Ok(None);
    };
    let name = &marker.meta.require_name_value()?.value;
    Ok(Some(name.to_token_stream()))
}

/// The text in `#[defaults = "…"]`.
pub fn take_defaults(markers: &mut Vec<Attribute>) -> syn::Result<Option<LitStr>> {
    let Some(marker) = take(markers, "defaults") else {
        return Ok(None);
    };
    let text = &marker.meta.require_name_value()?.value;
    syn::parse2(text.to_token_stream()).map(Some)
}

/// An expression of type `Option<NativeId>`.
pub fn take_id(markers: &mut Vec<Attribute>) -> syn::Result<TokenStream> {
    let Some(marker) = take(markers, "id") else {
        return Ok(quote!(None));
    };
    let variant: Ident = marker.parse_args()?;
    Ok(quote!(Some(::minipy_vm::NativeId::#variant)))
}

/// A variant of `Effects`. `leaf_effects` is what a plain `#[leaf]` means in this block.
pub fn take_effects(
    markers: &mut Vec<Attribute>,
    role: Role,
    leaf_effects: &TokenStream,
) -> syn::Result<TokenStream> {
    let leaf = take(markers, "leaf");
    let looks_at_frames = take_flag(markers, "frames");
    match leaf.map(|marker| marker.meta) {
        Some(promise @ Meta::List(_)) => promised_effects(&promise),
        _ if role == Role::Getter && !looks_at_frames => Ok(quote!(Reads)),
        Some(_) => Ok(leaf_effects.clone()),
        None => Ok(quote!(Anything)),
    }
}

/// The variant of `Effects` that `leaf(…)` stands for.
pub fn promised_effects(marker: &Meta) -> syn::Result<TokenStream> {
    let list = marker.require_list()?;
    if list.path.is_ident("leaf") {
        match list.parse_args::<Ident>()?.to_string().as_str() {
            "pure" => return Ok(quote!(Pure)),
            "reads" => return Ok(quote!(Reads)),
            "changes_receiver" => return Ok(quote!(ChangesReceiver)),
            "io" => return Ok(quote!(Io)),
            _ => {}
        }
    }
    Err(syn::Error::new_spanned(
        marker,
        "expected `leaf(pure)`, `leaf(reads)`, `leaf(changes_receiver)` or `leaf(io)`",
    ))
}

/// The text of the `///` comments, as a constant expression. They stay, for `cargo doc`.
pub fn docstring(markers: &[Attribute]) -> TokenStream {
    let mut pieces = Vec::new();
    for marker in markers {
        let Meta::NameValue(comment) = &marker.meta else {
            continue;
        };
        if !comment.path.is_ident("doc") {
            continue;
        }
        if !pieces.is_empty() {
            pieces.push(quote!("\n"));
        }
        let line = comment.value.to_token_stream();
        pieces.push(match syn::parse2::<LitStr>(line.clone()) {
            Ok(literal) => {
                let text = literal.value();
                text.strip_prefix(' ').unwrap_or(&text).to_token_stream()
            }
            // Such as `#[doc = concat!(…)]`.
            Err(_) => line,
        });
    }
    quote!(concat!(#(#pieces),*))
}
