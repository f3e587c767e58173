"""Pages, figures and exports of studies and of single runs."""
