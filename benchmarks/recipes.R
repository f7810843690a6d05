# PathTracer and Pathifier as docs/methods/curves.md describes them, on R's princurve.
library(princurve)

read_matrix <- function(path) {
  as.matrix(data.table::fread(cmd = paste("gzip -dc", shQuote(path)), header = TRUE), rownames = 1)
}

read_references <- function(path, samples) {
  phenotype <- read.delim(path, row.names = 1)
  phenotype[samples, "tissue"] == "normal"
}

# Each set's measured genes that vary, for the sets with 10 or more.
read_sets <- function(path, expression) {
  varying <- rownames(expression)[which(apply(expression, 1, sd) > 0)]
  lines <- strsplit(readLines(path, encoding = "UTF-8"), "\t")
  sets <- setNames(lapply(lines, function(line) intersect(line[-(1:2)], varying)), sapply(lines, `[`, 1))
  sets[lengths(sets) >= 10]
}

# The steps that the authors' code takes: a full SVD, one curve and a Wilcoxon test. Its two ROC curves are left out.
pathtracer <- function(values, references, components = 4) {
  parts <- svd(scale(t(values)))
  points <- parts$u[, 1:components] %*% diag(parts$d[1:components])
  curve <- principal_curve(points, start = points[order(!references), ])
  by_position <- which(references)[order(curve$lambda[references])]
  centre <- curve$s[by_position[length(by_position) %/% 2 + 1], ]
  pts <- sqrt(colSums((t(curve$s) - centre)^2))
  p <- wilcox.test(pts[!references], pts[references], exact = FALSE)$p.value
  list(pts = pts / max(pts), pds = curve$lambda / max(curve$lambda), p = p)
}

curve_between <- function(points, references) {
  ends <- rbind(colMeans(points[references, ]), colMeans(points[!references, ]))
  principal_curve(points, start = ends, thresh = 0.0005, maxit = 200)
}

instability <- function(points, references, resamples) {
  scores <- sapply(resamples, function(held) {
    positions <- tryCatch(curve_between(points[held, ], references[held])$lambda, error = function(e) NA)
    replace(rep(NA, nrow(points)), held, positions / max(positions))
  })
  mean(apply(scores, 1, sd, na.rm = TRUE), na.rm = TRUE)
}

# With the stability step and pruning.
pathifier <- function(values, references, resamples, floor, least_sd) {
  values <- pmax(values, floor)
  normal <- values[, references]
  pca <- prcomp(t((values - rowMeans(normal)) / pmax(apply(normal, 1, sd), least_sd)))
  k <- min(max(sum(pca$sdev > 1.1), 4), trunc(0.75 * ncol(values)), sum(pca$sdev > 0.25))
  points <- pca$x[, 1:k]
  curve <- curve_between(points, references)
  current <- instability(points, references, resamples)
  while (ncol(points) >= max(trunc(0.8 * k), 6) && current > 0.05) {
    worst <- head(order(-colMeans((points - curve$s)^2)), max(5, k %/% 10))
    outcomes <- sapply(worst, function(dropped) instability(points[, -dropped], references, resamples))
    if (current - min(outcomes) < min(0.009, max(0.002, 1.5 / k))) break
    points <- points[, -worst[which.min(outcomes)]]
    current <- min(outcomes)
    curve <- curve_between(points, references)
  }
  curve$lambda / max(curve$lambda)
}
