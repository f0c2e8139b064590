"""The report page as one file that needs no server."""

import base64
import hashlib
import json
import re

from app.web import STATIC
from ml.recommender.report import ReportView

STYLES = ("base.css", "report.css")
SCRIPTS = ("dom.js", "charts.js", "report-terms.js", "report-plots.js", "report-view.js")

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>Matinee report</title>
<style>{style}</style>
<header class="masthead"><span class="wordmark">Matinee</span></header>
<main id="report"></main>
<script type="application/json" id="data">{data}</script>
<script type="module">{script}</script>
</html>
"""
_START = """
const element = (id) => document.getElementById(id);
showReport(element("report"), JSON.parse(element("data").textContent));
"""


def report_html(report: ReportView) -> str:
    """`report` is what GET /metrics?curves=true gives."""
    style = _joined(STYLES)
    # Joined into one module, the scripts need not import from each other.
    script = re.sub(r"(?m)^import .*\n", "", _joined(SCRIPTS)) + _START
    policy = f"default-src 'none'; style-src '{_hash(style)}'; script-src '{_hash(script)}'"
    data = json.dumps(report).replace("<", "\\u003c")  # A title cannot close the script element.
    return _PAGE.format(policy=policy, style=style, script=script, data=data)


def _joined(names: tuple[str, ...]) -> str:
    return "\n".join((STATIC / name).read_text("utf-8") for name in names)


def _hash(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
