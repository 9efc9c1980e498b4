"""Runs clang-tidy on the translation units that have not passed before with the same contents and headers."""

import functools
import hashlib
import json
import os
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path


@functools.cache
def digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


@dataclass
class Tidy:
    root: Path
    build: Path
    linters: Path
    cache: Path
    fix: bool

    def check(self, files: list[Path]) -> bool:
        """A header is checked through the sources that include it."""
        commands = self.compile_commands({self.root / file for file in files})
        if not commands:
            return True
        self.generate_headers()
        self.cache.mkdir(parents=True, exist_ok=True)
        inputs = self.scan(self.write_database(commands))
        stamps = {source: self.stamp(arguments, inputs.get(source)) for source, arguments in commands.items()}
        stale = {source: stamp for source, stamp in stamps.items() if not (stamp and stamp.exists())}
        print(f"clang-tidy: {len(stale)} of {len(commands)} translation units to check", flush=True)
        # Two processes that fix the same header would garble it.
        with ThreadPoolExecutor(1 if self.fix else len(os.sched_getaffinity(0))) as pool:
            return all(list(pool.map(self.check_source, stale, stale.values())))

    def compile_commands(self, sources: set[Path]) -> dict[Path, list[str]]:
        """The build's commands, aimed at the system's headers: conda's Clang looks for a conda toolchain."""
        target = subprocess.check_output(["c++", "-dumpmachine"], text=True).strip()
        commands = {}
        for entry in json.loads((self.build / "compile_commands.json").read_text()):
            source = (self.build / entry["file"]).resolve()
            words = shlex.split(entry["command"])
            if source in sources:
                flags = [word for word in words[: words.index("-MD")] if word.startswith("-") and word[1] != "m"]
                driver = "--driver-mode=gcc" if source.suffix == ".c" else "--driver-mode=g++"
                system = [driver, f"--target={target}", "--sysroot=/", "-Wno-unknown-warning-option"]
                commands[source] = [str(self.linters / "clang-22"), *system, *flags, "-O0", "-c", entry["file"]]
        return commands

    def generate_headers(self) -> None:
        targets = json.loads((self.build / "meson-info" / "intro-targets.json").read_text())
        outputs = [Path(name) for target in targets if target["type"] == "custom" for name in target["filename"]]
        headers = [output.relative_to(self.build) for output in outputs if output.suffix in (".h", ".inc")]
        subprocess.run(["ninja", "--quiet", "build.ninja", *headers], cwd=self.build, check=True)

    def write_database(self, commands: dict[Path, list[str]]) -> Path:
        database = self.build / "tidy" / "compile_commands.json"
        database.parent.mkdir(exist_ok=True)
        entries = [{"directory": str(self.build), "file": str(s), "arguments": a} for s, a in commands.items()]
        database.write_text(json.dumps(entries))
        return database

    def scan(self, database: Path) -> dict[Path, list[Path]]:
        """Every file that each source reads. One that does not preprocess is left out, and clang-tidy says why."""
        command = [self.linters / "clang-scan-deps", "--format=experimental-full", f"--compilation-database={database}"]
        output = subprocess.run([str(word) for word in command], capture_output=True, check=False).stdout
        units = json.loads(output)["translation-units"] if output else []
        inputs = [[self.build / name for name in job["file-deps"]] for unit in units for job in unit["commands"]]
        return {files[0].resolve(): files for files in inputs}

    def stamp(self, arguments: list[str], inputs: list[Path] | None) -> Path | None:
        """The file that exists once this command has passed on these contents, in any checkout."""
        if not inputs:
            return None
        configurations = [d / ".clang-tidy" for d in inputs[0].resolve().parents if d.is_relative_to(self.root)]
        contents = [digest(file) for file in inputs + [file for file in configurations if file.exists()]]
        key = "\0".join(arguments + contents).replace(str(self.root), "")
        return self.cache / hashlib.sha256(key.encode()).hexdigest()

    def check_source(self, source: Path, stamp: Path | None) -> bool:
        command = [str(self.linters / "clang-tidy"), "--quiet", "-p", str(self.build / "tidy"), str(source)]
        result = subprocess.run(command + ["--fix"] * self.fix, capture_output=True, text=True, check=False)
        if result.returncode:
            print((result.stdout or result.stderr).replace("../../", ""), end="", flush=True)
        elif stamp and not result.stdout:
            stamp.touch()
        return result.returncode == 0
