//! Prints `combcrypt.h`, as cbindgen derives it from the C library's source.

use std::error::Error;
use std::path::Path;

fn main() -> Result<(), Box<dyn Error>> {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(here.join("cbindgen.toml"))?;
    let builder = cbindgen::Builder::new().with_config(config).with_src(here.join("../src/lib.rs"));
    builder.generate()?.write(std::io::stdout());
    Ok(())
}
