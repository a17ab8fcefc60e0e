//! Calling C and being called by it, through libffi.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::null_mut;

use libffi_sys::*;
use minipy_vm::FromArg;
use minipy_vm::prelude::*;
use minipy_vm::runtime::lock::Entrance;
use minipy_vm::runtime::report;

use super::Address;
use super::memory::Block;
use crate::modules::thread::release_belongings;
use crate::support::foreign_calls::{call_in, call_out};

thread_local! {
    /// What `errno` is during the calls that ask for it, and was after the last one.
    static OWN_ERRNO: Cell<i32> = const { Cell::new(0) };
}

fn swap_errno(is_wanted: bool) {
    if is_wanted {
        // SAFETY: it is this thread's variable.
        unsafe { *libc::__errno_location() = OWN_ERRNO.replace(*libc::__errno_location()) };
    }
}

/// `None` is `void`.
fn scalar_type(letter: Option<char>) -> *mut ffi_type {
    match letter {
        None => &raw mut ffi_type_void,
        Some('b') => &raw mut ffi_type_sint8,
        Some('B') => &raw mut ffi_type_uint8,
        Some('h') => &raw mut ffi_type_sint16,
        Some('H') => &raw mut ffi_type_uint16,
        Some('i') => &raw mut ffi_type_sint32,
        Some('I') => &raw mut ffi_type_uint32,
        Some('f') => &raw mut ffi_type_float,
        Some('d') => &raw mut ffi_type_double,
        Some('g') => &raw mut ffi_type_longdouble,
        Some('F') => &raw mut ffi_type_complex_float,
        Some('D') => &raw mut ffi_type_complex_double,
        Some('G') => &raw mut ffi_type_complex_longdouble,
        Some(_) => &raw mut ffi_type_uint64,
    }
}

/// A description of a function for libffi, with all that it points to.
#[derive(Default)]
struct Signature {
    interface: Box<ffi_cif>,
    arguments: Vec<*mut ffi_type>,
    structures: Vec<(Box<ffi_type>, Vec<*mut ffi_type>)>,
}

impl Signature {
    /// See `passing_of`, in `c_calls.py`.
    fn type_of(&mut self, thread: &mut Thread, passing: &Value) -> PyResult<*mut ffi_type> {
        let Some([size, alignment, letters]) = passing.downcast::<Tuple>().map(|it| it.items())
        else {
            return Ok(scalar_type(
                <&str>::from_arg(thread, passing, "call")?.chars().next(),
            ));
        };
        let letters = <&str>::from_arg(thread, letters, "call")?.chars();
        let mut elements = Vec::from_iter(letters.map(Some).map(scalar_type));
        elements.push(null_mut());
        let mut structure = Box::new(ffi_type {
            size: protocol::index(thread, size)? as usize,
            alignment: protocol::index(thread, alignment)? as u16,
            type_: FFI_TYPE_STRUCT,
            elements: elements.as_mut_ptr(),
        });
        let pointer = &raw mut *structure;
        self.structures.push((structure, elements));
        Ok(pointer)
    }

    fn add_argument(&mut self, thread: &mut Thread, passing: &Value) -> PyResult<usize> {
        let argument = self.type_of(thread, passing)?;
        self.arguments.push(argument);
        // SAFETY: the type is libffi's, or one of `structures`.
        Ok(unsafe { (*argument).size })
    }

    /// Gives the size of the result. On x86-64, a variadic function is called as any other.
    fn complete(&mut self, thread: &mut Thread, result: &Value) -> PyResult<usize> {
        let result = self.type_of(thread, result)?;
        let count = self.arguments.len() as u32;
        // SAFETY: the types are complete, and live as long as the interface.
        unsafe {
            let arguments = self.arguments.as_mut_ptr();
            if ffi_prep_cif(
                &mut *self.interface,
                ffi_abi_FFI_DEFAULT_ABI,
                count,
                result,
                arguments,
            ) != ffi_status_FFI_OK
            {
                raise!(RuntimeError, "ffi_prep_cif failed");
            }
            Ok((*result).size)
        }
    }
}

pub struct Calls;

#[natives]
impl Calls {
    /// Call a function, and return a block with its result. Each argument is a passing and an address.
    fn call(
        thread: &mut Thread,
        function: Address,
        arguments: &Value,
        result: &Value,
        uses_errno: bool,
    ) -> PyResult<Ref<Block>> {
        let mut signature = Signature::default();
        // libffi may read a whole word of a value that is shorter, or that is not aligned.
        let mut copies = Vec::new();
        for argument in protocol::collect(thread, arguments)? {
            let Some([passing, address]) = argument.downcast::<Tuple>().map(|it| it.items()) else {
                raise!(TypeError, "an argument is a passing and an address");
            };
            let size = signature.add_argument(thread, passing)?;
            let copy = Block::zeroed(size, 0, Value::NONE)?;
            // SAFETY: the program vouches for the address.
            unsafe {
                copy.start()
                    .copy_from(Address::from_arg(thread, address, "call")?.0, size)
            };
            copies.push(copy);
        }
        let result = Block::zeroed(signature.complete(thread, result)?, 0, Value::NONE)?;

        let mut places = Vec::from_iter(copies.iter().map(|copy| copy.start().cast()));
        let target = result.start().cast();
        // SAFETY: the program vouches for the function and its signature.
        unsafe {
            let function =
                std::mem::transmute::<*mut u8, Option<unsafe extern "C" fn()>>(function.0);
            call_out(thread, || {
                swap_errno(uses_errno);
                ffi_call(
                    &mut *signature.interface,
                    function,
                    target,
                    places.as_mut_ptr(),
                );
                swap_errno(uses_errno);
            });
        }
        Ok(Ref::new(result))
    }

    /// Return this thread's private copy of `errno`.
    fn get_errno() -> i32 {
        OWN_ERRNO.get()
    }

    /// Set this thread's private copy of `errno`, and return what it was.
    fn set_errno(value: i32) -> i32 {
        OWN_ERRNO.replace(value)
    }
}

/// What libffi passes to [`receive`].
#[derive(Clone, Copy)]
struct Target {
    /// The word of `Closure::handler`.
    handler: u64,
    uses_errno: bool,
    entrance: Entrance,
}

pub struct Closure {
    handler: Value,
    raw: *mut ffi_closure,
    code: *mut c_void,
    target: Box<Target>,
    signature: Box<Signature>,
}

class!(Closure, "_ctypes.CThunkObject", [handler], natives: &[Closure::NATIVES]);

impl Drop for Closure {
    fn drop(&mut self) {
        // SAFETY: it is freed once. The program must keep it for as long as C may call it.
        unsafe { ffi_closure_free(self.raw.cast()) };
    }
}

unsafe extern "C" fn receive(
    interface: *mut ffi_cif,
    result: *mut c_void,
    arguments: *mut *mut c_void,
    target: *mut c_void,
) {
    // SAFETY: libffi passes what `Closure::__new__` gave it, and room for the result.
    let (target, places) = unsafe {
        let returned = &*(*interface).rtype;
        if returned.type_ != FFI_TYPE_VOID {
            result.write_bytes(0, returned.size);
        }
        let arguments = (0..(*interface).nargs as usize).map(|index| *arguments.add(index));
        (
            *target.cast::<Target>(),
            Vec::from_iter([result].into_iter().chain(arguments)),
        )
    };
    let run = |thread: &mut Thread| {
        // SAFETY: the closure holds the handler, and this takes a count in case it dies meanwhile.
        let handler = Value::clone(&*unsafe { Value::view(target.handler) });
        let addresses = Vec::from_iter(places.iter().map(|&place| Value::from(place as usize)));
        if let Err(error) = protocol::call(thread, &handler, &addresses) {
            report::unraisable(
                thread,
                "Exception ignored in a ctypes callback",
                Value::NONE,
                error,
            );
        }
    };

    swap_errno(target.uses_errno);
    if call_in(run).is_none() {
        target.entrance.visit(|thread| {
            run(thread);
            release_belongings(thread);
        });
    }
    swap_errno(target.uses_errno);
}

#[natives]
impl Closure {
    /// Make a C function that calls `handler` with the addresses of its result and its arguments.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        handler: &Value,
        arguments: &Value,
        result: &Value,
        uses_errno: bool,
    ) -> PyResult<Ref<Self>> {
        let mut signature = Box::<Signature>::default();
        for passing in protocol::collect(thread, arguments)? {
            signature.add_argument(thread, &passing)?;
        }
        signature.complete(thread, result)?;

        let mut code = null_mut();
        // SAFETY: it only allocates.
        let raw =
            unsafe { ffi_closure_alloc(size_of::<ffi_closure>(), &mut code) }.cast::<ffi_closure>();
        if raw.is_null() {
            return Err(Exc::MemoryError.with_args([]));
        }
        let target = Box::new(Target {
            handler: handler.bits(),
            uses_errno,
            entrance: Entrance::open(thread),
        });
        let mut closure = Self {
            handler: handler.clone(),
            raw,
            code,
            target,
            signature,
        };

        let target = (&raw mut *closure.target).cast();
        // SAFETY: the interface and the target are boxed, and live as long as the closure.
        let status = unsafe {
            ffi_prep_closure_loc(
                raw,
                &mut *closure.signature.interface,
                Some(receive),
                target,
                code,
            )
        };
        if status != ffi_status_FFI_OK {
            raise!(RuntimeError, "ffi_prep_closure failed with {status}");
        }
        Ok(class.make(closure))
    }

    /// The address that C calls.
    #[getter]
    fn address(&self) -> usize {
        self.code as usize
    }
}
