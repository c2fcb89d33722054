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
