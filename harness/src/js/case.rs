//! A script, and what is added to it before it runs.

use super::names::Names;
use super::syntax::{PROGRAM, Syntax};
use super::{latitude, probe, warm_up};
use crate::engine::script::Script;
use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use tierdiff_languages::js::{self, Cause};

const MAX_FILE_BYTES: u64 = js::MAX_BYTES as u64;
const MAX_DEPTH: usize = 2000;
/// What only an engine's own loader provides.
const HOST_NAMES: [&str; 14] = [
    "require",
    "module",
    "exports",
    "process",
    "Buffer",
    "global",
    "Bun",
    "Deno",
    "setTimeout",
    "setInterval",
    "setImmediate",
    "queueMicrotask",
    "performance",
    "structuredClone",
];

/// How an engine takes a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Script,
    /// A script that needs the engine's own loader.
    CommonJs,
    Module,
}

impl Form {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Script => "js",
            Self::CommonJs => "cjs",
            Self::Module => "mjs",
        }
    }
}

/// Any JavaScript program.
#[derive(Clone, Debug)]
pub struct Case {
    /// Without warm-up or probes.
    pub(super) text: Arc<str>,
    pub(super) form: Form,
    /// What it needs in order to get hot.
    pub(super) warm_up: Option<warm_up::Order>,
    pub(super) is_warmed: bool,
    pub(super) is_probed: bool,
    /// Whether its layout and comments are known not to matter.
    pub(super) is_tidy: bool,
    /// Whether its text is just as the generator wrote it.
    pub(super) is_generated: bool,
    /// Whether the oracle has failed to settle it, or the case that it is an edit of.
    pub(super) is_beyond_oracle: Arc<AtomicBool>,
}

/// What a tier is given to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    pub(super) script: Script,
    /// `None` if the script has no probes.
    without_probes: Option<String>,
}

impl Program {
    /// Its text, without probes.
    pub fn text(&self) -> &str {
        self.without_probes
            .as_deref()
            .unwrap_or(&self.script.source)
    }
}

impl Case {
    /// A script that runs just as it is.
    pub fn new(text: &str) -> Case {
        Case {
            text: text.into(),
            form: Form::Script,
            warm_up: None,
            is_warmed: false,
            is_probed: false,
            is_tidy: false,
            is_generated: false,
            is_beyond_oracle: Arc::default(),
        }
    }

    pub(super) fn read(path: &Path) -> Result<Case> {
        let mut bytes = Vec::new();
        let mut start = std::fs::File::open(path)?.take(MAX_FILE_BYTES);
        start.read_to_end(&mut bytes)?;
        ensure!(
            start.limit() > 0,
            "a script must be under {} MiB",
            MAX_FILE_BYTES >> 20
        );
        let Ok(text) = String::from_utf8(bytes) else {
            bail!("it is not UTF-8 text");
        };
        let mut text = text.trim_start_matches('\u{feff}').to_owned();
        if text.starts_with("#!") {
            text.replace_range(..2, "//");
        }
        let stripped = probe::strip(&text);
        let mut case = Case::new(stripped.as_deref().unwrap_or(&text));
        case.is_probed = stripped.is_some();
        let is_module = path
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("mjs"));
        case.form = form(&case.text, is_module)?;
        case.warm_up = warm_up::is_needed(&case).then_some(warm_up::Order::After);
        Ok(case)
    }

    /// Its text as it was written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The case with the repetition that makes its code hot, if it needs any.
    pub fn with_warm_up(&self) -> Option<Case> {
        self.warm_up.map(|_| Case {
            is_warmed: true,
            ..self.clone()
        })
    }

    pub(super) fn saved_extension(&self) -> &'static str {
        match self.form {
            Form::Module => "mjs",
            _ => "js",
        }
    }

    pub(super) fn syntax(&self) -> Option<Syntax<'_>> {
        Syntax::parse(&self.text, self.form)
    }

    /// `text`, which is this case's with or without probes, with any warm-up.
    fn warmed(&self, text: &str) -> String {
        match self.warm_up.filter(|_| self.is_warmed) {
            Some(order) => warm_up::add(text, order),
            None => text.into(),
        }
    }

    /// What a tier is given to run.
    pub fn program(&self) -> Program {
        let plain = self.warmed(&self.text);
        let mut script = Script {
            as_file: (self.form != Form::Script).then(|| self.form.extension().into()),
            ..Script::default()
        };
        // A generated case has no directives, and most need no tree at all.
        let syntax = (self.is_probed || !self.is_generated)
            .then(|| self.syntax())
            .flatten();
        if let Some(syntax) = &syntax {
            if self.warm_up != Some(warm_up::Order::Instead) || !self.is_warmed {
                script.body_start = syntax.after_directives(PROGRAM);
            }
            if self.is_probed {
                let (probed, labels) = probe::add(syntax);
                (script.source, script.labels) = (self.warmed(&probed), labels);
                let without_probes = Some(plain);
                return Program {
                    script,
                    without_probes,
                };
            }
        }
        script.source = plain;
        Program {
            script,
            without_probes: None,
        }
    }

    /// The same for a case that no oracle watches over.
    pub(super) fn watched_program(&self) -> Program {
        let mut program = self.program();
        let watched = self.syntax().and_then(|syntax| latitude::watch(&syntax));
        program.script.watched = watched.map(|text| self.warmed(&text));
        program
    }
}

fn form(text: &str, is_module: bool) -> Result<Form> {
    let error = js::read(text).err();
    if let Some(error) = error
        .as_ref()
        .filter(|it| matches!(it.cause, Cause::Limit(_)))
    {
        bail!("{error}");
    }
    let forms = [Form::Script, Form::CommonJs, Form::Module];
    let mut forms = forms
        .into_iter()
        .filter(|&form| !is_module || form == Form::Module);
    let Some((form, syntax)) = forms.find_map(|form| Some((form, Syntax::parse(text, form)?)))
    else {
        match error {
            Some(error) => bail!("{error}"),
            None => bail!("it is a script, and not valid as a module"),
        }
    };
    ensure!(
        syntax.depth() <= MAX_DEPTH,
        "its syntax nests more than {MAX_DEPTH} deep"
    );
    // A script that asks whether a name exists can do without it.
    let free = Names::of(&syntax).free;
    let needs = |name: &&str| {
        let mut uses = free
            .iter()
            .filter(|&&id| syntax.source(id) == *name)
            .peekable();
        uses.peek().is_some()
            && uses.all(|&id| syntax.nodes[syntax.parent(id)].kind.operator != "typeof")
    };
    Ok(match form {
        Form::Script if HOST_NAMES.iter().any(needs) => Form::CommonJs,
        form => form,
    })
}
