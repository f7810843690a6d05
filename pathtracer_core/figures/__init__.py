"""Plain functions from results to Plotly figures."""
