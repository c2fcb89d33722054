# Generates a table, and records what rpart makes of it: Rscript record_rpart.R (in this folder).
library(rpart)
set.seed(11)
n <- 800
d <- data.frame(
  a = round(rnorm(n), 6), b = round(runif(n), 6), c = round(rexp(n), 6),
  kind = factor(sample(letters[1:4], n, replace = TRUE))
)
signal <- d$a + 2 * (d$b > 0.6) + (d$kind %in% c("a", "c")) + rnorm(n, sd = 0.8)
d$number <- round(signal, 6)
d$two <- factor(ifelse(signal > 1.5, "high", "low"))
d$three <- cut(signal, c(-Inf, 0.5, 2, Inf), c("low", "middle", "top"))
d$fold <- sample(rep(1:10, length.out = n))

tables <- NULL
for (target in c("number", "two", "three")) {
  fit <- rpart(
    reformulate(c("a", "b", "c", "kind"), target), d,
    control = rpart.control(minsplit = 20, minbucket = 7, cp = 0.006, xval = d$fold)
  )
  d[[paste0("leaf_", target)]] <- fit$where
  table <- as.data.frame(fit$cptable)
  names(table) <- c("cp", "n_splits", "rel_error", "xerror", "xstd")
  tables <- rbind(tables, cbind(target, table))
}
write.csv(d, "rpart_rows.csv", row.names = FALSE, quote = FALSE)
write.csv(tables, "rpart_cptables.csv", row.names = FALSE, quote = FALSE)

# Counts with exposure, and censored times, on the same columns.
library(survival)
risk <- exp(0.5 * d$a + (d$b > 0.6) - 0.7 * (d$kind == "b"))
e <- data.frame(years = round(runif(n, 0.1, 3), 3))
e$claims <- rpois(n, 0.3 * risk * e$years)
event_at <- ceiling(100 * rweibull(n, 1.5) / risk)
seen_until <- ceiling(runif(n, 0, 200))
e$time <- pmin(event_at, seen_until)
e$died <- as.integer(event_at <= seen_until)
targets <- list(poisson = cbind(e$years, e$claims), exp = Surv(e$time, e$died))
tables <- NULL
for (target in names(targets)) {
  fit <- rpart(
    targets[[target]] ~ a + b + c + kind, d, method = target,
    control = rpart.control(minsplit = 20, minbucket = 7, cp = 0.01, xval = d$fold)
  )
  e[[paste0("rate_", target)]] <- predict(fit)
  table <- as.data.frame(fit$cptable)
  names(table) <- c("cp", "n_splits", "rel_error", "xerror", "xstd")
  tables <- rbind(tables, cbind(target, table))
}
write.csv(e, "rpart_event_rows.csv", row.names = FALSE, quote = FALSE)
write.csv(tables, "rpart_event_cptables.csv", row.names = FALSE, quote = FALSE)

# What the survival package makes of that last tree's leaves, plain and with weights.
figures <- NULL
for (weighted in c(FALSE, TRUE)) {
  w <- if (weighted) e$years else rep(1, n)
  fits <- survfit(targets$exp ~ e$rate_exp, weights = w)
  at <- summary(fits, times = c(1, 10, 25.5, 60, 500), extend = TRUE)
  pairs <- concordance(targets$exp ~ e$rate_exp, weights = w, reverse = TRUE)
  figures <- rbind(figures, data.frame(
    weighted, rank = as.integer(at$strata), time = at$time, survival = at$surv,
    median = summary(fits)$table[as.integer(at$strata), "median"],
    concordance = pairs$concordance, error = sqrt(pairs$var), row.names = NULL
  ))
}
write.csv(figures, "survival_figures.csv", row.names = FALSE, quote = FALSE)
