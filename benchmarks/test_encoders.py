"""Image files to embeddings, against a plain batched loop over each library. Both sides load the model."""

from functools import partial

import numpy as np
import pytest
from PIL import Image

from histobench.images.files import find_images
from histobench.inputs.shared.extraction import compute_input
from histobench.inputs.shared.settings import Input

torch, timm, transformers = map(pytest.importorskip, ("torch", "timm", "transformers"))

IMAGES, BATCH = 64, 32


def batches(files):
    for start in range(0, len(files), BATCH):
        yield [Image.open(file).convert("RGB") for file in files[start : start + BATCH]]


@torch.inference_mode()
def with_transformers(name, files):
    processor = transformers.AutoImageProcessor.from_pretrained(name, local_files_only=True)
    model = transformers.AutoModel.from_pretrained(name, local_files_only=True)
    outputs = (model(**processor(images, return_tensors="pt")) for images in batches(files))
    return torch.cat([output.pooler_output for output in outputs]).numpy()


@torch.inference_mode()
def with_timm(name, files):
    model = timm.create_model(f"hf-hub:{name}", pretrained=True, num_classes=0).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    return torch.cat([model(torch.stack(list(map(transform, images)))) for images in batches(files)]).numpy()


LOOPS = {"facebook/dinov2-small": with_transformers, "timm/resnet18.a1_in1k": with_timm}


@pytest.mark.parametrize("side", ["ours", "a plain batched loop"])
@pytest.mark.parametrize("name", LOOPS)
def test_encoding(measure, shared, name, side):
    files = find_images(shared / "data" / "BreaKHis_v1")[:IMAGES]
    ours = partial(compute_input, Input.parse({"kind": "encoder", "model": name, "framing": "crop"}))
    expected = ours(files[:2])
    encode = ours if side == "ours" else partial(LOOPS[name], name)
    work = f"{name} embeddings, BreakHis 700x460 PNG"
    embeddings = measure(work, side, partial(encode, files), target=1, scale=1 / IMAGES)
    np.testing.assert_allclose(embeddings[:2], expected, rtol=0, atol=1e-4)
