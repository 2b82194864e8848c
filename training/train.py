"""Train the writing detector on one CPU core, and write its weights and credits.

    apt-get install culmus culmus-fancy fonts-{blankenburg,breip,dancingscript,dejavu-core,dkg-handwriting} \\
        fonts-{gfs-gazis,gfs-solomos,gotico-antiqua,hosny-amiri,joscelyn,kristi,noto-core} \\
        fonts-sil-{alkalami,ezra,scheherazade}
    pip install ".[train]"
    python -m training.train DATA WORK --bfloat16

DATA holds the sample collections. WORK keeps the sheets and a checkpoint; delete a file to remake it.
New weights change what preparation yields, so raise the version of the store's prepare step with them.
"""

import argparse
import pickle
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import cv2
import numpy as np
import torch

from training import photographs
from training.crops import SIDE, crop
from training.drawn_pages import blank_page, draw_page
from training.hands import invent_hand
from training.network import Detector, losses
from training.scenes import draw_scene
from training.sheet import Sheet

SHIPPED = Path(__file__).parents[1] / "gdask" / "imaging" / "detector"
# The share of the crops that each kind of sheet gives.
MIXTURE = {"pages": 0.17, "fragments": 0.15, "drawn": 0.27, "blank": 0.08, "scenes": 0.33}
HANDS, DRAWN, BLANK, SCENES = 300, 900, 350, 1800
BATCH, RATE, DECAY = 24, 2.5e-3, 0.02


def gather_sheets(data: Path, work: Path) -> dict[str, list[Sheet]]:
    """Every kind of sheet, read from `work` if it was made before."""

    def kept(name: str, make: Callable[[np.random.Generator], Iterable]) -> list:
        file = work / f"{name}.pickle"
        if not file.exists():
            file.write_bytes(pickle.dumps(list(make(np.random.default_rng(list(name.encode()))))))
        return pickle.loads(file.read_bytes())

    hands = kept("hands", lambda rng: (invent_hand(rng) for _ in range(HANDS)))
    sheets = {
        "pages": kept("pages", lambda _: photographs.pages(data)),
        "fragments": kept("fragments", lambda _: photographs.fragments(data)),
        "drawn": kept("drawn", lambda rng: (draw_page(hands, rng) for _ in range(DRAWN))),
        "blank": kept("blank", lambda rng: (blank_page(hands, rng) for _ in range(BLANK))),
    }
    torn = 4 * sheets["pages"] + sheets["drawn"] + sheets["blank"]
    return sheets | {
        "scenes": kept(
            "scenes", lambda rng: (draw_scene(torn[n], rng) for n in rng.integers(len(torn), size=SCENES))
        )
    }


def draw_batch(
    sheets: dict[str, list[Sheet]], size: int, rng: np.random.Generator
) -> dict[str, torch.Tensor]:
    """Fresh crops from a mixture of the sheets."""
    kinds = rng.choice(list(MIXTURE), size, p=list(MIXTURE.values()))
    crops = [crop(sheets[kind][rng.integers(len(sheets[kind]))], rng) for kind in kinds]
    return {name: torch.from_numpy(np.stack([each[name] for each in crops])) for name in crops[0]}


def train(
    network: Detector, sheets: dict[str, list[Sheet]], steps: int, seed: int, bfloat16: bool, checkpoint: Path
) -> None:
    """Run one cycle of AdamW on fresh crops, going on from the checkpoint if there is one."""
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=steps, pct_start=0.1)
    state = {"network": network, "optimiser": optimiser, "schedule": schedule}
    if checkpoint.exists():
        for name, saved in torch.load(checkpoint).items():
            state[name].load_state_dict(saved)
    recent = []
    for step in range(schedule.last_epoch + 1, steps + 1):
        batch = draw_batch(sheets, BATCH, np.random.default_rng([seed, step]))
        with torch.autocast("cpu", enabled=bfloat16):
            answers = network(batch["features"].contiguous(memory_format=torch.channels_last))
        parts = losses(answers.float(), batch)
        optimiser.zero_grad()
        parts.sum().backward()
        optimiser.step()
        schedule.step()
        recent.append(parts.detach().numpy())
        if step % 200 == 0:
            print(step, np.mean(recent[-200:], axis=0).round(3), f"{time.process_time():.0f} s", flush=True)
            torch.save({name: each.state_dict() for name, each in state.items()}, checkpoint)


def export(network: Detector, data: Path, folder: Path) -> None:
    """Write the network as ONNX, and the credits of the photographs that it saw."""
    torch.onnx.export(
        network.eval().to(memory_format=torch.contiguous_format),
        (torch.zeros(1, 2, SIDE, SIDE),),
        folder / "weights.onnx",
        input_names=["features"],
        output_names=["answers"],
        dynamic_axes={name: {2: f"{name}_rows", 3: f"{name}_columns"} for name in ("features", "answers")},
        opset_version=13,
        dynamo=False,
    )
    photographs.write_credits(photographs.usable(data), folder)


def main() -> None:
    """Parse the command line, and train."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--steps", type=int, default=14_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--bfloat16", action="store_true", help="quicker where the processor has it")
    parser.add_argument("--start", type=Path, help="weights to go on from, for which fewer steps will do")
    parser.add_argument("--out", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(arguments.seed)
    arguments.work.mkdir(parents=True, exist_ok=True)
    network, checkpoint = Detector().to(memory_format=torch.channels_last), arguments.work / "checkpoint.pt"
    sheets = gather_sheets(arguments.data, arguments.work)
    if arguments.start:
        network.start_from(
            arguments.start, draw_batch(sheets, 20 * BATCH, np.random.default_rng(0))["features"]
        )
    train(network, sheets, arguments.steps, arguments.seed, arguments.bfloat16, checkpoint)
    export(network, arguments.data, arguments.out)


if __name__ == "__main__":
    main()
