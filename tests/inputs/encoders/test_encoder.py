"""Tiny encoders with random weights, saved as their libraries save them, and two real ones."""

import json
import shutil
from unittest.mock import Mock

import huggingface_hub
import numpy as np
import pytest
import timm
import torch
import transformers
from huggingface_hub import errors
from PIL import Image
from safetensors.torch import load_file, save_file

from histobench.core.errors import InputError
from histobench.core.files import read_json, write_json
from histobench.inputs.shared.encoders import encoding
from histobench.inputs.shared.extraction import compute_input
from histobench.inputs.shared.settings import Input
from histobench.inputs.shared.stored import refresh
from tests.inputs.contract import hold_to_contract, image_set
from tests.inputs.pictures import save_all, tissue

PICTURES = [tissue(seed) for seed in range(10)]  # more than a batch
IMAGES = list(map(Image.fromarray, PICTURES))
SMALL = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
VISION = SMALL | {"image_size": 32, "patch_size": 8}
CROPPING = {"size": {"shortest_edge": 36}, "crop_size": {"height": 32, "width": 32}}
SQUARE = {"size": {"height": 32, "width": 32}}
TIMM_VIT = {"img_size": 32, "embed_dim": 16, "depth": 1, "num_heads": 2, "reg_tokens": 2, "global_pool": ""}
VIRCHOW = {"mlp_layer": "SwiGLUPacked", "act_layer": "torch.nn.SiLU"}  # as its card asks

pytestmark = pytest.mark.usefixtures("in_a_study")


@pytest.fixture
def in_a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def encoder(model="./model", **keys):
    return Input.parse({"kind": "encoder", "model": model, **keys})


def embed(folder, **keys):
    return compute_input(encoder(**keys), save_all(folder / "images", PICTURES))


def assert_equal(ours, theirs):
    np.testing.assert_allclose(ours, theirs.numpy(), rtol=0, atol=1e-4, strict=True)


def saved(network, processor):
    network.eval().save_pretrained("model")
    processor.save_pretrained("model")
    return network, processor


@pytest.fixture
def dino(in_a_study):
    config = transformers.Dinov2WithRegistersConfig(**VISION, num_register_tokens=3)
    return saved(transformers.Dinov2WithRegistersModel(config), transformers.BitImageProcessor(**CROPPING))


@pytest.fixture
def virchow(in_a_study, tmp_path):
    layers = {"mlp_layer": timm.layers.SwiGLUPacked, "act_layer": torch.nn.SiLU}
    network = timm.create_model("vit_tiny_patch16_224", num_classes=0, **TIMM_VIT, **layers).eval()
    network.pretrained_cfg["input_size"] = (3, 32, 32)
    config = {"architecture": "vit_tiny_patch16_224", "model_args": TIMM_VIT}
    write_json(tmp_path / "model/config.json", config | {"pretrained_cfg": network.pretrained_cfg})
    save_file(network.state_dict(), tmp_path / "model/model.safetensors")
    return network


def test_the_encoder_keeps_the_contract_of_every_input(dino, tmp_path):
    hold_to_contract(encoder(), tmp_path)


@pytest.mark.parametrize("model", ["facebook/dinov2-small", "timm/resnet18.a1_in1k"])
def test_real_encoders_equal_their_cards_calls(model, tmp_path):
    try:
        revision = encoder(model).pinned().revision
    except InputError as error:
        pytest.skip(str(error))
    if model.startswith("timm"):
        network = timm.create_model(f"hf-hub:{model}", pretrained=True, num_classes=0).eval()
        transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
        expected = network(torch.stack([transform(image) for image in IMAGES[:2]]))
    else:
        batch = transformers.AutoImageProcessor.from_pretrained(model)(IMAGES[:2], return_tensors="pt")
        expected = transformers.AutoModel.from_pretrained(model)(**batch).last_hidden_state[:, 0]
    settings = encoder(model, framing="crop", revision=revision)
    assert len(revision) == 40
    assert_equal(compute_input(settings, save_all(tmp_path, PICTURES[:2])), expected)


def test_transformers_pooling_leaves_registers_out(dino, tmp_path):
    network, processor = dino
    tokens = network(
        **processor(IMAGES, return_tensors="pt", do_center_crop=False, **SQUARE)
    ).last_hidden_state
    first, mean = tokens[:, 0], tokens[:, 4:].mean(1)
    for pooling, expected in {
        "own": first,
        "class": first,
        "mean": mean,
        "both": torch.cat([first, mean], 1),
    }.items():
        assert_equal(embed(tmp_path, pooling=pooling), expected)


def test_timm_takes_a_cards_arguments_and_pooling(virchow, tmp_path):
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(virchow))
    tokens = virchow(torch.stack([transform(image) for image in IMAGES]))
    expected = torch.cat([tokens[:, 0], tokens[:, 3:].mean(1)], 1)
    assert_equal(embed(tmp_path, arguments=VIRCHOW, pooling="both", framing="crop"), expected)
    with pytest.raises(InputError, match="Set its `pooling`"):
        embed(tmp_path, arguments=VIRCHOW)
    with pytest.raises(InputError, match="size mismatch"):
        embed(tmp_path, pooling="both")


def test_a_classifiers_encoder_gives_its_class_token_not_an_untrained_pooler(tmp_path):
    classifier = transformers.ViTForImageClassification(transformers.ViTConfig(**VISION))
    network, processor = saved(classifier, transformers.ViTImageProcessor(**SQUARE))
    assert_equal(
        embed(tmp_path), network.vit(**processor(IMAGES, return_tensors="pt")).last_hidden_state[:, 0]
    )


def test_an_image_and_text_model_gives_its_image_features(tmp_path):
    config = transformers.CLIPConfig(text_config=SMALL, vision_config=VISION, projection_dim=8)
    network, processor = saved(transformers.CLIPModel(config), transformers.CLIPImageProcessor(**CROPPING))
    expected = network.get_image_features(**processor(IMAGES, return_tensors="pt")).pooler_output
    assert_equal(embed(tmp_path, framing="crop"), expected)


@pytest.fixture
def resnet(in_a_study):
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8], depths=[1])
    return saved(
        transformers.ResNetModel(config), transformers.ConvNextImageProcessor(size={"shortest_edge": 32})
    )


def test_a_convolutional_encoder_has_a_mean_but_no_class_token(resnet, tmp_path):
    network, processor = resnet
    expected = network(**processor(IMAGES, return_tensors="pt")).pooler_output.flatten(1)
    for pooling in ("own", "mean"):
        assert_equal(embed(tmp_path, framing="crop", pooling=pooling), expected)
    with pytest.raises(InputError, match="has no class token"):
        embed(tmp_path, pooling="both")


@pytest.mark.parametrize("fixture", ["dino", "resnet", "virchow"])
def test_by_default_nothing_is_cropped_away(fixture, request, tmp_path):
    request.getfixturevalue(fixture)
    marked = PICTURES[0].copy()
    marked[:2, :4] = 0
    files = save_all(tmp_path, [PICTURES[0], marked])
    keys = {"pooling": "mean", "arguments": VIRCHOW if fixture == "virchow" else {}}
    whole, cropped = (compute_input(encoder(**keys, **more), files) for more in ({}, {"framing": "crop"}))
    assert np.ptp(cropped, axis=0).max() < 1e-6 and np.ptp(whole, axis=0).max() > 1e-4


def test_a_stopped_run_resumes_and_equal_images_are_encoded_once(dino, tmp_path, monkeypatch):
    pictures = [tissue(seed) for seed in range(20)]
    images, file = image_set(tmp_path / "images", pictures + pictures[:3]), tmp_path / "input" / "data.npy"
    images.files[17].rename(tmp_path / "away")
    with pytest.raises(FileNotFoundError):
        refresh({file: encoder()}, images, workers=1)
    assert not file.exists()
    (tmp_path / "away").rename(images.files[17])
    monkeypatch.setattr(encoding, "read_rgb", read := Mock(wraps=encoding.read_rgb))
    refresh({file: encoder()}, images, workers=1)
    assert read.call_count == 4
    np.testing.assert_allclose(np.load(file), compute_input(encoder(), images.files), atol=1e-5)


def test_a_damaged_store_of_embeddings_is_named(dino, tmp_path):
    images, file = image_set(tmp_path / "images", PICTURES), tmp_path / "input" / "data.npy"
    refresh({file: encoder()}, images, workers=1)
    file.unlink()
    (kept,) = encoding.KEPT.iterdir()
    kept.write_text("damaged")
    with pytest.raises(InputError, match=kept.name):
        refresh({file: encoder()}, images, workers=1)


def test_images_are_read_no_further_ahead_than_a_batch(dino, tmp_path, monkeypatch):
    monkeypatch.setattr(encoding, "read_rgb", read := Mock(wraps=encoding.read_rgb))
    vectors = encoding.encode(encoder(), save_all(tmp_path, PICTURES) * 100, None)
    next(vectors)
    vectors.close()
    assert 0 < read.call_count <= 2 * max(encoding.BATCH.values())


def test_other_weights_get_another_revision_and_key(dino, tmp_path):
    images, file = image_set(tmp_path / "images", PICTURES), tmp_path / "input" / "data.npy"
    refresh({file: encoder()}, images, workers=1)
    before, note = np.load(file), read_json(file.with_suffix(".json"))
    saved(type(dino[0])(dino[0].config), dino[1])
    assert refresh({file: encoder()}, images, workers=1) == [file]
    assert read_json(file.with_suffix(".json"))["input"]["revision"] != note["input"]["revision"]
    assert not np.allclose(np.load(file), before, atol=1e-3)
    with pytest.raises(InputError, match="not the recorded"):
        compute_input(Input.parse(note["input"]), images.files)


def with_own_code(folder):
    (folder / "own.py").write_text("raise SystemExit('it ran')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(config))


def without_a_layer(folder):
    weights = load_file(folder / "model.safetensors")
    save_file(
        {key: weights[key].clone() for key in weights if "mlp" not in key}, folder / "model.safetensors"
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            lambda folder: (folder / "model.safetensors").rename(folder / "pytorch_model.bin"),
            "as safetensors",
        ),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "fails"),
        (lambda folder: (folder / "config.json").unlink(), "has no config.json"),
        (lambda folder: (folder / "preprocessor_config.json").unlink(), "image processor"),
        (shutil.rmtree, "is no folder"),
        (with_own_code, "needs code of its own"),
        (without_a_layer, "has no weights for .*mlp"),
    ],
)
def test_unusable_folders_are_refused(dino, tmp_path, change, cause):
    change(tmp_path / "model")
    with pytest.raises(InputError, match=f"model.* {cause}"):
        embed(tmp_path)


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (
            errors.GatedRepoError("403", response=Mock(headers={})),
            "huggingface.co/lab/uni, then run `hf auth login`",
        ),
        (errors.RepositoryNotFoundError("404", response=Mock(headers={})), "neither a folder nor a model"),
        (errors.RevisionNotFoundError("404", response=Mock(headers={})), "has no revision"),
        (errors.LocalEntryNotFoundError("offline"), r"cannot be downloaded \(offline\)"),
    ],
)
def test_the_hubs_refusals_say_what_to_do(error, cause, monkeypatch):
    answers = [errors.LocalEntryNotFoundError("not cached"), error]
    monkeypatch.setattr(huggingface_hub, "snapshot_download", Mock(side_effect=answers))
    with pytest.raises(InputError, match=cause):
        encoder("hf-hub:lab/uni").pinned()
