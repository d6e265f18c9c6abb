"""No run of the packed graphs outgrows its limits, once padding is counted."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import NOTICE, library

from kse_edge import Extractor
from kse_edge.runtime.engine.batches import Batcher
from kse_edge.runtime.engine.packing import pack_candidates, pack_windows
from kse_edge.runtime.tokens.windows import Window

PROMPT = [0] * 7
BATCHER = Batcher(max_tokens=200, max_rows=100, prompt_rows=len(PROMPT))
MAX_CELLS = 800


def tokens(*lengths):
    return st.sampled_from(lengths).map(lambda length: [5] * length)


CANDIDATES = st.lists(tokens(1, 1, 1, 2, 9, 32), min_size=1, max_size=40)
WINDOWS = st.lists(st.builds(Window, tokens(4, 10, 60, 300), CANDIDATES), max_size=20)


@settings(deadline=None, max_examples=50)
@given(WINDOWS)
def test_windows_that_share_a_run_fit_it(windows):
    windows.sort(key=lambda window: len(window.tokens))
    batches = list(BATCHER.batches(windows))
    assert [window for batch in batches for window in batch] == windows
    for batch in (batch for batch in batches if len(batch) > 1):
        decoded = pack_candidates(PROMPT, [window.candidates for window in batch])
        assert pack_windows([window.tokens for window in batch]).input_ids.size <= 200
        assert decoded.window_rows.size <= 100
        assert decoded.candidate_rows.size <= MAX_CELLS


def test_one_window_of_many_rows_does_not_pad_the_others():
    small, large = Window([5] * 4, [[5]]), Window([5] * 4, [[5] * 20] * 2)
    assert list(map(len, BATCHER.batches([small] * 6 + [large]))) == [6, 1]


@pytest.mark.parametrize("workers", [1, 2, 8])
@pytest.mark.parametrize("short", [0, 60, 20_000])
def test_one_long_candidate_does_not_pad_many_short_ones(short, workers):
    candidates = [[5]] * short + [[5] * 32]
    parts = BATCHER.parts(candidates, workers)
    assert [each for part in parts for each in part] == candidates
    assert max(pack_candidates(PROMPT, [part]).candidate_rows.size for part in parts) <= MAX_CELLS
    assert len(parts) <= short / 100 + workers + 1


def test_a_larger_model_gets_smaller_runs_on_a_gpu(tmp_path):
    extractor = library()
    (tmp_path / "config.json").write_text(
        '{"d_model": 1024, "d_ff": 2816, "d_kv": 64, "num_heads": 16, "num_decoder_layers": 24}'
    )
    small, large = (
        Batcher.of(each, extractor.manifest, "cuda") for each in (extractor.folder, tmp_path)
    )
    assert 256 < large.max_tokens < small.max_tokens / 3 < 5_000
    assert 256 < large.max_rows < small.max_rows / 2 < 5_000


def test_windows_of_unlike_length_score_together_as_they_do_alone():
    model, preparer = library().model, library().preparer
    windows = [preparer.prepare(NOTICE[:length]).windows[0] for length in (8, 20, 40)]
    for together, window in zip(model.log_probs(windows), windows, strict=True):
        np.testing.assert_array_equal(together, model.log_probs([window])[0])


@pytest.mark.parametrize("threads", [2, 5])
@pytest.mark.parametrize("count", [2, 3])
def test_sharing_a_run_among_cores_changes_no_score(threads, count):
    windows = [
        Window([40 + n] * (9 + n), [[50 + n] * 20, [60] * (12 + n), [70] * 9]) for n in range(count)
    ]
    shared, alone = (Extractor.load(threads=n).model.log_probs(windows) for n in (threads, 1))
    np.testing.assert_array_equal(np.concatenate(shared), np.concatenate(alone))


def test_the_division_changes_no_score():
    candidates = ["馆", "开放", NOTICE] * 30
    whole = Extractor.load(threads=1)
    whole.model._batcher = Batcher.of(whole.folder, whole.manifest, "cuda")
    np.testing.assert_array_equal(
        whole.score(NOTICE, candidates), library().score(NOTICE, candidates)
    )
