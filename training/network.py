"""The writing detector's layers and loss, in PyTorch."""

from functools import partial
from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import nn
from torch.nn import functional

from gdask.imaging.detector.features import CHANNELS, DIRECTION, HEIGHT, PALE, SMALLER, SPACING, WRITING

WIDTH = 48


def _layer(inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, dilation * ((size - 1) // 2), dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Detector(nn.Module):
    """Fully convolutional, with stride 8. A cell sees about 120 pixels: some ten lines."""

    def __init__(self) -> None:
        super().__init__()
        self.strokes = nn.Sequential(
            _layer(2, 16, 4, 2), _layer(16, 32, stride=2), _layer(32, 32), _layer(32, WIDTH, stride=2)
        )
        self.context = nn.ModuleList(_layer(WIDTH, WIDTH, dilation=dilation) for dilation in (1, 2, 3))
        self.head = nn.Sequential(_layer(WIDTH, WIDTH, 1), nn.Conv2d(WIDTH, CHANNELS, 1))

    def forward(self, planes: torch.Tensor) -> torch.Tensor:
        """From (n, 2, h, w) features to (n, CHANNELS, h / 8, w / 8) answers."""
        hidden = self.strokes(planes)
        for layer in self.context:
            hidden = hidden + layer(hidden)
        return self.head(hidden)

    @torch.no_grad()
    def start_from(self, weights: Path, planes: torch.Tensor) -> None:
        """Take over exported weights. Exporting folded the batch norms away, so a batch restores them."""
        graph = onnx.load(weights).graph
        stored = {each.name: torch.tensor(numpy_helper.to_array(each)) for each in graph.initializer}
        folded = [[stored[name] for name in node.input[1:]] for node in graph.node if node.op_type == "Conv"]
        *layers, last = [*self.strokes, *self.context, *self.head]
        last.weight.copy_(folded[-1][0])
        last.bias.copy_(folded[-1][1])
        hooks = []
        for (convolution, norm, _), (weight, bias) in zip(layers, folded[:-1], strict=True):
            convolution.weight.copy_(weight)
            hooks.append(norm.register_forward_pre_hook(partial(_as_identity, bias)))
        self(planes)
        for hook in hooks:
            hook.remove()


def _as_identity(bias: torch.Tensor, norm: nn.BatchNorm2d, inputs: tuple[torch.Tensor]) -> None:
    """Set a batch norm so that it only adds `bias` to this input."""
    variance, mean = torch.var_mean(inputs[0], dim=(0, 2, 3))
    norm.weight.copy_((variance + norm.eps).sqrt())
    norm.bias.copy_(mean + bias)


def losses(answers: torch.Tensor, batch: dict[str, torch.Tensor]) -> torch.Tensor:
    """The weighted losses of the writing's map, the hints, the direction, the height and the spacing."""

    def entropy(logits: torch.Tensor, name: str) -> torch.Tensor:
        return functional.binary_cross_entropy_with_logits(logits, batch[name], batch[f"{name}_known"])

    measured, known = batch["measures"], batch["measures_known"]

    def mean(errors: torch.Tensor) -> torch.Tensor:
        return (errors * known).sum() / (known.sum() + 1)

    def error(found: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
        return functional.smooth_l1_loss(found, truth, reduction="none", beta=0.1)

    return torch.stack(
        [
            3 * entropy(functional.pixel_shuffle(answers[:, WRITING], 2)[:, 0], "writing"),
            entropy(answers[:, [SMALLER, PALE]], "hints"),
            0.5 * mean(error(answers[:, DIRECTION], measured[:, :2]).sum(dim=1)),
            mean(error(answers[:, HEIGHT], measured[:, 2])),
            0.7 * mean(error(answers[:, SPACING], measured[:, 3])),
        ]
    )
