//! What rustc makes of ordinary Rust: enums, traits, iterators, formatting, wide and checked
//! arithmetic, atomics and allocation.
#![no_std]

extern crate alloc;

use alloc::{boxed::Box, collections::BTreeMap, string::String, vec::Vec};
use core::alloc::{GlobalAlloc, Layout};
use core::fmt::{self, Write};
use core::sync::atomic::{AtomicU32, Ordering};

extern "C" {
    fn putchar(character: i32) -> i32;
    fn aligned_alloc(alignment: usize, size: usize) -> *mut u8;
    fn free(memory: *mut u8);
    fn abort() -> !;
}

struct Malloc;
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        aligned_alloc(layout.align(), layout.pad_to_align().size())
    }
    unsafe fn dealloc(&self, memory: *mut u8, _: Layout) {
        free(memory)
    }
}
#[global_allocator]
static ALLOCATOR: Malloc = Malloc;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe { abort() }
}

struct Out;
impl Write for Out {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            unsafe { putchar(byte.into()) };
        }
        Ok(())
    }
}

#[derive(Debug)]
enum Term {
    Number(i64),
    Sum(Box<Term>, Box<Term>),
    Quotient(Box<Term>, Box<Term>),
}

fn evaluate(term: &Term) -> Option<i64> {
    match term {
        Term::Number(number) => Some(*number),
        Term::Sum(left, right) => evaluate(left)?.checked_add(evaluate(right)?),
        Term::Quotient(left, right) => evaluate(left)?.checked_div(evaluate(right)?),
    }
}

trait Shape {
    fn area(&self) -> f64;
}
impl Shape for f32 {
    fn area(&self) -> f64 {
        f64::from(self * self) * core::f64::consts::PI
    }
}
impl Shape for (u8, u16) {
    fn area(&self) -> f64 {
        f64::from(self.0) * f64::from(self.1)
    }
}

static CALLS: AtomicU32 = AtomicU32::new(0);

fn report(seed: i64) -> fmt::Result {
    let number = |value| Box::new(Term::Number(value));
    for term in [
        Term::Sum(number(seed), Box::new(Term::Quotient(number(-84), number(seed + 1)))),
        Term::Sum(number(i64::MAX), number(seed)),
        Term::Quotient(number(1), number(seed - 1)),
    ] {
        writeln!(Out, "{:?} = {:?}", term, evaluate(&term))?;
    }

    let shapes: [&dyn Shape; 2] = [&(seed as f32 + 0.5), &(7, seed as u16 + 300)];
    let total: f64 = shapes.iter().map(|shape| shape.area()).sum();
    writeln!(Out, "{} {:10.3e} {}", total, total as f32, (total * 1e30) as u16)?;

    let factorial: u128 = (seed as u128..=30).product();
    writeln!(Out, "{} {:#x} {}", factorial, factorial / 1_000_003, factorial.leading_zeros())?;

    let mut counts = BTreeMap::new();
    for word in "the größer the fall the lesser the rise".split(' ').cycle().take(50) {
        *counts.entry(word.to_uppercase()).or_insert(0) += 1;
        CALLS.fetch_add(1, Ordering::SeqCst);
    }
    let mut numbers: Vec<u32> = (0..500u32).map(|n| n.wrapping_mul(2654435761).rotate_left(n)).collect();
    numbers.sort();
    let letters: String = numbers.iter().step_by(25).map(|n| char::from(b'a' + (n % 26) as u8)).collect();
    writeln!(Out, "{:?} {} {:?} {:?}", counts, letters, CALLS, "-12.5e3".parse::<f64>())
}

#[no_mangle]
pub extern "C" fn main(count: i32) -> i32 {
    report(count.into()).is_err().into()
}

/// The prebuilt libraries name it, though nothing unwinds.
#[no_mangle]
extern "C" fn rust_eh_personality() {}
