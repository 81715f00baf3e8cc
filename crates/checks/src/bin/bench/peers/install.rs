//! Installing the peers into `target/peers/`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tidescale_runner::RunError;

use super::{output, root};

/// PyTorch on the very build of libtorch that we train with.
const CONDA_PACKAGES: [&str; 3] = ["python 3.11.*", "pip", "pytorch 2.13.* cpu_generic*"];

pub fn script(name: &str) -> PathBuf {
    root().join("scripts/peers").join(name)
}

/// The program that runs M/M/1 on `simcore`.
pub fn simcore() -> Result<PathBuf, RunError> {
    let folder = scratch("simcore");
    fs::create_dir_all(folder.join("src")).map_err(RunError::failed)?;
    for file in ["Cargo.toml", "src/main.rs"] {
        fs::copy(script("simcore").join(file), folder.join(file)).map_err(RunError::failed)?;
    }
    eprintln!("building simcore");
    output(Command::new("cargo").args(["build", "--release", "--target-dir", "target"]).current_dir(&folder))?;
    Ok(folder.join("target/release/simcore-peer"))
}

/// A Python that has `simfaas`.
pub fn simfaas() -> Result<PathBuf, RunError> {
    eprintln!("installing simfaas");
    venv_with("simfaas==0.2.2")
}

/// A Python that has Stable-Baselines3, sb3-contrib and our package.
pub fn stable_baselines() -> Result<PathBuf, RunError> {
    eprintln!("installing Stable-Baselines3, and building our Python package");
    let (prefix, installer) = (scratch("torch"), root().join("scripts/conda_install.py"));
    output(Command::new(venv_with("py-rattler==0.30.*")?).arg(installer).arg(&prefix).args(CONDA_PACKAGES))?;
    let python = prefix.join("bin/python");
    output(pip(&python).arg("sb3-contrib==2.9.*"))?;
    output(pip(&python).arg(root().join("crates/python")).env("CARGO_TARGET_DIR", root().join("target/python")))?;
    Ok(python)
}

fn venv_with(package: &str) -> Result<PathBuf, RunError> {
    let (venv, python) = (scratch("venv"), scratch("venv/bin/python"));
    output(Command::new("python3").args(["-m", "venv"]).arg(venv))?;
    output(pip(&python).arg(package)).map(|_| python)
}

fn pip(python: &Path) -> Command {
    let mut command = Command::new(python);
    command.args(["-m", "pip", "install", "--no-compile"]);
    command
}

fn scratch(name: &str) -> PathBuf {
    root().join("target/peers").join(name)
}
