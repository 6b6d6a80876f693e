//! The page's charts, as functions of the measurements.

mod aes;
mod others;

use combcrypt_measure::Workload;

use crate::chart::{Chart, Series};
use crate::hardware::Hardware;
use crate::lab::Lab;

pub const FIXED_LENGTHS: [usize; 5] = [128, 256, 512, 1024, 2048];
pub const HEAT_LENGTHS: [usize; 7] = [32, 64, 128, 256, 512, 1024, 2048];
/// The widths of a chart that has a row of the page to itself, and of one that shares it.
const FULL: u32 = 980;
const HALF: u32 = 480;

pub struct Section {
    pub title: &'static str,
    pub text: String,
    /// Each with its caption.
    pub figures: Vec<(String, Box<dyn Chart>)>,
}

fn captioned(caption: impl Into<String>, chart: impl Chart + 'static) -> (String, Box<dyn Chart>) {
    (caption.into(), Box::new(chart))
}

fn series<T>(
    name: impl Into<String>,
    items: impl IntoIterator<Item = T>,
    value: impl FnMut(T) -> f64,
) -> Series {
    (name.into(), items.into_iter().map(value).collect())
}

pub fn all(lab: &Lab, hardware: &Hardware, workload: &Workload, quick: bool) -> Vec<Section> {
    vec![
        aes::modes(lab, workload),
        aes::gains(lab, workload),
        aes::fixed_lengths(lab),
        aes::lanes(lab, hardware, workload),
        aes::heat_maps(lab, quick),
        aes::comb(workload),
        others::sha(lab, workload),
        others::streams(lab),
        others::rc4(lab),
    ]
}
