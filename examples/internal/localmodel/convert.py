"""Turns a Hugging Face checkpoint into the ONNX folder that Foundry Local loads.

Microsoft's own model builder needs PyTorch, which installs over 5 GB on Linux. The
small dense decoders all share one graph, so it is written here, with 8-bit weights.
"""

import json
import shutil
from pathlib import Path

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16, the checkpoints' type)
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

FAMILIES = ("llama", "qwen2", "qwen3", "granite", "granitemoehybrid")
MAX_WINDOW = 8192
BLOCK = 32  # weights that share one scale


class Graph:
    def __init__(self, weights):
        self.weights, self.nodes, self.constants = weights, [], []

    def weight(self, name):
        return self.weights[name].astype(np.float32)

    def op(self, kind, *inputs, outputs=None, **attributes):
        """Adds a node and returns its first output. An input is a name or a constant."""
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
                value = self.constants[-1].name
            names.append(value)
        outputs = outputs or [f"v{len(self.nodes)}"]
        self.nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs[0]

    def linear(self, x, matrix, bias=None, outputs=None):
        rows, columns = matrix.shape
        blocks = matrix.reshape(rows, -1, BLOCK)
        scales = np.maximum(np.abs(blocks).max(-1), 1e-12) / 127
        packed = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
        x = self.op("MatMulNBits", x, packed, scales, outputs=outputs, domain="com.microsoft",
                    K=columns, N=rows, bits=8, block_size=BLOCK, accuracy_level=4)
        return x if bias is None else self.op("Add", x, bias)

    def project(self, x, name, scale=1):
        bias = self.weight(name + ".bias") * scale if name + ".bias" in self.weights else None
        return self.linear(x, self.weight(name + ".weight") * scale, bias)

    def norm(self, x, name, epsilon):
        return self.op("SimplifiedLayerNormalization", x, self.weight(name + ".weight"), epsilon=epsilon, axis=-1)


def check(config):
    """Raises ValueError unless the checkpoint is one that decoder() describes exactly."""
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    layers = set(config.get("layer_types") or ()) - {"attention", "full_attention"}
    if (config.get("model_type") not in FAMILIES or layers or config.get("num_local_experts")
            or rope.get("rope_type", rope.get("type", "default")) != "default"
            or config.get("position_embedding_type", "rope") != "rope" or "quantization_config" in config):
        raise ValueError(f"cannot convert this {config.get('model_type')} model: name a dense, unquantised "
                         "Qwen2, Qwen3, Granite or Llama model without RoPE scaling")


def decoder(config, weights, head, window):
    g, epsilon, residual = Graph(weights), config["rms_norm_eps"], config.get("residual_multiplier", 1)
    theta = config.get("rope_theta") or config["rope_parameters"]["rope_theta"]
    angles = np.outer(np.arange(window), theta ** (-np.arange(0, head, 2) / head))
    cos, sin = (g.op("Identity", f(angles).astype(np.float32)) for f in (np.cos, np.sin))
    mask = g.op("Cast", "attention_mask", to=TensorProto.INT32)
    last = g.op("Sub", g.op("ReduceSum", mask, np.int64([1]), keepdims=0), np.int32(1))
    total = g.op("Cast", g.op("Gather", g.op("Shape", mask), np.int64(1)), to=TensorProto.INT32)
    embedding = g.weight("model.embed_tokens.weight")
    x = g.op("Gather", embedding * config.get("embedding_multiplier", 1), "input_ids")

    def tensor(name, kind, *shape):
        return helper.make_tensor_value_info(name, kind, shape)

    inputs = [tensor(n, TensorProto.INT64, "batch", n + "_length") for n in ("input_ids", "attention_mask")]
    outputs = [tensor("logits", TensorProto.FLOAT, "batch", 1, len(embedding))]
    for i in range(config["num_hidden_layers"]):
        layer = f"model.layers.{i}."
        past, present = ([f"{n}.{i}.key", f"{n}.{i}.value"] for n in ("past_key_values", "present"))
        inputs += [tensor(n, TensorProto.FLOAT, "batch", config["num_key_value_heads"], "past", head) for n in past]
        outputs += [tensor(n, TensorProto.FLOAT, "batch", config["num_key_value_heads"], "all", head) for n in present]

        h, qkv = g.norm(x, layer + "input_layernorm", epsilon), []
        for part in "qkv":
            y = g.project(h, f"{layer}self_attn.{part}_proj")
            if f"{layer}self_attn.{part}_norm.weight" in weights:  # Qwen3 normalises each head
                y = g.norm(g.op("Reshape", y, np.int64([0, 0, -1, head])), f"{layer}self_attn.{part}_norm", epsilon)
                y = g.op("Reshape", y, np.int64([0, 0, -1]))
            qkv.append(y)
        h = g.op("GroupQueryAttention", *qkv, *past, last, total, cos, sin, outputs=[f"attention{i}", *present],
                 domain="com.microsoft", num_heads=config["num_attention_heads"], do_rotary=1,
                 kv_num_heads=config["num_key_value_heads"], scale=float(config.get("attention_multiplier", head**-0.5)))
        x = g.op("Add", x, g.project(h, layer + "self_attn.o_proj", residual))

        h = g.norm(x, layer + "post_attention_layernorm", epsilon)
        if layer + "shared_mlp.input_linear.weight" in weights:  # Granite 4 stacks gate and up
            gate, up = (g.linear(h, w) for w in np.split(g.weight(layer + "shared_mlp.input_linear.weight"), 2))
            down = "shared_mlp.output_linear"
        else:
            gate, up, down = g.project(h, layer + "mlp.gate_proj"), g.project(h, layer + "mlp.up_proj"), "mlp.down_proj"
        h = g.op("Mul", g.op("Mul", gate, g.op("Sigmoid", gate)), up)
        x = g.op("Add", x, g.project(h, layer + down, residual))

    x = g.norm(g.op("Gather", x, np.int64([-1]), axis=1), "model.norm", epsilon)
    unembedding = g.weight("lm_head.weight") if "lm_head.weight" in weights else embedding
    g.linear(x, unembedding / config.get("logits_scaling", 1), outputs=["logits"])
    return helper.make_model(helper.make_graph(g.nodes, "decoder", inputs, outputs, g.constants), ir_version=10,
                             opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)])


def convert(source: Path, target: Path):
    config = json.loads((source / "config.json").read_bytes())
    check(config)
    weights = {k: v for file in source.glob("*.safetensors") for k, v in load_file(file).items()}
    head = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    window = min(config["max_position_embeddings"], MAX_WINDOW)
    onnx.save(decoder(config, weights, head, window), target / "model.onnx",
              save_as_external_data=True, location="model.onnx.data")
    for file in (*source.glob("tokenizer*.json"), *source.glob("*.jinja")):
        shutil.copyfile(file, target / file.name)

    generation = source / "generation_config.json"
    tokens = config | (json.loads(generation.read_bytes()) if generation.exists() else {})
    (target / "genai_config.json").write_text(json.dumps({
        "model": {
            "type": "llama", "context_length": window, "vocab_size": config["vocab_size"],
            "eos_token_id": tokens["eos_token_id"], "pad_token_id": tokens.get("pad_token_id") or 0,
            "decoder": {"filename": "model.onnx", "head_size": head, **{k: config[k] for k in (
                "hidden_size", "num_attention_heads", "num_hidden_layers", "num_key_value_heads")}},
        },
        "search": {"max_length": window, "past_present_share_buffer": True},
    }))
