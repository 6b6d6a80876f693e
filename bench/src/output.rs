//! A cell's results, as a table or as JSON.

use std::io::{self, Write};

use crate::cells::Cell;

/// The label of the build that the others are held against.
pub const OURS: &str = "combcrypt";
/// The label of the same build with one message in each call.
pub const SEQUENTIAL: &str = "combcrypt sequential";

/// What one library costs in one cell.
pub struct Row {
    pub library: String,
    pub interface: String,
    pub cycles_per_byte: f64,
    pub disturbed: bool,
}

/// No field holds a character that JSON would escape.
pub fn print_json(cell: &Cell, rows: &[Row]) -> io::Result<()> {
    let (Cell { algorithm, workload, batch, .. }, [op, keys, place]) = (cell, cell.words());
    for Row { library, cycles_per_byte, disturbed, .. } in rows {
        if *disturbed {
            eprintln!("disturbed {cell}: the core was busy while {library} ran");
        }
        writeln!(
            io::stdout(),
            r#"{{"algorithm":"{algorithm}","op":"{op}","workload":"{workload}","batch":{batch},"keys":"{keys}","place":"{place}","library":"{library}","cycles_per_byte":{cycles_per_byte:.4}}}"#
        )?;
    }
    Ok(())
}

pub fn print_table(cell: &Cell, rows: &[Row]) -> io::Result<()> {
    let ours = rows.iter().find(|row| row.library == OURS).map(|row| row.cycles_per_byte);
    let mut out = io::stdout();
    writeln!(out, "{:<50}cycles/byte", cell.to_string())?;
    for Row { library, interface, cycles_per_byte: cost, disturbed } in rows {
        let ratio =
            ours.filter(|_| library != OURS).map(|ours| format!("{:.2}x ours", cost / ours));
        let (ratio, mark) =
            (ratio.unwrap_or_default(), if *disturbed { "  (disturbed)" } else { "" });
        writeln!(out, "    {library:<46}{cost:>7.3} {ratio:>12}   {interface}{mark}")?;
    }
    Ok(())
}
