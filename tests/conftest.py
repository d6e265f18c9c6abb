"""The light and the full suite, and fixtures for the whole session, whose folders are read-only."""

import pytest

# These import packages that only the test-full extra has. Elsewhere, mark a test as `full`.
FULL_FILES = [
    "test_*_benchmark.py",
    "test_backbones.py",
    "test_export*.py",
    "test_fitting*.py",
    "test_integrations.py",
    "test_labelled.py",
    "test_packaging.py",
    "test_page*.py",
    "test_training*.py",
]


def pytest_addoption(parser):
    parser.addoption("--light", action="store_true", help="only the runtime's quick tests")
    parser.addoption("--ray", action="store_true", help="also start Ray, to test its example")


def pytest_configure(config):
    if config.getoption("dist", None) == "load":
        config.option.dist = "loadfile"  # with -n, the tests of a file still share their server
    if config.getoption("light"):
        asked = config.option.markexpr
        config.option.markexpr = f"({asked}) and not full" if asked else "not full"


def pytest_ignore_collect(collection_path, config):
    return (config.getoption("light") and is_full_file(collection_path)) or None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if is_full_file(item.path) or "tiny_checkpoint" in item.fixturenames:
            item.add_marker("full")


def is_full_file(path):
    return any(map(path.match, FULL_FILES))


@pytest.fixture(scope="session")
def tiny_checkpoint(tmp_path_factory):
    """A random T5 v1.1 in a transformers folder."""
    import tiny  # here, so that tests of the runtime do not wait for torch

    return tiny.write_t5(tmp_path_factory.mktemp("tiny-checkpoint"))


@pytest.fixture(scope="session")
def tiny_bundle(tiny_checkpoint, tmp_path_factory):
    """`tiny_checkpoint` in the packed layout, in fp32."""
    from kse_edge.export.bundling import export_bundle

    folder = tmp_path_factory.mktemp("tiny-bundle")
    export_bundle(tiny_checkpoint, folder, precision="fp32")
    return folder
