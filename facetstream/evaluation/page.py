"""A report as one HTML file, with no script and nothing to fetch."""

from html import escape

from facetstream.evaluation.bootstrap import Estimate
from facetstream.evaluation.report import MEANINGS, OWN, PAGE_OF, Report
from facetstream.evaluation.text import Rows, page_tables, slice_rows, spaced, summary

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430 }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: 0 } h2 { margin-top: 2.2rem } small, dd, figcaption span { color: #5b6675 }
.advice, .warning { padding: .7rem 1rem; border-left: 4px solid #1f6f5c; background: #edf6f3 }
.warning { border-color: #b7791f; background: #fdf6e7 }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(24rem, 1fr)); gap: 1.2rem 2rem }
figure { margin: 0 } figcaption span { display: block; font-size: 13px } svg text { font-size: 12px }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
td, th { text-align: right; padding: .3rem .6rem; border-bottom: 1px solid #e1e5ea }
tr > :first-child { text-align: left }
dl { display: grid; grid-template-columns: auto 1fr; gap: .2rem 1rem } dd { margin: 0 }
"""
_LEFT, _BAR, _ROW = 150, 240, 24


def _plot(name: str, bars: list[tuple[str, Estimate, bool]]) -> str:
    """Each bar has a label, a mean with its interval, and whether it is the model's."""
    scale = _BAR / max(1e-9, *(estimate.high for _, estimate, _ in bars))
    shapes = []
    for row, (label, estimate, own) in enumerate(bars):
        y, low, high = row * _ROW, _LEFT + estimate.low * scale, _LEFT + estimate.high * scale
        shapes.append(
            f'<text x="{_LEFT - 8}" y="{y + 15}" text-anchor="end">{escape(label)}</text>'
            f'<rect x="{_LEFT}" y="{y + 2}" width="{estimate.value * scale:.1f}" height="18"'
            f' fill="{"#3a9b83" if own else "#c3cad4"}"/>'
            f'<path d="M{low:.1f} {y + 7}v8m0 -4H{high:.1f}m0 -4v8" stroke="#1c2430" fill="none"/>'
            f'<text x="{high + 6:.1f}" y="{y + 15}">{estimate.value:.3f}</text>'
        )
    return (
        f"<figure><figcaption><b>{name}</b><span>{escape(MEANINGS[name])}</span></figcaption>"
        f'<svg role="img" aria-label="{name}" viewBox="0 0 {_LEFT + _BAR + 50} {len(bars) * _ROW}">'
        f"{''.join(shapes)}</svg></figure>"
    )


def _table(rows: Rows) -> str:
    def line(tag: str, cells: list[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    return f"<table>{line('th', rows[0])}{''.join(line('td', row) for row in rows[1:])}</table>"


def page(report: Report) -> str:
    by_method = (
        _plot(
            name,
            [
                (spaced(one), found[name], one in OWN)
                for one, found in report.methods.items()
                if name in found
            ],
        )
        for name in report.leads
    )
    by_slice = (
        _plot(
            name,
            [
                (part.name, own[name], True)
                for part in report.slices
                if name in (own := part.methods["model"])
            ],
        )
        for name in report.leads
        if PAGE_OF[name] == "product"
    )
    slices = (
        f'<h2>The product page, by slice</h2><div class="plots">{"".join(by_slice)}</div>'
        f"<p><small>The best baseline is in brackets.</small></p>{_table(rows)}"
        if (rows := slice_rows(report))
        else ""
    )
    tables = (f"<h3>{escape(title)}</h3>{_table(rows)}" for title, rows in page_tables(report))
    meanings = (f"<dt>{name}</dt><dd>{escape(MEANINGS[name])}</dd>" for name in report.methods["model"])
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Evaluation of model {escape(report.model_version)}</title><style>{_STYLE}</style>
<h1>Evaluation of model {escape(report.model_version)}</h1>
<small>{escape(summary(report))} Whiskers show those intervals.</small>
<p class="advice">{escape(report.advice)}</p>
{"".join(f'<p class="warning">{escape(warning)}</p>' for warning in report.warnings)}
<h2>Beside simple baselines</h2><div class="plots">{"".join(by_method)}</div>
{slices}
<h2>Every measure</h2>{"".join(tables)}
<h2>What they mean</h2><dl>{"".join(meanings)}</dl>
</html>
"""
