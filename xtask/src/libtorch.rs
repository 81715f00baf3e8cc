//! Finds libtorch, or installs conda-forge's build into the user's cache folder.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::cargo::workspace_root;
use crate::process::{Failure, run};

/// The version that our `tch` is written against.
const VERSION: &str = "2.13";
const INSTALLER: &str = "py-rattler==0.30.*";

/// The folder that holds libtorch's `include` and `lib`.
pub fn provide() -> Result<PathBuf, Failure> {
    if let Some(own) = env::var_os("LIBTORCH").filter(|own| !own.is_empty()) {
        return std::path::absolute(own).map_err(|error| Failure::SetUp(format!("LIBTORCH: {error}")));
    }
    let cache = cache_folder()?;
    let prefix = cache.join(format!("libtorch-{VERSION}"));
    if prefix.exists() {
        return Ok(prefix);
    }
    eprintln!("xtask: installing libtorch {VERSION} from conda-forge into {} (about 110 MB, once)", prefix.display());
    let scratch = cache.join(format!("unfinished-{}", std::process::id()));
    let installed = install(&scratch, &prefix);
    // A leftover scratch folder harms nothing.
    let _ = fs::remove_dir_all(&scratch);
    match installed {
        // Another xtask may have finished first.
        Err(failure) if !prefix.exists() => {
            failure.report();
            Err(Failure::SetUp(format!(
                "libtorch was not installed. That needs Python 3 with its venv module, PyPI and conda-forge; \
                 or set LIBTORCH to your own libtorch {VERSION}"
            )))
        }
        _ => Ok(prefix),
    }
}

fn install(scratch: &Path, prefix: &Path) -> Result<(), Failure> {
    let (venv, staged) = (scratch.join("venv"), scratch.join("libtorch"));
    let python = venv.join("bin/python");
    run(Command::new("python3").args(["-m", "venv"]).arg(&venv))?;
    run(Command::new(&python).args(["-m", "pip", "install", "--quiet", INSTALLER]))?;
    let script = workspace_root().join("scripts/conda_install.py");
    run(Command::new(&python).arg(script).arg(&staged).arg(format!("libtorch {VERSION}.* cpu_generic*")))?;
    fs::rename(&staged, prefix).map_err(|error| Failure::SetUp(format!("cannot create {}: {error}", prefix.display())))
}

fn cache_folder() -> Result<PathBuf, Failure> {
    env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .filter(|folder| folder.is_absolute())
        .or_else(|| env::home_dir().map(|home| home.join(".cache")))
        .map(|cache| cache.join("tidescale"))
        .ok_or_else(|| Failure::SetUp("there is no home folder to cache libtorch in; set XDG_CACHE_HOME".to_owned()))
}
