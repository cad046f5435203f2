//! Locks that a forked child can take.
//!
//! A child has only the thread that forked, so a lock that another held would stay locked for ever, over a value
//! that is half changed. Here `fork` waits until no thread holds any.

use core::cell::Cell;
use core::mem::ManuallyDrop;
use core::ops::{Deref, DerefMut};
use core::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

/// Shared by all who hold a lock, and held alone by a thread that forks.
static GATE: RwLock<()> = RwLock::new(());

std::thread_local! {
    /// With no destructor, it serves a thread that forks as it ends.
    static FORKING: Cell<Option<ManuallyDrop<RwLockWriteGuard<'static, ()>>>> = const { Cell::new(None) };
}

/// Keeps every other thread from forking until the result is dropped. A thread must not hold two.
pub(super) fn delay_forks() -> Option<RwLockReadGuard<'static, ()>> {
    extern "C" fn before() {
        let close = || ManuallyDrop::new(GATE.write().unwrap_or_else(PoisonError::into_inner));
        FORKING.set(Some(FORKING.take().unwrap_or_else(close)));
    }
    extern "C" fn after() {
        drop(FORKING.take().map(ManuallyDrop::into_inner));
    }
    // A `Once` would be one more lock. Threads that race here each install the handlers, which may run twice.
    static IS_INSTALLED: AtomicBool = AtomicBool::new(false);
    if !IS_INSTALLED.load(Ordering::Acquire) {
        // SAFETY: The handlers take no arguments, and do not unwind.
        let status = unsafe { libc::pthread_atfork(Some(before), Some(after), Some(after)) };
        IS_INSTALLED.fetch_or(status == 0, Ordering::Release);
    }
    // The program's own fork handlers may run between ours, on the thread that has the gate to itself.
    let closed = FORKING.take();
    let is_forking = closed.is_some();
    FORKING.set(closed);
    (!is_forking).then(|| GATE.read().unwrap_or_else(PoisonError::into_inner))
}

/// A mutex that a forked child finds unlocked, with its parent's value. A thread must not hold two.
pub(crate) struct Lock<T>(Mutex<T>);

pub(crate) struct Guard<'l, T> {
    // Fields are dropped in this order.
    value: MutexGuard<'l, T>,
    _forks: Option<RwLockReadGuard<'static, ()>>,
}

impl<T> Lock<T> {
    pub(crate) const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub(crate) fn lock(&self) -> Guard<'_, T> {
        let _forks = delay_forks();
        Guard { value: self.0.lock().unwrap_or_else(PoisonError::into_inner), _forks }
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}
