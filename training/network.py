"""The writing detector's layers and loss, in PyTorch."""

import torch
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
