"""Draws the study's chart: a panel for each machine, with a stacked bar for each split."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

# From the foot of a bar to its top: a name, a colour, and the totals that it adds up.
CAUSES = (
    ("Callee saves", "#2f6fd0", ("callee_saves", "callee_restores")),
    ("Caller saves", "#ee8a2b", ("caller_saves", "caller_restores")),
    ("Spills", "#2ba384", ("spills", "reloads")),
    ("Return addresses and the rest", "#a3adbb",
     ("return_address", "frame_pointer", "stack_arguments", "nonlocal_access")),
)
WIDTH, HEIGHT = 1100, 400
LEFT, RIGHT, TOP, BOTTOM, GAP = 52, 20, 116, 348, 26
INK, MUTED, RULE = "#1c2430", "#5d6878", "#e1e5eb"
GRID_STEP = 20
TICK_EVERY = 4


@dataclass(frozen=True)
class Panel:
    machine: str
    # For each number of callee-saved registers from 0, the height of each cause.
    bars: list[list[float]]
    whiskers: list[tuple[float, float]]
    best: int
    platform: int
    platform_level: float


def text(x: float, y: float, words: str, size: int = 12, anchor: str = "middle",
         strong: bool = False) -> str:
    style = f'fill="{INK}" font-weight="600"' if strong else f'fill="{MUTED}"'
    return (f'<text x="{x:.1f}" y="{y:.1f}" font-size="{size}" text-anchor="{anchor}" {style}>'
            f'{words}</text>')


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return (f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" '
            f'fill="{colour}"/>')


def legend() -> Iterator[str]:
    x = float(LEFT)
    for name, colour, _ in CAUSES:
        yield box(x, 64, 11, 11, colour)
        yield text(x + 16, 74, name, anchor="start")
        x += 38 + 6.4 * len(name)


def draw_panel(panel: Panel, left: float, pitch: float, scale: float) -> Iterator[str]:
    width, level = pitch * len(panel.bars), BOTTOM - panel.platform_level * scale
    yield text(left + width / 2, TOP - 12, panel.machine, 14, strong=True)
    for count, heights in enumerate(panel.bars):
        x, y = left + count * pitch, float(BOTTOM)
        for (_, colour, _), height in zip(CAUSES, heights, strict=True):
            y -= height * scale
            yield box(x + 1, y, pitch - 2, height * scale, colour)
        foot, y = (BOTTOM - max(end, 0) * scale for end in panel.whiskers[count])
        yield box(x + pitch / 2 - 0.5, y, 1, foot - y, INK)
        if count % TICK_EVERY == 0:
            yield text(x + pitch / 2, BOTTOM + 15, str(count), 11)
        marks = ["▼"] * (count == panel.best) + ["◇"] * (count == panel.platform)
        for row, mark in enumerate(marks):
            yield text(x + pitch / 2, min(y, level) - 5 - 13 * row, mark, strong=True)
    yield f'<path d="M{left:.1f} {level:.1f}h{width:.1f}" stroke="{INK}" stroke-dasharray="5 4"/>'


def draw(panels: Sequence[Panel], subtitle: str) -> str:
    steps = math.ceil(max(high for panel in panels for _, high in panel.whiskers) / GRID_STEP)
    scale = (BOTTOM - TOP) / (steps * GRID_STEP)
    room = WIDTH - LEFT - RIGHT - GAP * (len(panels) - 1)
    pitch = room / sum(len(panel.bars) for panel in panels)
    title = "Frame traffic against the number of callee-saved registers"
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
             f'width="{WIDTH}" height="{HEIGHT}" font-family="Helvetica, Arial, sans-serif">',
             f"<title>{title}</title>", box(0, 0, WIDTH, HEIGHT, "#fff"),
             text(LEFT, 28, title, 17, "start", strong=True), text(LEFT, 48, subtitle, 12, "start"),
             *legend(), text(WIDTH - RIGHT, 74, "▼ the least · ◇ the platform's", anchor="end"),
             text(WIDTH / 2, BOTTOM + 38, "callee-saved general registers")]
    for step in range(0, steps + 1, 1 + steps // 9):
        y = BOTTOM - step * GRID_STEP * scale
        parts += [box(LEFT, y, WIDTH - LEFT - RIGHT, 1, RULE),
                  text(LEFT - 8, y + 4, f"{step * GRID_STEP}", 11, "end")]
    left = float(LEFT)
    for panel in panels:
        parts += draw_panel(panel, left, pitch, scale)
        left += pitch * len(panel.bars) + GAP
    return "\n".join([*parts, "</svg>\n"])
