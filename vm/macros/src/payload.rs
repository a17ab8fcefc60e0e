//! The `unsafe` impls behind `traverse!` and `class!`. They are sound for any input, and coming from
//! this crate lets them be used where `unsafe` is forbidden.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Expr, Ident, LitStr, Member, Token, Type, bracketed};

/// `Type, [field, …]`.
pub struct Fields {
    owner: Type,
    fields: Vec<Member>,
}

fn bracketed_fields(input: ParseStream) -> syn::Result<Vec<Member>> {
    let list;
    bracketed!(list in input);
    let fields = list.parse_terminated(Member::parse, Token![,])?;
    Ok(fields.into_iter().collect())
}

impl Parse for Fields {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let owner = input.parse()?;
        input.parse::<Token![,]>()?;
        let fields = bracketed_fields(input)?;
        Ok(Self { owner, fields })
    }
}

impl Fields {
    pub fn expand(&self) -> TokenStream {
        let Self { owner, fields } = self;
        // SAFETY: a struct owns its fields, and the pattern refuses one that is named twice.
        quote! {
            unsafe impl ::minipy_vm::heap::Traverse for #owner {
                fn traverse(&self, _visit: ::minipy_vm::heap::Visit) {
                    let Self { #(#fields: _,)* .. } = self;
                    #(::minipy_vm::heap::Traverse::traverse(&self.#fields, _visit);)*
                }
            }
        }
    }
}

/// `Type = SHAPE, "name", [field, …], option: value, …`, in which the shape is optional.
pub struct Class {
    contents: Fields,
    shape: Option<Ident>,
    name: LitStr,
    options: Vec<(Ident, Expr)>,
}

impl Parse for Class {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let owner = input.parse()?;
        let shape = match input.parse::<Option<Token![=]>>()? {
            Some(_) => Some(input.parse()?),
            None => None,
        };
        input.parse::<Token![,]>()?;
        let name = input.parse()?;
        input.parse::<Token![,]>()?;
        let fields = bracketed_fields(input)?;

        let mut options = Vec::new();
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let option = input.parse()?;
            input.parse::<Token![:]>()?;
            options.push((option, input.parse()?));
        }
        Ok(Self {
            contents: Fields { owner, fields },
            shape,
            name,
            options,
        })
    }
}

impl Class {
    pub fn expand(&self) -> TokenStream {
        let traverse = self.contents.expand();
        let owner = &self.contents.owner;
        let name = &self.name;
        let has_references = !self.contents.fields.is_empty();
        let shape = self.shape.iter();
        let options = self
            .options
            .iter()
            .map(|(option, value)| quote!(.#option(#value)));
        // SAFETY: the class is this type's alone, and only the vm can name a fixed shape.
        quote! {
            #traverse

            unsafe impl ::minipy_vm::Payload for #owner {
                #(const SHAPE: ::minipy_vm::runtime::ShapeId = ::minipy_vm::seams::layout::shapes::#shape;)*

                #[inline(always)]
                fn native() -> &'static ::minipy_vm::NativeClass {
                    static NATIVE: ::minipy_vm::NativeClass = {
                        let plain = unsafe { ::minipy_vm::NativeClass::new::<#owner>(#name, #has_references) };
                        plain #(#options)*
                    };
                    &NATIVE
                }
            }
        }
    }
}
