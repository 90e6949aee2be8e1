"""What the benchmark and the agreement check share."""

from pathlib import Path

KERNFIT = str(Path(__file__).resolve().parent.parent / "build" / "kernfit")
LIBRARIES = [
    "cublas",
    "cublasLt",
    "cusparse",
    "cusolver",
    "cudnn_engines_precompiled",
    "cudnn_adv",
    "cudnn_ops",
    "nccl",
]


def find_libraries(folder: str) -> dict[str, str]:
    found = {}
    for name in LIBRARIES:
        versions = sorted(Path(folder).glob(f"lib{name}.so*"))
        if not versions:
            raise SystemExit(f"lib{name}.so is not in {folder}: set CUDA_LIBS to a folder that has it")
        found[name] = str(versions[-1])
    return found
