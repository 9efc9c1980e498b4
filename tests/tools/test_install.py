import os
import re
import shlex
import shutil
import sys

from process import ROOT, SQUARE, ProcessTest

BACK_END = """
#include <cstdio>
#include <spinir/nir/builder.h>
#include <spinir/nir/text.h>

int main() {
  const auto shader = spinir::nir::Shader::create();
  shader->add_function("imported");
  std::puts(spinir::nir::print(*shader).c_str());
}
"""


class InstallTest(ProcessTest):
    def setUp(self):
        super().setUp()
        self.execute("meson", "install", "-C", os.environ["BUILD_DIR"], "--no-rebuild", "--destdir", self.dir / "root")
        self.prefix = self.find("spinir.h").parents[2]

    def find(self, name):
        return next((self.dir / "root").rglob(name))

    def pkg_config(self, *arguments):
        here = ["--dont-define-prefix", f"--define-variable=prefix={self.prefix}"]
        return shlex.split(self.execute("pkg-config", *here, *arguments, self.find("spinir.pc"))[0])

    def test_the_c_example_builds_and_translates(self):
        shutil.copy(ROOT / "examples" / "translate.c", self.dir)
        strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
        self.execute("cc", *strict, "translate.c", *self.pkg_config("--cflags", "--libs"), "-o", "shared")
        self.execute("cc", "-static", "translate.c", *self.pkg_config("--static", "--cflags", "--libs"), "-o", "static")
        module = self.write("square.spv", self.assemble(SQUARE))
        expected, _ = self.execute(self.prefix / "bin" / "spirv2nir", module)
        self.assertIn("fmul", expected)
        libraries = {"LD_LIBRARY_PATH": str(self.find("libspinir.so").parent)}
        self.assertEqual(self.execute("./shared", module, env=libraries)[0], expected)
        self.assertEqual(self.execute("./static", module)[0], expected)
        self.assertIn("magic", self.execute("./static", "translate.c", status=1)[1])

    def test_the_python_example_walks_a_shader(self):
        module = self.write("square.spv", self.assemble(SQUARE))
        libraries = {"LD_LIBRARY_PATH": str(self.find("libspinir.so").parent)}
        listing, _ = self.execute(sys.executable, ROOT / "examples" / "walk.py", module, env=libraries)
        self.assertRegex(listing, r"(?s)^block 0\n.* %(\d+) = load_deref [^\n]*\n +%\d+ = fmul %\1 %\1 .*return\n$")
        self.assertIn("write_mask=1", listing)

    def test_a_back_end_builds_with_the_static_library(self):
        source = self.write("back_end.cpp", BACK_END)
        self.execute("c++", "-std=c++20", source, *self.pkg_config("--cflags"), self.find("libspinir.a"))
        self.assertIn("imported", self.execute("./a.out")[0])

    def test_programs_and_drivers_need_nothing_of_the_build(self):
        binaries = [file for file in self.prefix.rglob("*") if file.is_file() and file.read_bytes()[:4] == b"\x7fELF"]
        self.assertGreaterEqual(len(binaries), 4)
        for binary in binaries:
            libraries, _ = self.execute("ldd", binary, env={"LD_LIBRARY_PATH": ""})
            self.assertNotIn("not found", libraries, binary)
            self.assertNotIn(str(ROOT), libraries, binary)

    def test_the_manifests_name_installed_libraries(self):
        root = self.dir / "root"
        manifests = [*root.rglob("*.json"), *root.rglob("*.icd")]
        if not manifests:
            self.skipTest("no driver or layer was built")
        for manifest in manifests:
            (path,) = re.findall(r"/[^\s\"]+\.so", manifest.read_text())
            self.assertTrue((root / path.lstrip("/")).is_file(), manifest)

    def test_the_shared_library_has_the_c_api_and_needs_the_cpp_runtime_alone(self):
        library = self.find("libspinir.so")
        headers = "".join(header.read_text() for header in (self.prefix / "include" / "spinir").glob("*.h"))
        declared = set(re.findall(r"^SPINIR_API [^(]*?(\w+)\(", headers, re.MULTILINE))
        exported = self.execute("nm", "--dynamic", "--defined-only", "--format=just-symbols", library)[0]
        self.assertEqual(set(exported.split()), declared)
        dynamic = self.execute("readelf", "--dynamic", library)[0]
        needed = set(re.findall(r"\(NEEDED\).*\[lib(.+?)\.so", dynamic))
        self.assertLessEqual(needed, {"stdc++", "gcc_s", "m", "c"})
        self.assertNotIn("PATH)", dynamic)
