//! Metrics of your own, served to Prometheus beside the built-in ones.
//!
//! Each is a cheap handle: keep a clone in the handler and give the metric to
//! [`Function::metric`](crate::Function::metric). Each distinct set of label values is kept for the
//! life of the process, so take the values from a small set.
//!
//! ```
//! use crossfn::Function;
//! use crossfn::metrics::Counter;
//!
//! let lookups = Counter::new("dns_lookups", "Names looked up", ["outcome"]);
//! let counted = lookups.clone();
//! let function = Function::from_fn(move |_, _| {
//!     counted.add(["found"], 1);
//!     Ok(())
//! })
//! .metric(&lookups);
//! ```

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use prometheus_client::encoding::EncodeMetric;
use prometheus_client::metrics::family::{Family, MetricConstructor};
use prometheus_client::metrics::{TypedMetric, counter, gauge, histogram};
use prometheus_client::registry::Registry;

pub(super) use sealed::Registration;

/// A [`Counter`], [`Gauge`] or [`Histogram`].
pub trait Metric: sealed::Sealed {}

/// A count that only goes up. It is exported as `NAME_total`.
#[derive(Clone, Debug)]
pub struct Counter<const LABELS: usize>(Series<counter::Counter, LABELS>);

impl<const LABELS: usize> Counter<LABELS> {
    /// A counter with the given label names.
    pub fn new(name: &'static str, help: &'static str, labels: [&'static str; LABELS]) -> Self {
        let name = name.strip_suffix("_total").unwrap_or(name);
        Self(Series::new(name, help, labels, Default::default))
    }

    /// Adds to the count that has these label values.
    pub fn add(&self, labels: [&str; LABELS], amount: u64) {
        self.at(labels).inc_by(amount);
    }

    pub(super) fn at(&self, labels: [&str; LABELS]) -> counter::Counter {
        self.0.at(labels)
    }
}

/// A value that goes up and down.
#[derive(Clone, Debug)]
pub struct Gauge<const LABELS: usize>(Series<gauge::Gauge<f64, AtomicU64>, LABELS>);

impl<const LABELS: usize> Gauge<LABELS> {
    /// A gauge with the given label names.
    pub fn new(name: &'static str, help: &'static str, labels: [&'static str; LABELS]) -> Self {
        Self(Series::new(name, help, labels, Default::default))
    }

    /// Sets the value that has these label values.
    pub fn set(&self, labels: [&str; LABELS], value: f64) {
        self.0.at(labels).set(value);
    }
}

/// Counts of observations by size.
#[derive(Clone, Debug)]
pub struct Histogram<const LABELS: usize>(Series<histogram::Histogram, LABELS>);

impl<const LABELS: usize> Histogram<LABELS> {
    /// A histogram with the given label names, and buckets with the given upper bounds.
    pub fn new(
        name: &'static str,
        help: &'static str,
        labels: [&'static str; LABELS],
        bounds: &[f64],
    ) -> Self {
        let mut bounds: Vec<f64> = bounds.iter().copied().filter(|b| b.is_finite()).collect();
        bounds.sort_by(f64::total_cmp);
        bounds.dedup();
        Self(Series::new(name, help, labels, move || histogram::Histogram::new(bounds.clone())))
    }

    /// Counts one observation under these label values.
    pub fn observe(&self, labels: [&str; LABELS], value: f64) {
        self.at(labels).observe(value);
    }

    pub(super) fn at(&self, labels: [&str; LABELS]) -> histogram::Histogram {
        self.0.at(labels)
    }
}

/// One value of type `M` for each set of label values.
#[derive(Clone, Debug)]
struct Series<M, const LABELS: usize> {
    name: &'static str,
    help: &'static str,
    labels: [&'static str; LABELS],
    family: Family<Vec<(&'static str, String)>, M, Constructor<M>>,
}

#[derive(Clone)]
struct Constructor<M>(Arc<dyn Fn() -> M + Send + Sync>);

impl<M> MetricConstructor<M> for Constructor<M> {
    fn new_metric(&self) -> M {
        (self.0)()
    }
}

impl<M, const LABELS: usize> Series<M, LABELS>
where
    M: Clone + fmt::Debug + EncodeMetric + TypedMetric + Send + Sync + 'static,
{
    fn new(
        name: &'static str,
        help: &'static str,
        labels: [&'static str; LABELS],
        make: impl Fn() -> M + Send + Sync + 'static,
    ) -> Self {
        Self {
            name,
            help,
            labels,
            family: Family::new_with_constructor(Constructor(Arc::new(make))),
        }
    }

    fn at(&self, values: [&str; LABELS]) -> M {
        let key = self.labels.into_iter().zip(values.map(str::to_owned)).collect();
        self.family.get_or_create_owned(&key)
    }

    fn registration(&self) -> Registration {
        let Self { name, help, labels, family } = self.clone();
        // The registry ends each help text with a full stop.
        let help = help.trim_end_matches('.');
        let add_to = move |registry: &mut Registry| match LABELS {
            0 => registry.register(name, help, family.get_or_create_owned(&Vec::new())),
            _ => registry.register(name, help, family.clone()),
        };
        Registration { name, labels: labels.to_vec(), add_to: Arc::new(add_to) }
    }
}

macro_rules! metrics {
    ($($type:ident),*) => {$(
        impl<const LABELS: usize> Metric for $type<LABELS> {}

        impl<const LABELS: usize> sealed::Sealed for $type<LABELS> {
            fn registration(&self) -> Registration {
                self.0.registration()
            }
        }
    )*};
}

metrics!(Counter, Gauge, Histogram);

pub(super) mod sealed {
    use super::{Arc, Registry};

    pub trait Sealed {
        fn registration(&self) -> Registration;
    }

    /// A metric of any type.
    #[derive(Clone)]
    pub struct Registration {
        pub(crate) name: &'static str,
        pub(crate) labels: Vec<&'static str>,
        pub(crate) add_to: Arc<dyn Fn(&mut Registry) + Send + Sync>,
    }
}
