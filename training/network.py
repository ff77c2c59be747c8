"""Train the one-hidden-layer networks that rank lines and gate suggestions."""

from collections.abc import Callable

import torch

from moorline_server.completion.network import Network

Scorer = Callable[[torch.Tensor], torch.Tensor]


def train(
    features: int,
    rows: int,
    loss: Callable[[Scorer, torch.Tensor], torch.Tensor],
    hidden: int,
    steps: int = 3_000,
    decay: float = 0.05,
) -> Network:
    """Minimise `loss` over batches of row numbers."""
    torch.manual_seed(0)
    torch.set_num_threads(1)  # for so small a network, more threads only wait for each other on a busy machine
    first = torch.nn.Linear(features, hidden)
    second = torch.nn.Linear(hidden, 1)
    network = torch.nn.Sequential(first, torch.nn.ReLU(), second)
    batch = max(256, rows // 200)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=decay)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.02, total_steps=steps)
    for _ in range(steps):
        optimizer.zero_grad()
        torch.autograd.backward(loss(lambda inputs: network(inputs).squeeze(-1), torch.randint(rows, (batch,))))
        optimizer.step()
        schedule.step()
    layers = torch.vstack([first.weight.T, first.bias]), torch.cat([second.weight[0], second.bias])
    return Network(layers[0].detach().numpy(), layers[1].detach().numpy())
