import numpy as np
import pytest
import torch

from adgraph.methods.graph.training import operators
from adgraph.methods.graph.training.edges import Edges
from tests.methods.graph_cases import cohort

FITS, SUBJECTS = 3, 40


def normal(*shape, dtype=torch.float64, seed=0):
    return torch.tensor(np.random.default_rng(seed).normal(size=shape), dtype=dtype)


def arguments(name, width, edges, dtype):
    # The ReLU makes ties, where the gradient of an absolute value is zero.
    values = normal(FITS, SUBJECTS, width, dtype=dtype).relu().requires_grad_()
    on_edges = normal(FITS, len(edges), dtype=dtype).requires_grad_()
    matrices = normal(FITS, width, 5, dtype=dtype).requires_grad_()
    target = normal(SUBJECTS, width, dtype=dtype, seed=1)
    labels = torch.arange(FITS * SUBJECTS).view(FITS, -1) % width
    rates = torch.tensor([0, 0.25, 0.5], dtype=dtype)
    return {
        "matmul": (values, matrices),
        "matmul shared": (target, matrices),
        "propagate": (on_edges, values, edges),
        "propagate shared": (on_edges[:1].detach(), values, edges),
        "edge_dot": (values, edges),
        "edge_distance": (values, matrices[..., 0], edges),
        "edge_softmax": (30 * on_edges, edges),
        "cross_entropy": (30 * values, labels, normal(FITS, SUBJECTS, dtype=dtype).relu()),
        "squared_error": (values, target),
        "graph_loss": (on_edges, on_edges.detach().exp().requires_grad_(), rates),
        "graph_loss shared": (on_edges, normal(1, len(edges), dtype=dtype, seed=1), rates),
        "dropout": (values, torch.arange(FITS), torch.arange(FITS), rates),
    }[name]


def result_and_gradients(operator, inputs):
    result = operator(*inputs)
    learned = [each for each in inputs if getattr(each, "requires_grad", False)]
    pull = normal(*result.shape, dtype=result.dtype, seed=2).relu()
    return result, *torch.autograd.grad(result, learned, pull)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-11), (torch.float32, 1e-4)])
@pytest.mark.parametrize(
    "name",
    [
        *("matmul", "matmul shared", "propagate", "propagate shared", "edge_dot"),
        *("edge_distance", "edge_softmax", "cross_entropy", "squared_error"),
        *("graph_loss", "graph_loss shared", "dropout"),
    ],
)
def test_kernel_agrees_with_the_dense_and_the_sparse_plain_form(name, dtype, tolerance):
    edges = Edges(cohort(SUBJECTS)[0].graph, torch.device("cpu"), dtype)
    operator = getattr(operators, name.split()[0])
    for width in (2, 32, 71):
        inputs = arguments(name, width, edges, dtype)
        kernel = result_and_gradients(operator, inputs)
        for edges.dense in (True, False):
            plain = result_and_gradients(operator.__wrapped__, inputs)
            torch.testing.assert_close(kernel, plain, atol=tolerance, rtol=tolerance)


@pytest.mark.parametrize("step", [operators.adam_step, operators.adam_step.__wrapped__])
def test_adam_step_follows_torchs_adam_with_each_fits_own_rate_and_decay(step):
    rates, decays = torch.tensor([[0.1, 0.01, 0.003], [0.0, 0.5, 1e-4]], dtype=torch.float64)
    values = normal(FITS, 4, 5)
    mean, square = torch.zeros(2, *values.shape, dtype=torch.float64)
    expected = [each.clone() for each in values]
    adam = torch.optim.Adam(
        {"params": [each], "lr": rate, "weight_decay": decay}
        for each, rate, decay in zip(expected, rates.tolist(), decays.tolist(), strict=True)
    )
    for number in range(1, 20):
        gradients = normal(*values.shape, seed=number)
        step(values, gradients, mean, square, torch.full((FITS,), number), rates, decays)
        for each, gradient in zip(expected, gradients, strict=True):
            each.grad = gradient
        adam.step()
    torch.testing.assert_close(values, torch.stack(expected), atol=1e-12, rtol=0)


@pytest.mark.parametrize("shrink", [operators.shrink_rows, operators.shrink_rows.__wrapped__])
def test_shrinking_rows_solves_the_l21_proximal_problem(shrink):
    before = normal(2, 30, 4)
    before[:, 0] = 0
    after = before.clone()
    shrink(after, torch.tensor([1.5, 0.0], dtype=torch.float64))

    assert torch.equal(after[1], before[1])
    kept = after[0].norm(dim=1) > 0
    assert 5 < kept.sum() < 25
    # At the minimum, what was removed is a subgradient of the penalty.
    direction = after[0, kept] / after[0, kept].norm(dim=1, keepdim=True)
    torch.testing.assert_close((before - after)[0, kept], 1.5 * direction)
    assert before[0, ~kept].norm(dim=1).max() <= 1.5


def test_dropout_masks_are_independent_at_their_rate_and_the_same_in_both_forms():
    inputs = (
        torch.ones(4, 500, 40),
        torch.tensor([2**32 - 1, 2**32 - 1, 2**32 - 2, 7]),
        torch.tensor([4000, 4001, 4000, 0]),
        torch.tensor([0.6, 0.6, 0.6, 0.0]),
    )
    masks = operators.dropout(*inputs)

    torch.testing.assert_close(masks, operators.dropout.__wrapped__(*inputs))
    assert (masks[3] == 1).all()
    np.testing.assert_allclose((masks[:3] == 0).float().mean((1, 2)), 0.6, atol=0.015)
    np.testing.assert_allclose(masks.mean((1, 2)), 1, atol=0.03)
    views = torch.stack([*masks[:3], masks[0].roll(1, 0), masks[0].roll(1, 1)]).flatten(1)
    np.testing.assert_allclose(views.corrcoef(), np.eye(5), atol=0.03)
