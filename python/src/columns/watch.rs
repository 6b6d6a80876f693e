//! Lets Ctrl-C stop a call.
//!
//! Python handles signals on its main thread alone, and only while that holds the GIL. So a call
//! on that thread takes the GIL now and then between two batches. If one batch would take too
//! long for that, the call gives up with `LongBatch`. Python then repeats it on another thread,
//! waits for it, and uses [`Cancel`] if the wait is interrupted.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

pyo3::import_exception!(combcrypt._errors, LongBatch);

/// Ten times what the GIL can take to come back from a busy thread.
pub const PERIOD: Duration = Duration::from_millis(50);
/// The slowest algorithms need about a tenth of a second for this many bytes.
const LONG_BATCH: usize = 24 << 20;

/// Stops a call that runs on another thread.
#[pyclass(frozen, module = "combcrypt._native")]
#[derive(Default)]
pub struct Cancel(AtomicBool);

#[pymethods]
impl Cancel {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn set(&self) {
        self.0.store(true, Relaxed);
    }
}

pub struct Watch<'a> {
    cancel: Option<&'a Cancel>,
    /// Python's main thread, if the call was made on it.
    main: Option<ThreadId>,
    last_look: Mutex<Instant>,
    stopped: AtomicBool,
    /// What a signal's handler raised.
    raised: Mutex<Option<PyErr>>,
}

impl<'a> Watch<'a> {
    pub fn new(on_main_thread: bool, cancel: Option<&'a Cancel>) -> Self {
        Self {
            cancel,
            main: on_main_thread.then(|| thread::current().id()),
            last_look: Mutex::new(Instant::now()),
            stopped: AtomicBool::new(false),
            raised: Mutex::new(None),
        }
    }

    /// Fails once the call is to stop. Each of its threads asks often.
    pub fn check(&self) -> PyResult<()> {
        if self.main.is_some_and(|main| main == thread::current().id()) {
            let mut last_look = self.last_look.lock().unwrap_or_else(PoisonError::into_inner);
            if last_look.elapsed() >= PERIOD {
                Python::attach(|py| py.check_signals()).unwrap_or_else(|error| self.stop(error));
                *last_look = Instant::now();
            }
        }
        if self.stopped.load(Relaxed) || self.cancel.is_some_and(|cancel| cancel.0.load(Relaxed)) {
            return Err(PyKeyboardInterrupt::new_err(()));
        }
        Ok(())
    }

    /// As [`check`](Self::check), before work on this many bytes that cannot be interrupted.
    pub fn check_before(&self, bytes: usize) -> PyResult<()> {
        if bytes > LONG_BATCH && self.main.is_some() {
            self.stop(LongBatch::new_err(()));
        }
        self.check()
    }

    /// Makes all threads stop. The first reason is kept.
    pub fn stop(&self, reason: PyErr) {
        self.raised.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(reason);
        self.stopped.store(true, Relaxed);
    }

    /// Fails with the reason for which the call was stopped, if it was.
    pub fn finish(&self) -> PyResult<()> {
        self.raised.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }
}
