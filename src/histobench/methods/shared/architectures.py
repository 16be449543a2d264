"""Parameter counts of the networks, without Keras. Tests hold them to the built models."""

from collections.abc import Sequence


def cnet_parameters(size: int, width: int = 64, depths: Sequence[int] = (2, 2, 4, 4)) -> int:
    wide, units = 4 * width, 16 * width
    filters = [
        f for f, depth in zip((width, 2 * width, wide, wide), depths, strict=True) for _ in range(depth)
    ]
    outer = sum(_layer(3, before, after) for before, after in zip([3, *filters], filters, strict=False))
    middle = _layer(3, 2 * wide, wide) + 7 * _layer(3, wide, wide) + 2 * _layer(1, wide, wide)
    inner = _layer(3, 2 * wide, wide) + _layer(3, wide, wide) + _layer(1, wide, wide)
    flat = (size // 64) ** 2 * wide  # six poolings
    head = _layer(1, flat, units) + _layer(1, units, units) + _layer(1, units, 2)
    return 4 * outer + 2 * middle + inner + head


def residual_parameters(
    shape: Sequence[int] = (31, 31, 1), filters: int = 16, blocks: int = 5, shared_branches: bool = False
) -> int:
    height, width, channels = shape
    branch = _layer(5, channels, filters) + (2 * blocks - 1) * _layer(5, filters, filters)
    return (1 if shared_branches else 2) * branch + _layer(1, height * width * 2 * filters, 2)


def _layer(kernel: int, before: int, after: int) -> int:
    return (kernel * kernel * before + 1) * after
