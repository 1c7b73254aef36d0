"""A bar for each family's geometric mean, as SVG."""

from html import escape

from .results import MEAN_TARGETS, RATIO_CAP, Result, figure, means

WIDTH, LEFT, TOP, ROW, BAR, LONGEST_BAR = 720, 170, 64, 32, 22, 480
LABELS = {
    "affix": "prefix, suffix, like",
    "match": "regex match",
    "replace": "count, replace",
    "split": "extract, split",
    "reduce": "any, all",
    "all": "all of these",
    "list": "lists",
}


def text(x: float, y: float, content: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(content)}</text>'


def render(results: list[Result]) -> str:
    bars = {family: mean for family, (mean, _) in means(results).items()}
    if not bars:
        raise ValueError("no device-resident job has a time from both programs")
    sample = next(result for result in results if result.speedup())
    scale, bottom = LONGEST_BAR / max(1, *bars.values()), TOP + ROW * len(bars)
    title = f"Times faster than {sample.peer['engine']} on an {sample.ours['card']}"
    method = f"Device-resident; geometric means, no skewed columns, ratios capped at {RATIO_CAP}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 30}" '
        f'width="{WIDTH}" font-family="sans-serif" font-size="14" fill="#222">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(16, 26, title, 'font-size="17" font-weight="bold"'),
        text(16, 46, method, 'font-size="12" fill="#555"'),
    ]
    for index, (family, mean) in enumerate(bars.items()):
        y, length = TOP + ROW * index, mean * scale
        colour = "#1b4f8a" if family in MEAN_TARGETS else "#6ba3d6"
        parts += [
            text(LEFT - 8, y + 16, LABELS.get(family, family), 'text-anchor="end"'),
            f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="{BAR}" fill="{colour}"/>',
            text(LEFT + length + 6, y + 16, figure(mean)),
        ]
    parity = LEFT + scale
    parts += [
        f'<path d="M{parity:.0f} {TOP - 6}V{bottom}" stroke="#222" stroke-dasharray="4"/>',
        text(parity, bottom + 16, "libcudf", 'text-anchor="middle" font-size="12"'),
    ]
    return "\n".join([*parts, "</svg>\n"])
