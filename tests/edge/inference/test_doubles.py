"""The double of TensorRT may offer nothing that the real bindings lack."""

import enum
import importlib
import inspect
import json
import re
import sys

import pytest

from tests.edge.inference.conftest import DOUBLES


@pytest.mark.parametrize("version", ["10.3.0", "10.13.3.9", "11.4.0.106"])
def test_every_name_and_signature_is_in_the_real_bindings(shared, doubles, monkeypatch, version):
    real = json.loads((shared / f"tensorrt-api/{version}.json").read_text())
    monkeypatch.setenv("DOUBLE_TENSORRT", version)
    monkeypatch.syspath_prepend(DOUBLES)
    monkeypatch.setattr("atexit.register", lambda function: function)
    try:
        double = importlib.import_module("tensorrt")
    finally:
        for name in ("tensorrt", "pycuda", "pycuda.driver"):
            sys.modules.pop(name, None)
    classes = {name: value for name, value in vars(double).items() if inspect.isclass(value) and name[0] != "_"}
    assert len(classes) > 15
    assert (
        int(double.NetworkDefinitionCreationFlag.STRONGLY_TYPED)
        == real["NetworkDefinitionCreationFlag"]["STRONGLY_TYPED"]
    )
    for name, value in classes.items():
        members = value.__members__ if issubclass(value, enum.Enum) else vars(value)
        for member in (member for member in members if member[0] != "_"):
            assert member in real[name], f"{name}.{member}"
            # Overloaded methods are listed with no signature.
            if inspect.isfunction(members[member]) and "*args" not in real[name][member]:
                wanted = re.findall(r"[( ](\w+): ", real[name][member])
                assert list(inspect.signature(members[member]).parameters) == wanted, f"{name}.{member}"
