"""IDGCN's full published grid on a GPU: `python -m benchmarks.gpu`.

It fits 392 settings on 80 splits of six generated tasks that have the paper's sizes, and then
repeats a sample of each task's fits on the CPU to see how far the results agree.
"""

import argparse

import numpy as np
import torch

from adgraph.methods.graph import idgcn
from adgraph.methods.interface import Compute
from benchmarks.harness import timed
from tests.methods.graph_cases import SETTINGS, cohort, grid, split

# Subjects, classes, and the effect in SDs between neighbouring classes.
TASKS = {
    "AD-NC": (103, 2, 1.0),
    "AD-MCI": (150, 2, 0.6),
    "NC-MCI": (151, 2, 0.4),
    "MCIn-MCIp": (99, 2, 0.5),
    "3class": (202, 3, 0.5),
    "4class": (202, 4, 0.35),
}
POWERS = [10.0**power for power in range(-3, 4)]
GRID = grid(SETTINGS["idgcn"], lambda0=POWERS, lambda1=POWERS, lambda2=np.arange(1, 9) / 4)
SAMPLE = np.s_[::21], np.s_[::25]


def run_task(name: str, splits_per_ratio: int, memory_gb: float) -> float:
    subjects, classes, effect = TASKS[name]
    data, labels = cohort(subjects, 90, classes, effect)
    ratios = np.repeat([0.1, 0.2, 0.3, 0.4], splits_per_ratio)
    splits = [split(labels, ratio, seed) for seed, ratio in enumerate(ratios)]
    torch.cuda.reset_peak_memory_stats()
    seconds, gpu = timed(lambda: idgcn.fit_grid(data, splits, GRID, Compute("cuda", memory_gb)))
    cpu = idgcn.fit_grid(data, splits[SAMPLE[0]], GRID[SAMPLE[1]], Compute("cpu"))
    same_class = np.mean(cpu.scores.argmax(-1) == gpu.scores[SAMPLE].argmax(-1))
    print(
        f"{name}: {gpu.epochs.size} fits in {seconds:.1f} s; "
        f"epochs: mean {gpu.epochs.mean():.0f}, most {gpu.epochs.max()}, "
        f"{seconds / gpu.epochs.sum() * 1e6:.1f} us each; "
        f"peak {torch.cuda.max_memory_allocated() / 1e9:.1f} GB. "
        f"Of {cpu.epochs.size} fits repeated on the CPU, "
        f"{np.mean(cpu.best_epoch == gpu.best_epoch[SAMPLE]):.1%} have the same best epoch, "
        f"and {same_class:.2%} of predictions are the same.",
        flush=True,
    )
    assert same_class > 0.98
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits-per-ratio", type=int, default=20)
    parser.add_argument("--memory-gb", type=float, default=16.0)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    options = parser.parse_args()
    total = sum(
        run_task(name, options.splits_per_ratio, options.memory_gb) for name in options.tasks
    )
    print(f"{total:.0f} s in all on {torch.cuda.get_device_name()}")
