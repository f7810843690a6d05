# Rscript pathifier.R EXPRESSION PHENOTYPE GMT FLOOR LEAST_SD
# Prints what ran (package or recipe), the number of pathways, and the CPU seconds that they took with pruning.
script <- sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE))
source(file.path(dirname(script), "recipes.R"))
arguments <- commandArgs(trailingOnly = TRUE)
expression <- read_matrix(arguments[1])
references <- read_references(arguments[2], colnames(expression))
lowest <- as.numeric(arguments[4])
least_sd <- as.numeric(arguments[5])
sets <- read_sets(arguments[3], expression)

set.seed(0)
installed <- requireNamespace("pathifier", quietly = TRUE)
seconds <- system.time(if (installed) {
  capture.output(pathifier::quantify_pathways_deregulation(
    expression, rownames(expression), sets, names(sets), references,
    attempts = 100, logfile = tempfile(), min_exp = lowest, min_std = least_sd
  ))
} else {
  others <- which(!references)
  resamples <- replicate(100, c(which(references), sample(others, 0.8 * length(others))), simplify = FALSE)
  for (genes in sets) capture.output(pathifier(expression[genes, ], references, resamples, lowest, least_sd))
})
cat(if (installed) "package" else "recipe", length(sets), sum(seconds[1:2]), "\n")
