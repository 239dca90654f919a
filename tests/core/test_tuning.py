import pytest

from es_psych_concepts.core.tuning import Check, tune


@pytest.mark.real
def test_the_best_epoch_is_kept_and_frozen_weights_stay():
    import torch

    network, weights, said = torch.nn.Linear(1, 1), [], []
    bias = network.bias.requires_grad_(False).item()

    def check():
        weights.append(network.weight.item())
        return Check([1, 3, 2][len(weights) - 1], "fine")

    tune(network, [(network, 0.1)], [[torch.ones(1)] * 2] * 3, network, check=check, report=said.append)
    assert weights[0] > weights[1] > weights[2]
    assert (network.weight.item(), network.bias.item(), said[-1]) == (weights[1], bias, "Kept epoch 2")
