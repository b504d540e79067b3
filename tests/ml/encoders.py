"""Tiny random encoders, saved as their publishers save them."""

import json

import torch
from transformers import AutoConfig, AutoModel

PIECES = ["[PAD]", "[unused1]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"的肺炎可见发热和咳嗽。"]
SIZES = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 16,
    "max_position_embeddings": 64,
    "initializer_range": 0.3,  # large enough for attention to move the hidden states
    "pad_token_id": 0,
}


def build_transformer(model_type="bert", **settings):
    torch.manual_seed(0)
    config = AutoConfig.for_model(model_type, **{"vocab_size": len(PIECES), **SIZES, **settings})
    return AutoModel.from_config(config).eval()


def write_encoder(directory, transformer, pieces=PIECES, **save_options):
    transformer.save_pretrained(directory, **save_options)
    (directory / "vocab.txt").write_text("\n".join(pieces) + "\n", "utf-8")
    return directory


def write_pickled_encoder(directory, transformer, *, legacy, extra_state=None):
    """Write BERT with its pretraining head, under the parameter names of Google's checkpoints."""
    write_encoder(directory, transformer)
    (directory / "model.safetensors").unlink()
    config = {**transformer.config.to_diff_dict(), "architectures": ["BertForMaskedLM"]}
    (directory / "config.json").write_text(json.dumps(config), "utf-8")
    state = {
        f"bert.{key}".replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): value
        for key, value in transformer.state_dict().items()
    }
    state["cls.predictions.decoder.weight"] = state["bert.embeddings.word_embeddings.weight"]
    path = directory / "pytorch_model.bin"
    torch.save(state | (extra_state or {}), path, _use_new_zipfile_serialization=not legacy)
    return path
