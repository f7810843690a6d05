# Times the pathwayPCA package on one core, without reading files. Called by pathwaypca.py.
# Rscript pathwaypca.R aespca|superpca EXPRESSION PHENOTYPE GMT EVERY
# Scores every EVERY-th gene set, and prints the number of pathways and the seconds taken.
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(pathwayPCA))

expression <- read.delim(arguments[2], row.names = 1, check.names = FALSE)
phenotype <- read.delim(arguments[3])
phenotype <- phenotype[complete.cases(phenotype[c("os_days", "os_event")]), ]
sets <- read_gmt(arguments[4], description = TRUE)
kept <- seq(1, length(sets$TERMS), by = as.integer(arguments[5]))
expression <- expression[rownames(expression) %in% unlist(sets$pathways[kept]), phenotype$sample]
sets <- CreatePathwayCollection(sets$pathways[kept], sets$TERMS[kept], description = sets$description[kept])

quietly <- function(work) {
  capture.output(result <- suppressMessages(suppressWarnings(work)))
  result
}
omics <- quietly(CreateOmics(
  data.frame(sample = colnames(expression), t(expression), check.names = FALSE),
  sets,
  response = data.frame(sample = phenotype$sample, time = phenotype$os_days, event = phenotype$os_event == 1),
  respType = "survival",
  minPathSize = 5
))
set.seed(1)
seconds <- system.time(result <- quietly(switch(arguments[1],
  aespca = AESPCA_pVals(omics, numPCs = 1, numReps = 0, adjustment = "BH"),
  superpca = SuperPCA_pVals(omics, numPCs = 1, adjustment = "BH")
)))
cat(nrow(result$pVals_df), seconds[["user.self"]] + seconds[["sys.self"]], "\n")
