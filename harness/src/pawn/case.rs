//! A Pawn case, and what its tiers are given.

use super::sourcepawn::Spcomp;
use crate::{Ending, EngineSpec, Host};
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use tierdiff_languages::observation::{Observation, Outcome};
use tierdiff_languages::pawn::{End, LoadError, MAX_SIZE, Plugin, Run, Verified, source};
use tierdiff_oracles::pawn::source::Evaluator;

const MAX_SOURCE_BYTES: u32 = 8 << 20;
/// The most steps that typed source may take, each of which may take a cell of memory.
pub(super) const TYPED_STEPS: u64 = 5_000_000;
/// What starts a comment that states a line of the output.
pub(super) const CLAIM: &str = "// prints: ";

/// A plugin, or its source.
#[derive(Clone)]
pub struct Case {
    pub(super) form: Form,
    /// The lines that the file says it prints, if it says so.
    pub(super) claims: Vec<String>,
}

#[derive(Clone)]
pub(super) enum Form {
    Bytecode(Arc<Binary>),
    /// Source that tierdiff compiles by itself.
    Typed(Arc<source::Program>),
    /// Source that only spcomp compiles.
    Text(Text),
}

/// A `.smx` file, with its plugin unless that is too new.
pub(super) struct Binary {
    pub file: Vec<u8>,
    pub plugin: Result<Verified, LoadError>,
}

#[derive(Clone)]
pub(super) struct Text {
    pub bytes: Arc<[u8]>,
    /// Where its includes are.
    pub folder: Arc<Path>,
    /// Without one it can only be reduced, by a command of the user's.
    pub compiler: Option<Arc<Spcomp>>,
    /// What that has made of it. With `__TIME__`, a second run would make something else.
    made: Arc<OnceLock<Result<Vec<u8>, Ending>>>,
}

impl Binary {
    pub fn load(file: Vec<u8>) -> Binary {
        let plugin = Verified::load(&file);
        Binary { file, plugin }
    }

    pub fn of(plugin: Plugin) -> Result<Binary, LoadError> {
        let plugin = plugin.verify()?;
        let (file, plugin) = (plugin.encode(), Ok(plugin));
        Ok(Binary { file, plugin })
    }
}

impl Text {
    /// What its compiler makes of it.
    pub fn compile(&self) -> Result<Result<Vec<u8>, Ending>> {
        let made = match (self.made.get(), &self.compiler) {
            (Some(made), _) => return Ok(made.clone()),
            (None, Some(compiler)) => compiler.compile_once(&self.bytes, &self.folder)?,
            (None, None) => Err(Ending::Unsupported("there is no spcomp".into())),
        };
        Ok(self.made.get_or_init(|| made).clone())
    }

    /// Another text in its place.
    pub fn with_bytes(&self, bytes: Arc<[u8]>) -> Text {
        let made = Arc::default();
        Text {
            bytes,
            made,
            ..self.clone()
        }
    }

    /// Whether its bytecode depends on when it is compiled.
    pub fn tells_time(&self) -> bool {
        let mut words = self.bytes.windows(8);
        words.any(|word| word == b"__TIME__" || word == b"__DATE__")
    }
}

impl From<Form> for Case {
    fn from(form: Form) -> Case {
        let claims = Vec::new();
        Case { form, claims }
    }
}

impl From<source::Program> for Case {
    fn from(program: source::Program) -> Case {
        Form::Typed(program.into()).into()
    }
}

impl TryFrom<Plugin> for Case {
    type Error = LoadError;

    fn try_from(plugin: Plugin) -> Result<Case, LoadError> {
        Ok(Form::Bytecode(Binary::of(plugin)?.into()).into())
    }
}

/// The typed program that a text is, or why it is none.
pub(super) fn typed(text: &str, max_steps: u64) -> Result<source::Program> {
    let program = source::read(text)?;
    let mut evaluator = Evaluator::new(&program, TYPED_STEPS);
    let mut initials = program.variables.iter().flat_map(|it| &it.initial);
    let folds = program
        .bodies()
        .all(|body| evaluator.accepts_constants(body))
        && initials.all(|initial| evaluator.accepts_initial(initial));
    ensure!(folds, "a constant index, size or divisor is out of range");
    // Beyond an array of unknown size lies whatever each compiler has put there.
    if let End::Inconclusive(doubt) = Evaluator::new(&program, max_steps).run(&program.main).end {
        bail!("{doubt}");
    }
    Ok(program)
}

fn contents(path: &Path, limit: u32) -> Result<Vec<u8>> {
    let (mut bytes, file) = (Vec::new(), std::fs::File::open(path)?);
    let fits = file.metadata()?.len() <= limit.into()
        && file.take(u64::from(limit) + 1).read_to_end(&mut bytes)? <= limit as usize;
    ensure!(fits, "it is larger than {} MiB", limit >> 20);
    Ok(bytes)
}

pub(super) fn source_file(path: &Path) -> Result<Vec<u8>> {
    let bytes = contents(path, MAX_SOURCE_BYTES)?;
    ensure!(
        !bytes.contains(&0),
        "it is not text in UTF-8 or in a code page"
    );
    Ok(bytes
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(&bytes)
        .into())
}

/// The lines in the file that a corpus keeps beside a `.smx`, if there is one.
fn stated_output(smx: &Path) -> Result<Vec<String>> {
    let path = smx.with_added_extension(tierdiff_reports::OUTPUT_EXTENSION);
    if !path.exists() {
        return Ok(Vec::new());
    }
    let bytes = source_file(&path).with_context(|| path.display().to_string())?;
    Ok(String::from_utf8_lossy(&bytes)
        .lines()
        .map(String::from)
        .collect())
}

impl Case {
    /// Reads a file. Source that only spcomp compiles gets that of these engines, if they are given.
    pub(super) fn read(path: &Path, engines: Option<(&[EngineSpec], &Host)>) -> Result<Case> {
        if path
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("smx"))
        {
            return match Binary::load(contents(path, MAX_SIZE)?) {
                Binary {
                    plugin: Err(LoadError::Invalid(why)),
                    ..
                } => bail!(why),
                binary => Ok(Case {
                    form: Form::Bytecode(binary.into()),
                    claims: stated_output(path)?,
                }),
            };
        }
        let bytes = source_file(path)?;
        let lossy = String::from_utf8_lossy(&bytes);
        let claims = lossy.lines().filter_map(|line| line.strip_prefix(CLAIM));
        let claims = claims.map(String::from).collect();
        let form = match typed(&lossy, TYPED_STEPS) {
            Ok(program) => Form::Typed(program.into()),
            Err(why) => {
                let find = |(engines, host)| Spcomp::among(engines, host).map(Arc::new);
                let needs_it = || format!("tierdiff does not compile it by itself ({why})");
                let mut folder: PathBuf = std::path::absolute(path)?;
                folder.pop();
                let text = Text {
                    bytes: bytes[..].into(),
                    folder: folder.into(),
                    compiler: engines.map(find).transpose().with_context(needs_it)?,
                    made: Arc::default(),
                };
                if let (Some(_), Err(Ending::Unsupported(why))) = (engines, text.compile()?) {
                    bail!(why);
                }
                Form::Text(text)
            }
        };
        Ok(Case { form, claims })
    }

    /// Its bytecode, or how spcomp failed to make any.
    pub(super) fn binary(&self) -> Result<Result<Arc<Binary>, Ending>> {
        Ok(match &self.form {
            Form::Bytecode(binary) => Ok(binary.clone()),
            Form::Typed(program) => Ok(Binary::of(source::lower(program))?.into()),
            Form::Text(text) => text.compile()?.map(|file| Binary::load(file).into()),
        })
    }

    /// Its `.sp` file, if it has source.
    pub(super) fn source(&self) -> Option<Vec<u8>> {
        match &self.form {
            Form::Bytecode(_) => None,
            Form::Typed(program) => Some(program.to_string().into()),
            Form::Text(text) => Some(text.bytes.to_vec()),
        }
    }
}

/// What a tier is given to run.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Program {
    /// The `.smx` file. It is empty if spcomp made none.
    pub smx: Vec<u8>,
    /// Whether the output is wanted byte for byte, and not in the form in which runs are compared.
    pub(super) is_verbatim: bool,
    /// Where it came from, for the tiers that compile the source by themselves.
    #[serde(skip)]
    pub(super) case: Option<Case>,
}

impl Program {
    /// A `.smx` file that has no source.
    pub fn of(smx: Vec<u8>) -> Program {
        Program {
            smx,
            ..Program::default()
        }
    }

    /// What a run of it shows. Verbatim, that is one line with a character for each byte of the
    /// output, and the exit code.
    pub fn observe(&self, run: &Run) -> Observation {
        if !self.is_verbatim {
            return run.observation();
        }
        let end = run
            .exit_code()
            .map_or_else(|| run.end.clone(), |code| End::Returned(code.into()));
        let mut observation = Run {
            output: Vec::new(),
            end,
        }
        .observation();
        let output = run.stdout().into_iter().map(char::from).collect();
        observation.events.insert(0, Outcome::Line(output).into());
        observation
    }
}
