"""The clustered heatmap."""
