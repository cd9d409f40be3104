"""Builds the Lambda bundle, for Python 3.12 on x86-64, from any machine."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LIMIT_BYTES = 250 * 10**6
PYTHON = "3.12"
TOOLS = ROOT / "build" / f"bundle-tools-{PYTHON}"
PLATFORMS = ("manylinux_2_28_x86_64", "manylinux2014_x86_64")

# The local embedding model would break the limit, and the handler has no command line.
LEFT_OUT = ("fastembed", "rich", "typer")
# NumPy's own tests, and the backend that zstandard has for PyPy.
UNUSED = ("numpy/**/tests/**/*.*", "zstandard/_cffi.*")


def requirements() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["aws"]]
    return [each for each in wanted if re.split(r"[^\w-]", each)[0] not in LEFT_OUT]


def build(folder: Path, own_code: list[Path], own_requirements: list[Path]) -> int:
    """Return the bundle's size in bytes."""
    if folder.exists():
        if any(folder.iterdir()) and not (folder / "memoryforge_integrations").is_dir():
            sys.exit(f"{folder} holds something other than a bundle. Choose another --output.")
        shutil.rmtree(folder)
    caches = shutil.ignore_patterns("__pycache__")
    for path in (ROOT / "memoryforge_integrations", *own_code):
        if path.is_dir():
            shutil.copytree(path, folder / path.resolve().name, ignore=caches)
        else:
            shutil.copy(path, folder)
    install = [
        *(sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--no-warn-conflicts"),
        *(f"--target={folder}", f"--python-version={PYTHON}", "--implementation=cp", "--only-binary=:all:"),
        *(f"--platform={platform}" for platform in PLATFORMS),
        f"--constraint={ROOT / 'constraints.txt'}",
        *(f"--requirement={path}" for path in own_requirements),
    ]
    subprocess.run([*install, *requirements()], check=True)
    shrink(folder)
    compile_bytecode(folder)
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def shrink(folder: Path) -> None:
    for path in [path for pattern in UNUSED for path in folder.glob(pattern)]:
        path.unlink()
    # Nine tenths of this library are debugging symbols.
    subprocess.run([tool("llvm-strip"), "--strip-debug", *folder.glob("numkong/*.so")], check=True)


def compile_bytecode(folder: Path) -> None:
    """Lambda cannot write bytecode, so without this it would compile everything at each cold start."""
    command = [tool("python"), "-I", "-Wignore", "-m", "compileall", "-q", "-s", folder, "-p", "/var/task"]
    # Zipping changes the files' times, which would void ordinary bytecode.
    # Like pip, this goes on past a file that does not compile. The error is printed.
    subprocess.run([*command, "--invalidation-mode=checked-hash", folder], check=False)


def tool(name: str) -> str:
    """Lambda's version of Python, or a program of LLVM's. They are installed at first use."""
    if not (installed := TOOLS / ".installed").exists():
        script = ROOT / "scripts" / "conda_forge.py"
        subprocess.run([sys.executable, script, TOOLS, f"python={PYTHON} llvm-tools"], check=True)
        installed.touch()
    folders = (TOOLS / "bin", TOOLS, TOOLS / "Library" / "bin")
    found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    return found or sys.exit(f"{TOOLS} has no {name}. Delete that folder and try again.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("code", nargs="*", type=Path, help="your own modules and packages")
    parser.add_argument("-r", "--requirements", action="append", type=Path, default=[], help="what they need")
    parser.add_argument("--output", type=Path, default=ROOT / "build" / "lambda")
    options = parser.parse_args()
    if missing := [path for path in (*options.code, *options.requirements) if not path.exists()]:
        parser.error(f"{missing[0]} does not exist")
    size = build(options.output, options.code, options.requirements)
    print(f"{options.output}: {size / 10**6:.0f} MB")
    if size > LIMIT_BYTES:
        sys.exit(
            "That is over Lambda's limit of 250 MB. Leave a dependency out, or deploy a container image."
        )


if __name__ == "__main__":
    main()
