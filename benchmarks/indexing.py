"""Files to a searchable collection, beside transformers: `python -m benchmarks.indexing`.

It needs PyTorch and transformers. The peer only has to leave whole-image vectors in memory.
"""

import os
import time

from benchmarks import inputs, peer_network
from benchmarks.running import print_table, scratch, serving, warm_up

# bfloat16 is only quick on processors that have instructions for it.
PEERS = {
    "transformers, float32": {},
    "transformers, bfloat16": {"precision": "bfloat16"},
    "transformers, float32, JPEGs decoded at full size": {"draft": False},
}


def our_rate(server, folder):
    """Images a second, and the CPU milliseconds that each service spent on an image."""
    before = server.cpu_seconds()
    collection, seconds = server.index(folder)
    count, after = collection["indexed"], server.cpu_seconds()
    return count / seconds, {name: 1000 * (after[name] - before[name]) / count for name in after}


def peer_rate(arguments, files, **options):
    options |= {"side": arguments.side, "cores": len(os.sched_getaffinity(0))}
    peer_network.class_tokens(files[: peer_network.BATCH * options["cores"]], **options)
    began = time.perf_counter()
    peer_network.class_tokens(files, **options)
    return len(files) / (time.perf_counter() - began)


def main():
    parser = inputs.parser_for(__doc__)
    parser.add_argument("--photos", type=int, default=1000, help="files of the public sets")
    parser.add_argument("--camera", type=int, default=200, help="12-megapixel JPEGs")
    parser.add_argument("--peer-files", type=int, default=96, help="its rate is steady at once")
    parser.add_argument("--detail", default="standard")
    parser.add_argument("--side", type=int, default=224, help="the peer's input, as --detail has")
    arguments = parser.parse_args()
    folders = {
        "Photos": inputs.photos(arguments, arguments.photos),
        "12-megapixel JPEGs": inputs.camera_photos(arguments, arguments.camera),
    }
    words = "--root", arguments.keep, "--detail", arguments.detail
    with scratch(arguments.keep) as home:
        (home / "empty").mkdir()
        with serving(home / "empty", home / "data", *words) as server:
            warm_up(arguments, server)
            ours = [our_rate(server, folder) for folder in folders.values()]
    rates, spent = zip(*ours, strict=True)

    rows = [("Patchseek", *(f"{rate:.1f}" for rate in rates))]
    for name, options in PEERS.items():
        rows.append([name])
        for folder, rate in zip(folders.values(), rates, strict=True):
            files = inputs.files_in(folder)[: arguments.peer_files]
            theirs = peer_rate(arguments, files, **options)
            rows[-1].append(f"{theirs:.1f} (Patchseek: {rate / theirs:.2f} times)")
    print_table(("Images a second", *folders), rows)
    rows = [(name, *(f"{one[name]:.1f}" for one in spent)) for name in sorted(spent[0])]
    print_table(("CPU ms an image", *folders), rows)


if __name__ == "__main__":
    main()
