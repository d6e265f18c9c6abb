"""The parts that all objectives share: data, optimisers and the state file."""

from collections import Counter
from itertools import chain, islice

import pytest
import tiny
import torch

from kse_edge.export.training import optimisers
from kse_edge.export.training.data import Dataset, Source, read_sources
from kse_edge.export.training.hardware import length_buckets, prepare_device, resolve_device
from kse_edge.export.training.optimisers import Optimisers, schedule
from kse_edge.export.training.state import StateFile
from kse_edge.runtime.splitting.blocks import MAX_TEXT_CHARS


def names(prefix, count):
    return [f"{prefix}{number}" for number in range(count)]


def test_an_epoch_follows_the_weights_in_even_batches():
    data = Dataset([Source(names("a", 10), 2), Source(names("b", 20), 0.25)], [])
    batches = list(islice(data.batches(8, seed=0), data.steps_per_epoch(8)))
    assert sorted(map(len, batches)) == [6, 6, 6, 7]
    seen = Counter(chain.from_iterable(batches))
    assert [seen.pop(name) for name in names("a", 10)] == [2] * 10
    assert list(seen.values()) == [1] * 5


def test_no_copy_of_a_held_out_text_is_trained_on():
    data = Dataset.split([Source(names("a", 100) * 2), Source(names("a", 100), 3)], str)
    assert len(data.held_out) == 5
    assert set(data.epoch(0, 0)) == set(names("a", 100)) - set(data.held_out)


def read(*arguments):
    return read_sources(list(map(str, arguments)), "text", "summary", None)


def test_a_weight_follows_the_path(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text("text,summary\nSome text.,Its summary\n")
    assert [source.weight for source in read(path, f"{path}:0.35")] == [1, 0.35]
    for weight in ("0", "-1", "nan", "1e9", "half"):
        with pytest.raises(ValueError, match="weight"):
            read(f"{path}:{weight}")
    with pytest.raises(FileNotFoundError):
        read(tmp_path / "missing.csv:2")


def test_a_file_without_pairs_is_refused(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text("text,summary\n")
    with pytest.raises(ValueError, match="no pairs"):
        read(path)


def test_an_overlong_text_is_refused_before_training(tmp_path):
    path = tmp_path / "pairs.jsonl"
    path.write_text(f'{{"text": "{"a" * (MAX_TEXT_CHARS + 1)}", "summary": "b"}}')
    with pytest.raises(ValueError, match="pair 1: the limit"):
        read(path)


def test_buckets_hold_like_lengths():
    buckets = length_buckets([2000, 10, 500, 12, 505], int, torch.device("cpu"))
    assert list(buckets) == [[10, 12], [500, 505], [2000]]


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_an_explicit_cuda_never_runs_on_the_cpu():
    with pytest.raises(ValueError, match="no CUDA device"):
        resolve_device("cuda")


def test_a_distributed_launch_is_refused(monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(ValueError, match="one device"):
        prepare_device("cpu")


def test_the_rate_warms_up_holds_and_decays():
    shares = [schedule(step, 10_000) for step in (0, 99, 3000, 6500, 9999)]
    assert shares == pytest.approx([0.01, 1, 1, 0.5, 1 / 7000])


def first_update(learning_rate=1e-3):
    model = tiny.random_t5(50, "1.0")
    before = {name: each.detach().clone() for name, each in model.named_parameters()}
    torch.manual_seed(0)
    for parameter in model.parameters():
        parameter.grad = torch.randn_like(parameter)
    Optimisers(model).step(learning_rate)
    return {name: each.detach() - before[name] for name, each in model.named_parameters()}


def test_t5_weights_with_folded_constants_move_in_proportion():
    size = {name: each.square().mean().sqrt().item() for name, each in first_update().items()}
    attention = "encoder.block.0.layer.0.SelfAttention"
    sizes = [size[f"{attention}.{name}.weight"] for name in ("k", "q", "relative_attention_bias")]
    assert sizes == pytest.approx([2e-4, 2e-4 / 8**0.5, 1e-3 * 8**0.5], rel=0.15)
    assert size["shared.weight"] == pytest.approx(1e-3 * 32**0.5, rel=0.01)


def test_muon_takes_the_same_step_without_bfloat16(monkeypatch):
    name = "encoder.block.0.layer.1.DenseReluDense.wi.weight"
    updates = []
    for native in (True, False):
        monkeypatch.setattr(optimisers, "has_bfloat16", lambda _, native=native: native)
        updates.append(first_update()[name])
    assert 0 < (updates[0] - updates[1]).norm() < 0.05 * updates[0].norm()


def test_a_failed_write_keeps_the_previous_state(tmp_path):
    state = StateFile(tmp_path / "out.resume", {"seed": 0})
    state.write({"step": 1})
    with pytest.raises(TypeError):
        state.write({"step": 2, "unsaveable": (each for each in [])})
    assert state.read() == {"step": 1}


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.99])
def test_a_truncated_state_is_refused(kept, tmp_path):
    state = StateFile(tmp_path / "out.resume", {})
    state.write({"weights": torch.zeros(5000)})
    content = state.path.read_bytes()
    state.path.write_bytes(content[: int(kept * len(content))])
    with pytest.raises(ValueError, match="damaged"):
        state.read()


def test_a_state_of_another_version_is_refused(tmp_path):
    torch.save({"version": 99}, tmp_path / "out.resume")
    with pytest.raises(ValueError, match="version 99"):
        StateFile(tmp_path / "out.resume", {}).read()
