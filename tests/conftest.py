"""Fixtures shared by the whole session. Treat their folders as read-only."""

import pytest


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
