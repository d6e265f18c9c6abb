"""What a user installs is whole, and runs away from the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SOURCE_FOLDERS = ("runtime", "export", "models")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The unpacked wheel, built from a copy so that no earlier build can leak into it."""
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for folder in SOURCE_FOLDERS:
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for file in filter(Path.is_file, ROOT.iterdir()):
        shutil.copy(file, source)
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site)
    return source, site


def test_the_wheel_holds_every_source_and_data_file(installed):
    source, site = installed
    files = [path for folder in SOURCE_FOLDERS for path in (source / folder).rglob("*.*")]
    absent = [
        path.name for path in files if not (site / "kse_edge" / path.relative_to(source)).exists()
    ]
    assert absent == ["everyday_train.jsonl"]


def test_the_wheel_prints_what_the_readme_shows(installed):
    _, site = installed
    output = subprocess.check_output(
        [sys.executable, "-m", "kse_edge", "extract", ROOT / "examples/article.txt"],
        cwd=site,
        env=os.environ | {"PYTHONPATH": str(site)},
        encoding="utf-8",
    )
    best = output.splitlines()[0]
    assert f"```text\n{best}\n" in (ROOT / "README.md").read_text(encoding="utf-8")
