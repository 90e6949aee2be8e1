"""Installs each kind of package outside the checkout, and uses it there."""

import shutil
import sys
import unittest
from pathlib import Path

from workshop import BUILD, KERNFIT, ROOT, Workshop

FILES = [
    "lib/cmake/kernfit/kernfit-config.cmake",
    "share/bash-completion/completions/kernfit",
    "share/doc/kernfit/docs/commands.md",
]
FAKE_GPU = BUILD / "tests/cases/gpu"
FAKE_DRIVER = [f"LD_LIBRARY_PATH={FAKE_GPU}", f"KERNFIT_CUPTI={FAKE_GPU}/libcuda.so.1"]
BARE_MACHINE = ("linux-vdso", "libc.so", "libm.so", "/lib64/ld-linux", "/lib/ld-linux")


class Packages(Workshop):
    def use(self, prefix: Path) -> None:
        """Runs the main job with the kernfit that `prefix` puts on PATH."""
        self.put_on_path(prefix / "bin")
        self.assertEqual(shutil.which("kernfit", path=self.environment["PATH"]), str(prefix / "bin/kernfit"))
        self.assertEqual(self.call("kernfit", "--version"), self.call(KERNFIT, "--version"))
        example = shutil.copytree(
            ROOT / "examples/linked_callee", self.folder / "example", dirs_exist_ok=True
        )
        launch = ["--nvcc-flags=-rdc=true", "--gpu=rtx3080", "--kernel=render_called", "--block=1024"]
        verdict = self.call("kernfit", "check", *example.glob("*.cu"), *launch, code=1)
        self.assertIn("render_called -> shade_call", verdict)
        profile = self.call("env", *FAKE_DRIVER, "kernfit", "run", "--", FAKE_GPU / "app", "128", "3")
        self.assertIn("3 launches ran", profile)
        for file in FILES:
            self.assertTrue((prefix / file).is_file(), file)
        for program in [prefix / "bin/kernfit", *prefix.glob("lib/kernfit/*")]:
            for line in self.call("ldd", program).splitlines():
                self.assertTrue(line.strip().startswith(BARE_MACHINE), line)

    def pack(self, generator: str) -> Path:
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", "packed")
        [package] = (self.folder / "packed").glob("kernfit*")
        return package

    def test_cmake_install_can_be_moved(self) -> None:
        self.call("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        self.use((self.folder / "first").rename(self.folder / "moved here"))

    def test_tarball(self) -> None:
        self.call("tar", "xf", self.pack("TGZ"))
        [prefix] = self.folder.glob("kernfit-*-linux-*")
        self.use(prefix)

    def test_deb(self) -> None:
        package = self.pack("DEB")
        self.assertRegex(self.call("dpkg-deb", "--field", package, "Depends"), r"^libc6 \(>= [\d.]+\)$")
        # The package's scripts run outside this root, so they get an ldconfig that does nothing.
        (self.folder / "ldconfig").symlink_to("/bin/true")
        self.put_on_path(self.folder)
        (self.folder / "root/var/lib/dpkg").mkdir(parents=True)
        # This root holds no libc6.
        dpkg = ["dpkg", f"--root={self.folder}/root", "--log=dpkg.log", "--force-depends,not-root,bad-path"]
        dpkg.append("--force-script-chrootless")
        self.call(*dpkg, "--install", package)
        self.use(self.folder / "root/usr")
        self.call(*dpkg, "--purge", "kernfit")
        self.assertFalse((self.folder / "root/usr").exists())

    def commit_checkout(self) -> str:
        """Gives the URL of a repository that holds the checkout as it is now."""
        git = [
            "git",
            "--git-dir=repository",
            f"--work-tree={ROOT}",
            "-c",
            "user.name=a",
            "-c",
            "user.email=a",
        ]
        self.call("git", "init", "--bare", "repository")
        self.call(*git, "add", ROOT)
        self.call(*git, "commit", "--no-gpg-sign", "--no-verify", "--message=Release")
        return f"git+{(self.folder / 'repository').as_uri()}@{self.call(*git, 'rev-parse', 'HEAD').strip()}"

    def test_pip_installs_a_git_url_and_its_wheel(self) -> None:
        self.environment["KERNFIT_BUILD"] = str(BUILD)
        self.environment["CMAKE_CXX_COMPILER_LAUNCHER"] = str(ROOT / "tests/scripted/reuse_object.sh")
        self.environment.pop("PIP_NO_CACHE_DIR", None)
        self.call(sys.executable, "-m", "venv", "from-git")
        pip = self.folder / "from-git/bin/pip"
        self.call(pip, "install", "--cache-dir=pip-cache", self.commit_checkout())
        self.use(self.folder / "from-git")

        # pip keeps the wheel that it built from a commit.
        [wheel] = self.folder.glob("pip-cache/wheels/**/kernfit-*-py3-none-linux_*.whl")
        self.call(sys.executable, "-m", "venv", "--without-pip", "from-wheel")
        self.call(pip, "--python=from-wheel/bin/python", "install", "--no-index", wheel)
        self.use(self.folder / "from-wheel")
        self.call(pip, "--python=from-wheel/bin/python", "uninstall", "--yes", "kernfit")
        self.assertEqual([file for file in self.folder.glob("from-wheel/**/*kernfit*") if file.is_file()], [])


class CMakeFunction(Workshop):
    KERNEL = "__global__ void __launch_bounds__({}) scale(float* p) {{ *p *= 2; }}"

    def setUp(self) -> None:
        super().setUp()
        self.call("cmake", "--install", BUILD, "--prefix", self.folder / "prefix")
        self.put_on_path(self.folder / "prefix/bin")
        self.project = self.folder / "my project"
        self.project.mkdir()

    def configure(self, language: str, *lines: str, code: int = 0) -> str:
        head = ["cmake_minimum_required(VERSION 3.18)", f"project(mine {language})", "enable_testing()"]
        text = "\n".join([*head, "find_package(kernfit 0.1 REQUIRED)", *lines])
        (self.project / "CMakeLists.txt").write_text(text)
        options = ["-GNinja", "-DCMAKE_CUDA_ARCHITECTURES=86-real", "-DCMAKE_CUDA_COMPILER_FORCED=ON"]
        return self.call("cmake", "-S", self.project, "-B", "build", *options, code=code)

    def test_checks_join_the_build_and_ctest(self) -> None:
        (self.project / "k.cu").write_text(self.KERNEL.format(1024))
        configured = self.configure(
            "CUDA",
            "add_library(objects OBJECT k.cu)",
            "add_library(kernels STATIC $<TARGET_OBJECTS:objects>)",
            "add_library(mine::kernels ALIAS kernels)",
            'kernfit_check(objects OPTIONS --gpu "RTX 3080" --block 1024)',
            "kernfit_check(mine::kernels TEST BASELINE baseline.json)",
            "kernfit_check(objects TEST NAME too_wide OPTIONS --block 2048)",
        )
        self.assertIn("kernfit_kernels_baseline", configured)
        self.assertIn("RTX 3080", self.call("cmake", "--build", "build"))
        self.call("cmake", "--build", "build", "--target", "kernfit_kernels_baseline")
        self.assertNotIn(str(self.folder), (self.project / "baseline.json").read_text())
        ctest = ["ctest", "--test-dir", "build", "--output-on-failure", "-R"]
        self.assertIn("100% tests passed", self.call(*ctest, "kernfit_kernels"))
        self.assertIn("FAILS", self.call(*ctest, "too_wide", code=None))

        (self.project / "k.cu").write_text(self.KERNEL.format(256))
        self.assertIn("FAILS", self.call("cmake", "--build", "build", "--", "-k0", code=None))
        self.assertIn("FAILS", self.call("cmake", "--build", "build", code=None))
        self.assertIn("scale regressed", self.call(*ctest, "kernfit_kernels", code=None))

    def test_a_wrong_call_names_its_mistake(self) -> None:
        self.assertIn("'nothing' is not a target", self.configure("NONE", "kernfit_check(nothing)", code=1))
        self.assertIn("'--block;32'", self.configure("NONE", "kernfit_check(app --block 32)", code=1))


if __name__ == "__main__":
    unittest.main()
