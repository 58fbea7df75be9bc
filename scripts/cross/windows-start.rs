//! The little of Microsoft's C runtime that the addon needs, so that it links without Visual Studio.
//! It is for tests under Wine. A release links the real runtime.

#![no_std]
#![allow(non_upper_case_globals)]

use core::ffi::c_void;

type Constructor = Option<unsafe extern "C" fn()>;
type TlsCallback = Option<unsafe extern "system" fn(*mut c_void, u32, *mut c_void)>;

// The linker sorts sections by what follows the `$`, so each pair encloses everyone else's entries.
#[unsafe(link_section = ".CRT$XCA")]
static CONSTRUCTORS_START: Constructor = None;
#[unsafe(link_section = ".CRT$XCZ")]
static CONSTRUCTORS_END: Constructor = None;
#[unsafe(link_section = ".CRT$XLA")]
static TLS_CALLBACKS_START: TlsCallback = None;
#[used]
#[unsafe(link_section = ".CRT$XLZ")]
static TLS_CALLBACKS_END: TlsCallback = None;
#[unsafe(link_section = ".tls")]
static mut TLS_START: u8 = 0;
#[unsafe(link_section = ".tls$ZZZ")]
static mut TLS_END: u8 = 0;

#[unsafe(no_mangle)]
static mut _tls_index: u32 = 0;
#[unsafe(no_mangle)]
static _fltused: i32 = 0;
/// Panics refer to this table of C++'s, and never call through it.
#[unsafe(export_name = "\x01??_7type_info@@6B@")]
static TYPE_INFO: usize = 0;

/// Windows' `IMAGE_TLS_DIRECTORY64`.
#[repr(C)]
struct TlsDirectory(
    *const u8,
    *const u8,
    *const u32,
    *const TlsCallback,
    u32,
    u32,
);

#[unsafe(no_mangle)]
#[unsafe(link_section = ".rdata$T")]
static mut _tls_used: TlsDirectory = TlsDirectory(
    &raw const TLS_START,
    &raw const TLS_END,
    &raw const _tls_index,
    (&raw const TLS_CALLBACKS_START).wrapping_add(1),
    0,
    0,
);

/// Runs the constructors, by which napi registers the addon's exports.
#[unsafe(no_mangle)]
extern "system" fn _DllMainCRTStartup(_: *mut c_void, reason: u32, _: *mut c_void) -> i32 {
    const PROCESS_ATTACH: u32 = 1;
    let mut entry = core::hint::black_box(&raw const CONSTRUCTORS_START);
    while reason == PROCESS_ATTACH && entry < &raw const CONSTRUCTORS_END {
        // SAFETY: the linker fills the range with constructors, and pads it with zeros.
        unsafe {
            if let Some(constructor) = entry.read_volatile() {
                constructor();
            }
        }
        entry = entry.wrapping_add(1);
    }
    1
}
