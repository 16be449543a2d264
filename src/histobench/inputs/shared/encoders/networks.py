"""An encoder as its library builds it: how it prepares an image, and how it pools."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import torch
from PIL import Image

from histobench.core import machine
from histobench.core.errors import InputError
from histobench.core.files import read_json

if TYPE_CHECKING:
    from histobench.inputs.encoder import Settings


class Encoder(NamedTuple):
    network: torch.nn.Module
    prepare: Callable[[Image.Image], torch.Tensor]
    embed: Callable[[torch.Tensor], torch.Tensor]


def build(settings: "Settings", folder: Path, device: torch.device) -> Encoder:
    config = read_json(folder / "config.json")
    encoder = (_of_timm if "architecture" in config else _of_transformers)(settings, folder)
    encoder.network.eval().to(device)
    through_onednn = (
        device.type == "cpu" and "AMD" in machine.processor() and torch.backends.mkldnn.is_available()
    )
    for layer in encoder.network.modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.to(memory_format=torch.channels_last)
        elif through_onednn and type(layer) is torch.nn.Linear:
            layer.forward = partial(_onednn_linear, layer)
    return encoder


def _onednn_linear(layer: torch.nn.Linear, x: torch.Tensor) -> torch.Tensor:
    """PyTorch's default, Intel's MKL, runs at half the speed on AMD's processors."""
    return torch.nn.functional.linear(x.contiguous().to_mkldnn(), layer.weight, layer.bias).to_dense()


def _of_timm(settings: "Settings", folder: Path) -> Encoder:
    import timm

    if "checkpoint_path" in settings.arguments:
        raise InputError(
            f"the encoder {settings.model} takes its weights from `model`, not `checkpoint_path`"
        )
    arguments = {"num_classes": 0} | {key: _layer(key, value) for key, value in settings.arguments.items()}
    network = timm.create_model(f"local-dir:{folder}", pretrained=True, **arguments)
    config = timm.data.resolve_model_data_config(network)
    if size := getattr(getattr(network, "patch_embed", None), "img_size", None):
        config["input_size"] = (3, *size)  # the argument `img_size` changes only the network
    if settings.framing == "whole":
        config |= {"crop_pct": 1.0, "crop_mode": "squash"}

    def embed(batch: torch.Tensor) -> torch.Tensor:
        if settings.pooling == "own":
            return network(batch)
        features = network.forward_features(batch)
        if features.ndim == 4 and getattr(network, "output_fmt", None) != "NHWC":
            features = features.movedim(1, -1)
        has_class = getattr(network, "cls_token", None) is not None
        return _pool(settings, features.flatten(1, -2), has_class, getattr(network, "num_prefix_tokens", 0))

    return Encoder(network, timm.data.create_transform(**config), embed)


def _layer(key: str, value: Any) -> Any:
    """Cards pass classes, as in `mlp_layer=SwiGLUPacked`, which params.yaml can only name."""
    import timm

    if key.endswith("_layer") and isinstance(value, str):
        for module in (timm.layers, torch.nn):
            if callable(layer := getattr(module, value.rpartition(".")[2], None)):
                return layer
    return value


def _of_transformers(settings: "Settings", folder: Path) -> Encoder:
    import transformers

    transformers.logging.set_verbosity_error()  # it lists the classifier's weights, which no encoder uses
    transformers.logging.disable_progress_bar()
    config = read_json(folder / "config.json")
    if "auto_map" in config and config.get("model_type") not in transformers.CONFIG_MAPPING:
        raise InputError(f"the encoder {settings.model} needs code of its own, which histobench does not run")
    local = {"local_files_only": True, "trust_remote_code": False}
    processor = transformers.AutoImageProcessor.from_pretrained(folder, **local)
    network, loaded = transformers.AutoModel.from_pretrained(
        folder,
        use_safetensors=True,
        dtype=torch.float32,
        output_loading_info=True,
        **local,
        **settings.arguments,
    )
    names = [name for name, _ in network.named_parameters()]
    takes_class = any(name.endswith("cls_token") for name in names)  # as cards do, instead of the pooler
    has_class = takes_class or any(name.endswith("class_embedding") for name in names)
    absent = [key for key in loaded["missing_keys"] if not (takes_class and key.startswith("pooler."))]
    if absent := [key for key in absent if not key.endswith("mask_token")]:
        raise InputError(f"the encoder {settings.model} has no weights for {min(absent)}")
    prefix = has_class + getattr(network.config, "num_register_tokens", 0)
    prefix += any(name.endswith("distillation_token") for name in names)
    forward = getattr(network, "get_image_features", network)  # the image half of a model such as CLIP
    prepare = partial(_own if settings.framing == "crop" else _whole, processor)

    def embed(batch: torch.Tensor) -> torch.Tensor:
        output = forward(pixel_values=batch)
        features = output.last_hidden_state
        if settings.pooling == "own":
            pooled = features[:, 0] if takes_class else getattr(output, "pooler_output", None)
            return features if pooled is None else pooled.flatten(1)
        features = features.movedim(1, -1) if features.ndim == 4 else features
        return _pool(settings, features.flatten(1, -2), has_class, prefix)

    return Encoder(network, prepare, embed)


def _own(processor: Any, image: Image.Image, **options: object) -> torch.Tensor:
    return processor(images=image, return_tensors="pt", **options)["pixel_values"][0]


def _whole(processor: Any, image: Image.Image) -> torch.Tensor:
    """The whole image, resized to the size that the processor would otherwise cut out."""
    size = processor.crop_size if getattr(processor, "do_center_crop", False) else processor.size
    height, width = (size.get("shortest_edge") or size[side] for side in ("height", "width"))
    if getattr(processor, "crop_pct", None):  # its resizing always crops
        resized = image.resize((width, height), processor.resample)
        return _own(processor, resized, do_resize=False, do_center_crop=False)
    return _own(processor, image, size={"height": height, "width": width}, do_center_crop=False)


def _pool(settings: "Settings", tokens: torch.Tensor, has_class: bool, prefix: int) -> torch.Tensor:
    """`prefix` counts the class and register tokens, which precede the patches."""
    mean = tokens[:, prefix:].mean(1)
    if settings.pooling == "mean":
        return mean
    if not has_class:
        raise InputError(f"the encoder {settings.model} has no class token. Set its `pooling` to own or mean")
    return tokens[:, 0] if settings.pooling == "class" else torch.cat([tokens[:, 0], mean], dim=1)
