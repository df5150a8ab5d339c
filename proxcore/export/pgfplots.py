"""A proximity curve as code for LaTeX's pgfplots package."""

import textwrap

from proxcore.export import captions, latex
from proxcore.export.splits import Floats
from proxcore.export.trace import Trace

# pgfplots takes about a millisecond a point, and a column cannot show more.
MAX_POINTS = 600

_PREAMBLE = r"\usepackage{pgfplots}\pgfplotsset{compat=1.16}"
_STYLES = r"""% Styles
\pgfplotsset{
  compat=1.16,
  walk/.style={black!27, line width=THICKNESS, line join=round, forget plot},
  cluster/.style={walk, #1, MARK},
  minimum/.style={only marks, mark=o, mark size=RING, line width=0.4pt},
  infinite/.style={only marks, mark=triangle*, mark size=2.6pt, line width=0.4pt,
    mark options={rotate=180, fill=white}},
}%
\tikzset{cut/.style={proxgrey, dashed, line width=0.4pt}}%
\begin{tikzpicture}
\begin{axis}[
  scale only axis, width=\linewidth-6.5em, height=0.3\linewidth+3em,
  axis lines*=left, tick align=outside, major tick length=3pt, tick style={black, thin},
  enlarge x limits=0.025, enlarge y limits=0.06, scaled x ticks=false,
  ylabel={$\ln\|\nabla V\|$},
  legend columns=2, legend style={at={(1,1)}, anchor=south east, draw=none, fill=none,
    inner sep=0pt, /tikz/every even column/.append style={column sep=1em}},"""


def to_pgfplots(trace: Trace, standalone: bool, font: str | None) -> str:
    """The code for a curve with its minima and clusters."""
    typesetter = latex.Typesetter(font)
    runs = trace.runs or [(0, trace.points)]
    dots = f"mark=*, mark size={'1pt' if trace.names else '0.5pt'}"
    styles = (
        _STYLES.replace("THICKNESS", "0.6pt" if trace.is_sparse else "0.3pt")
        .replace("MARK", dots if trace.is_sparse else "no marks")
        .replace("RING", "2.6pt" if trace.names else "1.8pt")
    )
    picture = [r"\footnotesize", *latex.define_colors(color for color, _ in runs), styles]
    picture.append(f"  xlabel={{{trace.x_label}}},")
    if trace.names:
        labels = ", ".join(f"{{{typesetter.text(name)}}}" for name in trace.names)
        turn = r"font=\scriptsize" if captions.are_short(trace.names) else "rotate=90, anchor=east"
        picture += [
            f"  xtick={{{','.join(map(str, range(len(trace.names))))}}},",
            f"  xticklabels={{{labels}}},",
            f"  xticklabel style={{{turn}}},",
        ]
    else:
        ticks = ",".join(
            f"{tick:.0f}" for tick in captions.round_values(0, trace.points[-1, 0], 5, 1)
        )
        picture.append(f"  xtick={{{ticks}}}, xticklabel style={{/pgf/number format/fixed}},")
    picture.append("]")
    if len(runs) > 1:
        picture.append(_plot("walk", trace.points))
    picture += [_plot(f"cluster={latex.color(color)}", points) for color, points in runs]
    picture += [
        rf"  \draw[cut] ({{axis cs:{step},0}} |- {{rel axis cs:0,0}}) -- "
        rf"({{axis cs:{step},0}} |- {{rel axis cs:0,1}});"
        for step in trace.cuts
    ]
    for style, points, caption in (
        ("minimum", trace.minima, "minimum"),
        ("infinite", trace.infinite, r"$-\infty$"),
    ):
        if len(points):
            picture += [_plot(style, points), rf"  \addlegendentry{{{caption}}}"]
    picture += [r"\end{axis}", r"\end{tikzpicture}%"]
    return typesetter.file(picture, _PREAMBLE, standalone)


def _plot(style: str, points: Floats) -> str:
    pairs = " ".join(f"({step:.0f},{value:.6g})" for step, value in points)
    code = rf"\addplot[{style}] coordinates {{{pairs}}};"
    return textwrap.fill(
        code, 100, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
    )
