"""The network alone on one core, beside transformers: `python -m benchmarks.network`.

Needs PyTorch and transformers.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import peer_network
from patchseek_dino.encoder import Encoder
from patchseek_dino.engines import CPU_PROVIDER, choose_engine

SETS = ("plankton", "aerial", "logos", "objects", "leaves", "scenes")


def sample(data, count, side):
    views = []
    for name in SETS:
        files = sorted((data / name).glob("*/*"))
        views += [peer_network.read_view(f, side) for f in files[:: len(files) // count][:count]]
    return np.stack(views)


def one_at_a_time(encoder):
    def tokens(views):
        return np.stack([np.vstack([whole, *rows]) for whole, rows in map(encoder.encode, views)])

    return tokens


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    parser.add_argument("--per-set", type=int, default=4, help="images from each of six sets")
    parser.add_argument("--side", type=int, default=224, help="pixels, a multiple of 14")
    parser.add_argument("--batch", type=int, default=peer_network.BATCH, help="the peer's")
    arguments = parser.parse_args()
    threadpool_limits(1)
    views = sample(arguments.data, arguments.per_set, arguments.side)

    default = choose_engine(CPU_PROVIDER)
    runners = {f"transformers, float32, batches of {arguments.batch}": peer_network.tokens}
    for engine in dict.fromkeys(["onnx-float32", "onnx-int8", default]):
        label = f"Patchseek, `{engine}`" + (" (default here)" if engine == default else "")
        runners[label] = one_at_a_time(Encoder(engine=engine))
    for run in runners.values():
        run(views[:1])

    # They take turns, so that a change in the machine's load falls on all alike.
    seconds, outputs = dict.fromkeys(runners, 0.0), {label: [] for label in runners}
    for start in range(0, len(views), arguments.batch):
        for label, run in runners.items():
            began = time.perf_counter()
            outputs[label].extend(run(views[start : start + arguments.batch]))
            seconds[label] += time.perf_counter() - began

    print(f"{len(views)} images at {arguments.side} px, one core. Cosines are to transformers.\n")
    print("| Network | ms an image | Speed | Class token, mean | worst | Patches, mean | worst |")
    print("|---" * 7 + "|")
    peer = next(iter(runners))
    unit = {label: o / np.linalg.norm(o, axis=-1, keepdims=True) for label, o in outputs.items()}
    for label in runners:
        cosines = (unit[label] * unit[peer]).sum(axis=-1)
        whole, patches = cosines[:, 0], cosines[:, 1:].mean(axis=1)
        print(
            f"| {label} | {1000 * seconds[label] / len(views):.1f} "
            f"| {seconds[peer] / seconds[label]:.2f} | {whole.mean():.4f} | {whole.min():.4f} "
            f"| {patches.mean():.4f} | {patches.min():.4f} |"
        )


if __name__ == "__main__":
    main()
