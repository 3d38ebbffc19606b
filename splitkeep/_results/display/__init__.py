"""A summary as text, as a notebook fragment and as a page."""

from splitkeep._results.display.html import as_html, as_page
from splitkeep._results.display.text import as_text

__all__ = ["as_html", "as_page", "as_text"]
