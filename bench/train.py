"""A PyTorch training loop with one Triton kernel. It prints the seconds of a round of steps, and runs
one more round for each line of input.

    train.py STEPS BATCH
"""

# PyTorch and Triton are installed only where there is a GPU.
# mypy: disable-error-code="import-not-found"
import sys
import time

import torch
import triton
import triton.language as tl


@triton.jit  # type: ignore[misc]
def decay(weights, count, BLOCK: tl.constexpr) -> None:  # type: ignore[no-untyped-def]
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(weights + at, tl.load(weights + at, mask=at < count) * 0.9999, mask=at < count)


def main() -> None:
    steps, batch = int(sys.argv[1]), int(sys.argv[2])
    layers = [layer for _ in range(6) for layer in (torch.nn.Linear(2048, 2048), torch.nn.GELU())]
    model = torch.nn.Sequential(*layers).cuda().bfloat16()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9)
    inputs = torch.randn(batch, 2048, device="cuda", dtype=torch.bfloat16)
    weights = model[0].weight.data

    def train(count: int) -> float:
        began = time.perf_counter()
        for _ in range(count):
            optimizer.zero_grad()
            model(inputs).square().mean().backward()
            optimizer.step()
            decay[(weights.numel() // 1024,)](weights, weights.numel(), BLOCK=1024)
        torch.cuda.synchronize()
        return time.perf_counter() - began

    print(train(steps), flush=True)
    for _ in sys.stdin:
        print(train(steps), flush=True)


if __name__ == "__main__":
    main()
