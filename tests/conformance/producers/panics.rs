//! Threads, collections and panics that unwind, through Rust's own library.

use std::collections::{BTreeMap, BinaryHeap, HashMap, VecDeque};
use std::fmt::Debug;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{mpsc, Arc, Mutex};
use std::thread;

static DROPS: AtomicUsize = AtomicUsize::new(0);
thread_local!(static NAMES: std::cell::RefCell<Vec<String>> = Default::default());

struct Noisy(String);

impl Drop for Noisy {
    fn drop(&mut self) {
        DROPS.fetch_add(1, Ordering::SeqCst);
        println!("drop {} (panicking: {})", self.0, thread::panicking());
    }
}

#[inline(never)]
fn descend(depth: u32, scale: f64, seen: &mut Vec<u128>) -> f64 {
    let _guard = Noisy(format!("level {depth} at {scale:.2}"));
    seen.push((depth as u128) << 70 | seen.len() as u128);
    if depth == 0 {
        panic!("bottom with {}", seen.len());
    }
    descend(depth - 1, scale * 1.5, seen) + scale
}

fn outcome<T: Debug>(work: impl FnOnce() -> T) -> String {
    match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(value) => format!("gave {value:?}"),
        Err(payload) => match (payload.downcast_ref::<String>(), payload.downcast_ref::<i64>()) {
            (Some(text), _) => format!("panicked: {text}"),
            (_, Some(number)) => format!("panicked with {number}"),
            _ => format!("panicked: {:?}", payload.downcast_ref::<&str>()),
        },
    }
}

fn panics() {
    let mut seen = Vec::new();
    println!("{}", outcome(|| descend(3, 1.0, &mut seen)));
    let far = std::hint::black_box(9);
    println!("{}", outcome(|| seen[far]));
    println!("{}", outcome(|| 7 / (far - 9)));
    println!("{}", outcome(|| seen.iter().sum::<u128>()));
    println!("{}", outcome(|| {
        let _outer = Noisy("outer".into());
        let inner = panic::catch_unwind(|| panic::panic_any(-5i64));
        panic::resume_unwind(inner.unwrap_err())
    }));
    let mut words: Vec<String> = (0..50).map(|n| format!("w{}", n * 37 % 50)).collect();
    let mut comparisons = 0;
    println!("{}", outcome(|| words.sort_by(|a, b| {
        comparisons += 1;
        assert!(comparisons < 100, "too many comparisons");
        a.cmp(b)
    })));
    words.sort();
    println!("{}", words.join(" "));
}

fn collections() {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for n in 0..5000u64 {
        *counts.entry(format!("k{}", n * n % 211)).or_default() += 1;
    }
    counts.retain(|key, _| !key.ends_with('7'));
    let sorted: BTreeMap<_, _> = counts.into_iter().collect();
    let mut heap: BinaryHeap<_> = sorted.iter().map(|(key, count)| (*count, key.clone())).collect();
    let mut queue: VecDeque<_> = (0..6).filter_map(|_| heap.pop()).collect();
    queue.rotate_left(2);
    println!("{} {:?} {:?}", sorted.len(), sorted.range("k2".to_string()..).next(), queue);
}

fn threads() {
    let total = Arc::new(Mutex::new(0u64));
    let (sender, receiver) = mpsc::channel();
    let workers: Vec<_> = (1..=4u64)
        .map(|number| {
            let (total, sender) = (Arc::clone(&total), sender.clone());
            thread::spawn(move || {
                NAMES.with(|names| names.borrow_mut().push(format!("worker {number}")));
                for n in 0..1000 {
                    *total.lock().unwrap() += n * number;
                }
                sender.send(NAMES.with(|names| names.borrow().join("+"))).unwrap();
                assert!(number != 3);
                number * 2
            })
        })
        .collect();
    drop(sender);
    let ends: Vec<_> = workers.into_iter().map(|each| each.join().ok()).collect();
    let mut names: Vec<_> = receiver.iter().collect();
    names.sort();
    println!("{ends:?} {names:?} {}", total.lock().unwrap());
    let poisoner = Arc::clone(&total);
    let joined = thread::spawn(move || {
        let _held = (poisoner.lock(), Noisy("with the lock".into()));
        panic!("poison");
    })
    .join();
    println!("{} {}", joined.is_err(), total.is_poisoned());
}

fn main() {
    panic::set_hook(Box::new(|_| {}));
    panics();
    collections();
    threads();
    println!("{} drops", DROPS.load(Ordering::SeqCst));
}
