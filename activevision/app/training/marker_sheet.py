"""The sheet that users print for green-screen captures."""

import io
from pathlib import Path

from matplotlib.figure import Figure

from activevision.app.output.own_files import refuse_foreign, write_own
from activevision.vision.marker import CARD_M, MARKER_M, marker_card

KIND = "marker sheet"
PAGE_M = (0.21, 0.279)  # fits both A4 and Letter
INCH_M = 0.0254
STEPS = f"""Print at 100%: the black square must be {MARKER_M * 1000:.0f} mm wide. Cut along the dashed line.

1. Lay the card flat on a plain green cloth or sheet.
2. Put the object beside it, not touching it. If the object lies
    down, point its front (a hammer's head) the way of the arrow.
3. Take 30 or more photos, or a slow video, from all round and from
    several heights. Keep the card and the whole object in view,
    with green all round the object.
4. Repeat with its other side up, if it lies down; then with others
    of its class.
5. Run:  activevision train NAME FOLDER"""


def write_marker_sheet(path: Path) -> None:
    refuse_foreign(path, KIND, "--marker-sheet")
    figure = Figure(figsize=(PAGE_M[0] / INCH_M, PAGE_M[1] / INCH_M))
    page = figure.add_axes((0, 0, 1, 1))
    half_m, x_m, y_m = CARD_M / 2, PAGE_M[0] / 2, 0.195
    left, right, bottom, top = x_m - half_m, x_m + half_m, y_m - half_m, y_m + half_m
    page.imshow(marker_card(6000), extent=(left, right, bottom, top), interpolation="none")
    page.plot(
        [left, right, right, left, left], [bottom, bottom, top, top, bottom], "--", color="0.6", linewidth=0.7
    )
    page.annotate(
        "",
        (x_m + 0.03, bottom + 0.005),
        (x_m - 0.03, bottom + 0.005),
        arrowprops={"arrowstyle": "->", "color": "0.4"},
    )
    page.text(0.025, 0.12, STEPS, verticalalignment="top", fontsize=11, linespacing=1.6)
    page.set(xlim=(0, PAGE_M[0]), ylim=(0, PAGE_M[1]))
    page.set_axis_off()
    figure.savefig(sheet := io.BytesIO(), format="png" if path.suffix.lower() == ".png" else "pdf", dpi=300)
    write_own(path, KIND, sheet.getvalue())
