import pytest
from transformers import RobertaConfig

from cascade import CascadeError, Config
from cascade.doctor import trial, workload
from cascade.doctor.checkup import checkup
from cascade.models.network import Network


@pytest.fixture(autouse=True)
def small(monkeypatch):
    sizes = {"hidden_size": 24, "intermediate_size": 24, "num_hidden_layers": 1}
    monkeypatch.setattr(workload, "RobertaConfig", lambda **given: RobertaConfig(**given, **sizes))
    monkeypatch.setattr(trial, "_NOTES", 8)
    monkeypatch.setattr(workload, "_MATRIX_SIZE", 32)


def test_it_makes_its_own_encoder_and_reports_on_it():
    found = dict(checkup(Config(precision="fp32")))
    assert {"torch", "Training", "Predicting", "Peak memory"} <= found.keys()
    assert found["Answers"].startswith("agree with the CPU's in fp32, to 0.00%")


@pytest.mark.parametrize("factor", [0.0, float("nan")])
def test_a_device_that_computes_wrongly_fails_it(monkeypatch, factor):
    logits, calls = Network.logits, []

    def right_only_once(*arguments):
        calls.append(1)
        return logits(*arguments) * (1 if len(calls) == 1 else factor)

    monkeypatch.setattr(Network, "logits", right_only_once)
    with pytest.raises(CascadeError, match="differ from the CPU's"):
        list(checkup(Config(precision="fp32")))


def test_a_base_encoders_pass_is_two_operations_a_weight_and_token():
    assert workload.forward_flops(RobertaConfig(), [1]) == pytest.approx(2 * 85e6, rel=0.01)
