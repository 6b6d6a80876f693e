//! The two tables of `speed`, and its JSON.

use std::io::{Result, Write};

use super::{Args, OPENSSL_SIZES, Row};
use crate::{Cost, Keys};

/// Holds the longest name, and in OpenSSL's table the batch size after it.
fn name_width(args: &Args) -> usize {
    let longest = args.algorithms.iter().map(|algorithm| algorithm.name().len()).max();
    longest.unwrap_or(0).max("algorithm".len()) + if args.openssl { 8 } else { 0 }
}

pub(super) fn heading(out: &mut impl Write, args: &Args) -> Result<()> {
    let width = name_width(args);
    if args.openssl {
        writeln!(out, "The 'numbers' are in 1000s of bytes per second processed.")?;
        write!(out, "{:<width$}", "type")?;
        OPENSSL_SIZES.iter().try_for_each(|size| write!(out, "{size:>7} bytes"))?;
        return writeln!(out);
    }
    let keys = if args.keys == Keys::One { "one key" } else { "a key for each message" };
    let verb = if args.decrypt { "decrypting" } else { "encrypting" };
    writeln!(out, "Workload: {}", args.workload.describe())?;
    writeln!(out, "One core {verb} batches of {}, with {keys}\n", args.batch())?;
    writeln!(out, "{:<width$}  {:-^28}  {:-^28}", "", " one at a time ", " combed ")?;
    let columns = format!("{:>11}{:>7}{:>10}", "cycles/byte", "GB/s", "msgs/s");
    writeln!(out, "{:<width$}  {columns}  {columns}{:>7}", "algorithm", "gain")
}

/// The rows of one algorithm.
pub(super) fn rows(out: &mut impl Write, args: &Args, rows: &[Row]) -> Result<()> {
    let (width, Row { algorithm, batch, sequential, combed, gain, .. }) =
        (name_width(args), &rows[0]);
    if args.json {
        rows.iter().try_for_each(|row| writeln!(out, "{}", serde_json::to_string(row)?))
    } else if args.openssl {
        let thousands = |cost: fn(&Row) -> Cost| -> String {
            rows.iter().map(|row| format!("{:>12.2}k", cost(row).bytes_per_second / 1e3)).collect()
        };
        writeln!(out, "{algorithm:<width$}{}", thousands(|row| row.sequential))?;
        writeln!(out, "{:<width$}{}", format!("{algorithm} x{batch}"), thousands(|row| row.combed))
    } else {
        writeln!(out, "{algorithm:<width$}  {}  {}{gain:>6.1}x", cells(sequential), cells(combed))
    }
}

fn cells(cost: &Cost) -> String {
    let messages = match cost.messages_per_second {
        rate @ 1e6.. => format!("{:.2}M", rate / 1e6),
        rate @ 1e3.. => format!("{:.1}k", rate / 1e3),
        rate => format!("{rate:.1}"),
    };
    format!("{:>11.3}{:>7.2}{messages:>10}", cost.cycles_per_byte, cost.bytes_per_second / 1e9)
}

pub(super) fn footing(out: &mut impl Write, rows: &[Row]) -> Result<()> {
    let mut backends: Vec<String> =
        rows.iter().map(|row| format!("{} (lanes: {})", row.backend, row.lanes)).collect();
    backends.sort();
    backends.dedup();
    let gigahertz = rows.iter().map(|row| row.combed.gigahertz()).sum::<f64>() / rows.len() as f64;
    writeln!(out, "\nBack end: {}. Core clock: {gigahertz:.2} GHz.", backends.join(", "))?;
    writeln!(out, "Checked: combed and one at a time gave the same bytes.")?;
    if rows.iter().any(|row| row.sequential.disturbed || row.combed.disturbed) {
        writeln!(out, "Other work kept this core busy, so some figures are too slow.")?;
    }
    Ok(())
}
