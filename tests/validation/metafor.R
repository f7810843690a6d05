# Rscript metafor.R, in this folder: made-up effects of 1 to 6 cohorts, and metafor's pooling of them.
library(metafor)
set.seed(1)
rows <- lapply(1:36, function(i) {
  k <- 1 + i %% 6
  se <- round(runif(k, 0.05, 0.4), 3)
  y <- round(rnorm(k, 0.3, sqrt(se^2 + c(0, 0.02, 0.3, 0.05, 0.1)[1 + i %% 5])), 3)
  control <- list(threshold = 1e-12, maxiter = 10000, stepadj = 0.5)
  fit <- rma(y, sei = se, method = "REML", control = control)
  knha <- if (k > 1) rma(y, sei = se, method = "REML", test = "knha", control = control) else fit
  data.frame(y = t(y[1:6]), s = t(se[1:6]), coef = fit$b[1], se = fit$se,
             ci_low = min(fit$ci.lb, knha$ci.lb), ci_high = max(fit$ci.ub, knha$ci.ub), p = max(fit$pval, knha$pval),
             p_normal = fit$pval, tau2 = fit$tau2, i2 = fit$I2 / 100, q = fit$QE, p_heterogeneity = fit$QEp)
})
write.table(signif(do.call(rbind, rows), 9), "metafor.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
