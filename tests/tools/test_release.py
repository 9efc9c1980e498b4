"""A program outside the checkout builds with the library, from the source archive and from a git URL."""

import shutil
import unittest

from process import ROOT, SQUARE, ProcessTest

CORE_ONLY = ["tools=false", "tests=false", "vulkan=disabled", "opencl=disabled"]
# As in bin/test, so that the compiler's cache serves.
QUICK = ["-Doptimization=1", "-Ddebug=false", "-Db_ndebug=false"]

CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.16)
project(consumer C)
find_package(spinir 0.1 REQUIRED)
foreach(kind spinir static)
  add_executable(with-${kind} translate.c)
  target_link_libraries(with-${kind} spinir::${kind})
endforeach()
"""

MESON_PROJECT = f"""
project('consumer', 'c', 'cpp', default_options: ['cpp_std=c++20'])
options = {CORE_ONLY}
executable('translate', 'translate.c', dependencies: dependency('spinir', default_options: options))
executable('to-c', 'to_c.cpp', dependencies: dependency('spinir-static'))
"""


@unittest.skipUnless(shutil.which("git") and shutil.which("cmake"), "needs git and cmake")
class Release(ProcessTest):
    def setUp(self):
        super().setUp()
        self.repository = self.dir / "repository"
        ignored = shutil.ignore_patterns(".git", ".*cache", ".bundle", "build", "build-*", "__pycache__")
        shutil.copytree(ROOT, self.repository, ignore=ignored)
        git = ["git", "-C", self.repository, "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for command in (["init"], ["add", "."], ["commit", "-m", "Import"]):
            self.execute(*git, *command)
        self.consumer = self.dir / "consumer"
        self.consumer.mkdir()
        shutil.copy(ROOT / "examples" / "translate.c", self.consumer)
        self.module = self.write("square.spv", self.assemble(SQUARE))

    def build(self, source, build, *options):
        cached = {"CCACHE_BASEDIR": str(source)}
        self.execute("meson", "setup", build, source, *QUICK, *options, env=cached)
        output, _ = self.execute("ninja", "-C", build, env=cached)
        self.assertNotIn("warning:", output)

    def check(self, program, env=None):
        self.assertIn("fmul", self.execute(program, self.module, env=env)[0])

    def test_from_the_archive_with_pkg_config_and_cmake(self):
        core_only = [f"-D{option}" for option in CORE_ONLY]
        self.execute("meson", "setup", "dist", self.repository, *core_only)
        self.execute("meson", "dist", "-C", "dist", "--no-tests", "--formats=gztar")
        (archive,) = (self.dir / "dist" / "meson-dist").glob("*.tar.gz")
        self.execute("tar", "xf", archive)
        source, prefix = self.dir / archive.name.removesuffix(".tar.gz"), self.dir / "prefix"
        self.build(source, source / "build" / "test", *core_only, f"--prefix={prefix}", "--libdir=lib")
        self.execute("meson", "install", "-C", source / "build" / "test")
        shutil.rmtree(source)
        shutil.rmtree(self.repository)
        self.assertEqual({path.name for path in prefix.iterdir()} - {"share"}, {"include", "lib"})

        installed = {"PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig"), "LD_LIBRARY_PATH": str(prefix / "lib")}
        flags, _ = self.execute("pkg-config", "--cflags", "--libs", "spinir", env=installed)
        self.execute("cc", "consumer/translate.c", *flags.split())
        self.check("./a.out", installed)

        self.write("consumer/CMakeLists.txt", CMAKE_PROJECT)
        self.execute("cmake", "-S", "consumer", "-B", "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.execute("cmake", "--build", "out")
        self.check("out/with-spinir")
        self.check("out/with-static")

    def test_as_a_meson_subproject(self):
        (self.consumer / "subprojects").mkdir()
        wrap = f"[wrap-git]\nurl = {self.repository.as_uri()}\nrevision = HEAD\n[provide]\ndependency_names = spinir\n"
        self.write("consumer/subprojects/spinir.wrap", wrap)
        self.write("consumer/meson.build", MESON_PROJECT)
        shutil.copy(ROOT / "examples" / "backend" / "to_c.cpp", self.consumer)
        self.build(self.consumer, self.consumer / "out", "--wrap-mode=forcefallback", "-Doptimization=0")
        self.check("consumer/out/translate")
        case = self.assemble(ROOT / "tests" / "cases" / "vk_phi_swap_lost_copy.spvasm")
        self.assertIn("void shader(", self.execute("consumer/out/to-c", stdin=case)[0])
