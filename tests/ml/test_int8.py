"""The int8 graphs, against naive arithmetic and against the float32 encoders."""

import numpy as np
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper

from spacy_cmrel.ml.int8.onnx_module import OnnxModule
from spacy_cmrel.ml.int8.quantize import quantize_graph

TEXTS = ["肺炎可见发热和咳嗽。", "肺", "脑瘤须做mri,肺炎患者应查胸部ct。"]


@pytest.mark.parametrize(("size", "output_size", "zero_point"), [(16, 24, 128), (24, 16, 32)])
def test_int8_product_equals_a_naive_one(size, output_size, zero_point):
    random = np.random.default_rng(0)
    weight = random.normal(size=(size, output_size)).astype("f")
    inputs = random.normal(size=(2, 3, size)).astype("f")
    inputs[0, 0], inputs[0, 1] = 1000 * inputs[0, 0], 0
    value_infos = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in "xy"]
    node = helper.make_node("MatMul", ["x", "w"], ["y"])
    model = helper.make_model(
        helper.make_graph([node], "product", *value_infos, [numpy_helper.from_array(weight, "w")]),
        opset_imports=[helper.make_opsetid("", 21)],
        ir_version=10,
    )
    quantize_graph(model)
    actual = OnnxModule(model.SerializeToString())(torch.from_numpy(inputs)).numpy()
    for n, i, j in np.ndindex(actual.shape):
        row, column = inputs[n, i], weight[:, j]
        step = max(row.max() / (255 - zero_point), -row.min() / zero_point, 1e-12)
        weight_step = abs(column).max() / 63
        expected = np.rint(row / step) @ np.rint(column / weight_step) * step * weight_step
        assert actual[n, i, j] == pytest.approx(expected, rel=1e-4, abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model_type", "settings"),
    [("bert", {}), ("electra", {"embedding_size": 16}), ("albert", {"embedding_size": 16})],
)
@torch.no_grad()
def test_exported_encoder_matches_its_source_in_any_batch(encoder, tmp_path, model_type, settings):
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    from spacy_cmrel.ml.encoder import Encoder
    from spacy_cmrel.ml.int8.encoder import Int8Encoder
    from spacy_cmrel.ml.int8.export import export_encoder

    tokenizer = AutoTokenizer.from_pretrained(encoder)
    sizes = {"hidden_size": 48, "intermediate_size": 96, "vocab_size": len(tokenizer)}
    config = AutoConfig.for_model(
        model_type, num_hidden_layers=2, num_attention_heads=3, **sizes, **settings
    )
    torch.manual_seed(0)
    transformer = AutoModel.from_config(config)
    for parameter in transformer.parameters():  # biases start at zero, which would hide a mistake
        parameter.add_(0.1 * torch.randn_like(parameter))
    transformer.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    source, quantized = Encoder(str(tmp_path), layers=None, freeze_embeddings=True), Int8Encoder()
    source.load_pretrained()
    graph = export_encoder(source, TEXTS)
    quantized.shim.set_graph(graph, tokenizer.get_vocab(), source.positions.detach().numpy())

    expected, actual = source.encode(TEXTS), quantized.encode(TEXTS)
    vectors = actual.hidden_states[actual.mask]
    assert (vectors - expected.hidden_states[expected.mask]).std() < 0.04
    unbatched = [quantized.encode([text]).hidden_states[0, : len(text)] for text in TEXTS]
    assert (vectors - torch.cat(unbatched)).std() < 0.005
