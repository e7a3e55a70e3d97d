"""ONNX files from strangers."""

import json
import os
import sys

import pytest

from durak_agents import load
from durak_agents.networks import onnx_file
from durak_env import MissingExtraError, ModelError
from tests.formats.contents import SAMPLES

GOOD = (SAMPLES / "network-run" / "model.onnx").read_bytes()
onnx, _ = onnx_file.libraries()


def edited(change, seal=True):
    """With `seal`, its checksum is right, as anyone can make it."""
    proto = onnx.ModelProto.FromString(GOOD)
    about = json.loads({entry.key: entry.value for entry in proto.metadata_props}["about"])
    change(proto, about)
    return onnx_file.seal(proto, about) if seal else proto.SerializeToString()


def name_external_data(tensor):
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="weights.bin")


def branch(proto):
    first = next(node for node in proto.graph.node if node.op_type == "If")
    return next(attribute.g for attribute in first.attribute if attribute.name == "then_branch")


def flipped_weight():
    weights = max((t.raw_data for t in onnx.load_from_string(GOOD).graph.initializer), key=len)
    return GOOD.replace(weights, bytes([weights[0] ^ 1]) + weights[1:])


REFUSED = {
    "text": (b"version https://git-lfs", "damaged or is not an ONNX file"),
    "empty": (b"", "cut short or foreign"),
    "cut": (GOOD[: len(GOOD) // 2], "damaged"),
    "weight": (flipped_weight(), "checksum is wrong"),
    "rules": (GOOD.replace(b'"draws": true', b'"draws": null'), "checksum is wrong"),
    "foreign": (edited(lambda p, _: p.ClearField("metadata_props"), seal=False), "foreign"),
    "newer": (edited(lambda p, _: setattr(p.metadata_props[1], "value", "2"), False), "upgrade"),
    "external": (edited(lambda p, _: name_external_data(p.graph.initializer[0])), "external data"),
    "nested": (edited(lambda p, _: name_external_data(branch(p).initializer.add())), "external"),
    "operator": (edited(lambda p, _: branch(p).node.add(domain="com.microsoft")), "not standard"),
    "graph": (edited(lambda p, _: p.graph.node.pop(0)), "ONNX Runtime cannot run"),
    "inputs": (edited(lambda _, about: about.update(reads_tokens=False)), "cannot run"),
    "description": (edited(lambda _, about: about.pop("history")), "it lacks 'history'"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_a_bad_file_is_refused_with_the_reason(tmp_path, kind, capfd):
    data, words = REFUSED[kind]
    (tmp_path / "model.onnx").write_bytes(data)
    with pytest.raises(ModelError, match=words):
        load(tmp_path / "model.onnx")
    assert "onnxruntime" not in capfd.readouterr().err


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "model.onnx").open("wb") as file:
        file.truncate(onnx_file.MAX_BYTES + 1)  # a hole, which takes no room
    with pytest.raises(ModelError, match="1,073,741,824 bytes"):
        load(tmp_path / "model.onnx")


def test_without_the_runtime_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(MissingExtraError, match=r"\[onnx\]"):
        load(SAMPLES / "network-run")


def test_the_runtime_is_told_not_to_report_its_use(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    onnx_file.libraries()
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
