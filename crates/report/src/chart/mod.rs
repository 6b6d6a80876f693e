//! Four kinds of chart, drawn as SVG.

mod bars;
mod comb;
mod heat;
mod lines;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub use bars::Bars;
pub(crate) use comb::Comb;
pub(crate) use heat::Heat;
pub(crate) use lines::Lines;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

const INK: RGBColor = RGBColor(0x22, 0x28, 0x30);
const GRID: RGBColor = RGBColor(0xe3, 0xe6, 0xea);
/// Told apart with any common kind of colour blindness.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0x56, 0xb4, 0xe9),
    RGBColor(0xd5, 0x5e, 0x00),
];
/// For published figures.
const GREYS: [RGBColor; 2] = [RGBColor(0xc2, 0xc6, 0xcc), RGBColor(0x80, 0x86, 0x8f)];

/// Something that can be drawn.
pub trait Chart {
    /// Its width and height in pixels.
    fn size(&self) -> (u32, u32);

    /// Draws on an area of that size.
    fn draw(&self, area: &Area<'_>) -> anyhow::Result<()>;

    /// An `svg` element, with all text escaped.
    fn svg(&self) -> anyhow::Result<String> {
        let mut svg = String::new();
        let area = SVGBackend::with_string(&mut svg, self.size()).into_drawing_area();
        area.fill(&WHITE)?;
        self.draw(&area)?;
        area.present()?;
        drop(area);
        Ok(svg)
    }
}

/// Named values, of which any NaN is left out. A name that starts with "Published" is grey.
pub type Series = (String, Vec<f64>);

/// A number to about three digits.
pub(crate) fn figure(value: f64) -> String {
    match value.abs() {
        _ if !value.is_finite() => "\u{2013}".into(),
        100.0.. => format!("{value:.0}"),
        _ if value.fract() == 0.0 => format!("{value:.0}"),
        10.0.. => format!("{value:.1}"),
        _ => format!("{value:.2}"),
    }
}

fn font() -> TextStyle<'static> {
    ("sans-serif", 15).into_font().color(&INK)
}

fn label(area: &Area<'_>, text: &str, at: (i32, i32), anchor: HPos) -> anyhow::Result<()> {
    Ok(area.draw_text(text, &font().pos(Pos::new(anchor, VPos::Center)), at)?)
}

/// A generous guess, since the reader's font is unknown.
fn text_width(text: &str) -> i32 {
    text.chars().map(|c| if c.is_lowercase() || c == ' ' { 7 } else { 9 }).sum()
}

fn has_values(series: &Series) -> bool {
    series.1.iter().any(|value| value.is_finite())
}

/// The series that have anything to show, each with its colour.
fn coloured(series: &[Series]) -> Vec<(&Series, RGBColor)> {
    let (mut colours, mut greys) = (COLOURS.into_iter().cycle(), GREYS.into_iter().cycle());
    let all = series.iter().filter_map(|series| {
        let palette = if series.0.starts_with("Published") { greys.next() } else { colours.next() };
        Some((series, palette?))
    });
    all.filter(|(series, _)| has_values(series)).collect()
}

/// Where each entry of the legend goes, in rows of at most `width`, and the legend's height.
fn legend_layout(series: &[Series], width: u32) -> (Vec<(i32, i32)>, u32) {
    let (mut places, mut x, mut y) = (Vec::new(), 8, 12);
    for (name, _) in series.iter().filter(|series| has_values(series)) {
        let needed = text_width(name) + 24;
        if x > 8 && x + needed > width as i32 {
            (x, y) = (8, y + 18);
        }
        places.push((x, y));
        x += needed;
    }
    (places, y as u32 + 14)
}

/// Draws the legend at the top, and returns the area below it.
fn below_legend<'a>(area: &Area<'a>, series: &[Series]) -> anyhow::Result<Area<'a>> {
    let (places, height) = legend_layout(series, area.dim_in_pixel().0);
    for (((name, _), colour), (x, y)) in coloured(series).into_iter().zip(places) {
        area.draw(&Rectangle::new([(x, y - 6), (x + 11, y + 5)], colour.filled()))?;
        label(area, name, (x + 16, y), HPos::Left)?;
    }
    Ok(area.split_vertically(height).1)
}
