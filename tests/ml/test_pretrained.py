"""Loading encoders from directories: architectures, checkpoints and damaged files."""

import hashlib
import json
import shlex

import pytest
import torch
from tokenizers import Tokenizer, models

from spacy_cmrel.errors import InputError
from spacy_cmrel.ml.encoder import Encoder
from spacy_cmrel.ml.pretrained import checkpoint
from spacy_cmrel.ml.pretrained.loading import load_encoder
from tests.ml.encoders import PIECES, build_transformer, write_encoder, write_pickled_encoder

SPECIAL_IDS = {"bos_token_id": 3, "cls_token_id": 3, "eos_token_id": 4, "sep_token_id": 4}
ARCHITECTURES = {
    "bert": {},
    "albert": {"embedding_size": 8},
    "electra": {"embedding_size": 8},
    "ernie": {},
    "roberta": {},
    "roformer": {"embedding_size": 8},
    "modernbert": {"local_attention": 4, "num_hidden_layers": 3, **SPECIAL_IDS},
    "deberta-v2": {"relative_attention": True, "position_biased_input": False},
}


def create_encoder(directory, layers=None):
    return Encoder(str(directory), layers=layers, freeze_embeddings=True)


def assert_same_weights(actual, expected):
    torch.testing.assert_close(actual.state_dict(), expected.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("model_type", ARCHITECTURES)
def test_saved_encoder_gives_the_hidden_states_of_transformers(model_type, tmp_path):
    reference = build_transformer(model_type, **ARCHITECTURES[model_type])
    pretrained = create_encoder(write_encoder(tmp_path, reference))
    pretrained.load_pretrained()
    encoder = create_encoder("absent").from_bytes(pretrained.to_bytes())
    ids = torch.randint(1, len(PIECES), (2, 16))
    lengths = torch.tensor([11, 16])
    padding = (torch.arange(16) >= lengths[:, None])[:, None, None] * -1e4
    for sequence, length, actual in zip(
        ids, lengths, encoder.network.eval()(ids, padding), strict=True
    ):
        expected = reference(sequence[None, :length]).last_hidden_state[0]
        torch.testing.assert_close(actual[:length], expected, rtol=1e-4, atol=1e-4)

    position_count, size = encoder.positions.shape
    assert size == reference.config.hidden_size
    assert len(encoder.positions.unique(dim=0)) == position_count >= 63
    longest = torch.ones(1, position_count, dtype=torch.long)
    assert encoder.network(longest, torch.zeros(1, 1, 1, position_count)).isfinite().all()


@pytest.mark.parametrize("model_type", ["bert", "modernbert"])
def test_pretrained_and_inherited_encoders_keep_the_first_layers(model_type, tmp_path):
    reference = build_transformer(model_type, **ARCHITECTURES[model_type])
    whole, truncated, student = (create_encoder(tmp_path, layers) for layers in (None, 1, 1))
    write_encoder(tmp_path, reference)
    whole.load_pretrained()
    truncated.load_pretrained()
    student.load_weights_from(whole)
    for encoder in (truncated, student):
        state = create_encoder("absent").from_bytes(encoder.to_bytes()).transformer.state_dict()
        assert len(state) < len(reference.state_dict())
        assert all(torch.equal(value, reference.state_dict()[key]) for key, value in state.items())


@pytest.mark.parametrize(
    ("model_type", "settings"),
    [
        ("convbert", {"embedding_size": 16}),  # its convolutions read the padding
        ("bert", {"is_decoder": True}),  # its causal mask is lost with an additive one
        ("gpt2", {"bos_token_id": 3, "eos_token_id": 4}),
    ],
)
def test_unsupported_architecture_is_refused_by_name(model_type, settings, tmp_path):
    write_encoder(tmp_path, build_transformer(model_type, **settings))
    with pytest.raises(InputError, match=f"model_type '{model_type}', which is not supported"):
        load_encoder(str(tmp_path))


@pytest.mark.parametrize("layer_count", [0, 3, -1, 1.5, "all", True])
def test_layer_count_out_of_range_is_refused(layer_count, tmp_path):
    # ALBERT shares its layers' weights, so no weight would be missing.
    write_encoder(tmp_path, build_transformer("albert", embedding_size=8))
    with pytest.raises(InputError, match=f"from 1 to 2 .* got {layer_count!r}"):
        load_encoder(str(tmp_path), layer_count)


def test_missing_weights_are_not_initialized_at_random(tmp_path):
    write_encoder(tmp_path, build_transformer())
    config = json.loads((tmp_path / "config.json").read_bytes()) | {"num_hidden_layers": 3}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match=r"no weights for encoder\.layer\.2\."):
        load_encoder(str(tmp_path))


@pytest.mark.parametrize(
    ("pieces", "message"),
    [
        ([piece for piece in PIECES if piece != "的"], "lacks 的"),
        ([piece for piece in PIECES if piece != "[CLS]"], r"lacks \[CLS\]"),
        ([*PIECES, "头"], f"{len(PIECES) + 1} pieces .* vocab_size {len(PIECES)}"),
    ],
)
def test_unusable_vocabulary_is_refused(pieces, message, tmp_path):
    write_encoder(tmp_path, build_transformer(), pieces)
    with pytest.raises(InputError, match=message):
        load_encoder(str(tmp_path))


def test_sentencepiece_vocabulary_is_refused(tmp_path):
    build_transformer().save_pretrained(tmp_path)
    pieces = [(piece, -1.0) for piece in ("<unk>", "<s>", "</s>", "的")]
    Tokenizer(models.Unigram(pieces, unk_id=0)).save(str(tmp_path / "tokenizer.json"))
    with pytest.raises(InputError, match="Chinese BERT vocabulary"):
        load_encoder(str(tmp_path))


@pytest.mark.parametrize("filename", ["config.json", "vocab.txt", "model.safetensors"])
def test_missing_file_is_named(filename, tmp_path):
    (write_encoder(tmp_path, build_transformer()) / filename).unlink()
    with pytest.raises(InputError, match=filename):
        load_encoder(str(tmp_path))


def test_missing_directory_is_not_reported_as_a_failed_download(tmp_path):
    with pytest.raises(InputError, match="must be an existing directory"):
        load_encoder(str(tmp_path / "absent"))


def test_truncated_weights_give_the_cause(tmp_path):
    path = write_encoder(tmp_path, build_transformer()) / "model.safetensors"
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="SafetensorError"):
        load_encoder(str(tmp_path))


def test_legacy_checkpoint_with_pinned_checksum_loads(tmp_path, monkeypatch):
    reference = build_transformer()
    for parameter in reference.parameters():  # layer normalization starts at constants
        torch.nn.init.normal_(parameter, std=0.3)
    path = write_pickled_encoder(tmp_path, reference, legacy=True)
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    monkeypatch.setitem(checkpoint.TRUSTED_CHECKPOINTS, digest, "stand-in")
    assert_same_weights(load_encoder(str(tmp_path))[0], reference)
    assert len(load_encoder(str(tmp_path), 1)[0].encoder.layer) == 1


class UnpicklingDetector:
    """Creates a file when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("legacy", [True, False])
def test_checkpoint_without_pinned_checksum_runs_no_code(legacy, tmp_path):
    extra_state = {"detector": UnpicklingDetector(tmp_path / "unpickled")}
    write_pickled_encoder(tmp_path, build_transformer(), legacy=legacy, extra_state=extra_state)
    with pytest.raises(InputError):
        load_encoder(str(tmp_path))
    assert not (tmp_path / "unpickled").exists()


def test_command_in_the_error_converts_a_legacy_checkpoint(cmrel, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reference, source = build_transformer(), tmp_path / "旧 模型"
    write_pickled_encoder(source, reference, legacy=True)
    error = cmrel("save-encoder", source, "encoder", fails=True).err
    program, *arguments = shlex.split(error.split("`")[1])
    assert program == "cmrel"
    cmrel(*arguments)
    assert_same_weights(load_encoder("encoder")[0], reference)
    assert "new or empty" in cmrel(*arguments, fails=True).err
