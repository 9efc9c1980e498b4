"""Runs every linter on the files that it applies to. bin/lint provides the tools and the directories."""

import argparse
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import layers
import tidy

ROOT = Path(__file__).resolve().parents[2]


def project_files(within: list[Path]) -> list[Path]:
    """The files that git tracks or would track, relative to the root."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"]
    listing = subprocess.check_output([*command, *(path.resolve() for path in within)], cwd=ROOT, text=True)
    return sorted({Path(name) for name in listing.split("\0") if (ROOT / name).is_file()})


def is_python(file: Path) -> bool:
    return file.suffix == ".py" or (not file.suffix and (ROOT / file).read_bytes().startswith(b"#!/usr/bin/env python"))


def import_root(file: Path) -> Path:
    """The directory from which a Python file's imports resolve."""
    return next(parent for parent in file.parents if not (ROOT / parent / "__init__.py").exists())


class Linters:
    """Each check prints its findings and returns whether there were none."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.files = project_files(options.files)
        self.native = [file for file in self.files if file.suffix in (".c", ".cpp", ".h")]
        self.python = [file for file in self.files if is_python(file)]

    def run(self, tool: str, *arguments: str | Path, cwd: Path = ROOT) -> bool:
        return subprocess.run([self.options.linters / tool, *arguments], cwd=cwd, check=False).returncode == 0

    def clang_format(self) -> bool:
        mode = ["-i"] if self.options.fix else ["--dry-run", "--Werror"]
        return not self.native or self.run("clang-format", *mode, *self.native)

    def layers(self) -> bool:
        return layers.check(ROOT, self.files)

    def ruff(self) -> bool:
        mode = ["--fix"] if self.options.fix else []
        return not self.python or self.run("ruff", "check", "--quiet", "--no-cache", *mode, *self.python)

    def mypy(self) -> bool:
        # Scripts in different directories may share a name, so each directory is a program of its own.
        programs = defaultdict(list)
        for file in self.python:
            if file.parts[0] != "tests":
                programs[import_root(file)].append(file)
        flags = [f"--cache-dir={self.options.cache / 'mypy'}", "--scripts-are-modules", "--no-error-summary"]
        results = [self.run("mypy", *flags, *files) for files in programs.values()]
        return all(results)

    def sphinx(self) -> bool:
        if not any(file.parts[0] == "docs" for file in self.files):
            return True
        return self.run("sphinx-build", "--quiet", "--fresh-env", "--fail-on-warning", "docs", "build/docs")

    def clang_tidy(self) -> bool:
        options = self.options
        return tidy.Tidy(ROOT, options.build, options.linters, options.cache / "tidy", options.fix).check(self.native)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bin/lint", description="Runs the linters.")
    parser.add_argument("files", nargs="*", type=Path, help="files or directories (default: the whole project)")
    parser.add_argument("--fix", action="store_true", help="apply the fixes that the linters offer")
    for directory in ("--build", "--cache", "--linters"):
        parser.add_argument(directory, type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    for path in options.files:
        if not path.exists() or not path.resolve().is_relative_to(ROOT):
            parser.error(f"{path} is not in the project")

    linters = Linters(options)
    # Formatting follows clang-tidy, whose fixes may need it.
    checks: list[Callable[[], bool]] = [
        linters.layers,
        linters.ruff,
        linters.mypy,
        linters.sphinx,
        linters.clang_tidy,
        linters.clang_format,
    ]
    failed = [check.__name__.replace("_", "-") for check in checks if not check()]
    if failed:
        sys.exit(f"lint failed: {', '.join(failed)}")
    print(f"lint passed on {len(linters.files)} files")


if __name__ == "__main__":
    main()
