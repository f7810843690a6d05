# Rscript pathtracer.R EXPRESSION PHENOTYPE GMT CORES
# Prints the number of pathways, then the wall and the CPU seconds from matrix in memory to all scores.
script <- sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE))
source(file.path(dirname(script), "recipes.R"))
arguments <- commandArgs(trailingOnly = TRUE)
expression <- read_matrix(arguments[1])
references <- read_references(arguments[2], colnames(expression))
sets <- read_sets(arguments[3], expression)

score <- function(genes) {
  before <- proc.time()
  pathtracer(expression[genes, ], references)
  sum((proc.time() - before)[1:2])
}
invisible(score(sets[[which.min(lengths(sets))]])) # loads and compiles
wall <- system.time(cpu <- parallel::mclapply(sets, score, mc.cores = as.integer(arguments[4])))[["elapsed"]]
cat(length(sets), wall, sum(unlist(cpu)), "\n")
