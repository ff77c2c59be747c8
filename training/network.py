"""Train the one-hidden-layer networks that rank lines and rescore tokens."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import torch

Scorer = Callable[[torch.Tensor], torch.Tensor]


@dataclass(frozen=True)
class Origin:
    """What weights were fitted on. They are refused for any tokenizer but the one named."""

    packages: Sequence[str]
    model: str | None = None
    tokenizer: str | None = None


def train(
    origin: Origin,
    features: Sequence[str],
    rows: int,
    loss: Callable[[Scorer, torch.Tensor], torch.Tensor],
    hidden: int,
    steps: int = 3_000,
    decay: float = 0.05,
) -> str:
    """Minimise `loss` over batches of row numbers, and give the text of a weights file, with a line to each feature."""
    torch.manual_seed(0)
    torch.set_num_threads(1)  # for so small a network, more threads only wait for each other on a busy machine
    first = torch.nn.Linear(len(features), hidden)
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

    def numbers(tensor: torch.Tensor) -> str:
        return json.dumps(np.round(tensor.detach().double().numpy(), 3).tolist())

    columns = zip((*features, "bias"), (*first.weight.T, first.bias), strict=True)
    layer = ",\n".join(f"    {json.dumps(feature)}: {numbers(column)}" for feature, column in columns)
    output = numbers(torch.cat([second.weight[0], second.bias]))
    head = f'  "fitted_on": {json.dumps(asdict(origin))},'
    return f'{{\n{head}\n  "hidden": {{\n{layer}\n  }},\n  "output": {output}\n}}\n'
