//! The language `regex`.

#[cfg(feature = "core")]
mod core;
mod real_engines;

/// The short form of a search without flags `d`, `g` or `y`.
fn one_line(regex: &str, subject: &str, result: &str) -> String {
    format!(
        "var r = {regex}; var m = r.exec(\"{subject}\"), got = JSON.stringify(m && [m.index, ...m]), \
         want = JSON.stringify({result}); if (got !== want) \
         throw new Error(\"wrong result: expected \" + want + \", got \" + got);\n"
    )
}
