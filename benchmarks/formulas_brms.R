# The R side of formulas.py.
#     Rscript formulas_brms.R tables FOLDER NAME...     writes public data sets as CSV
#     Rscript formulas_brms.R fit REQUEST.json OUT.csv  fits one model under jigo's priors, and writes its draws
words <- commandArgs(TRUE)
if (words[1] == "tables") {
  for (name in words[-(1:2)]) {
    found <- new.env()
    suppressWarnings(data(list = name, package = c("datasets", "MASS", "lme4", "brms"), envir = found))
    write.csv(get(name, found), file.path(words[2], paste0(name, ".csv")), row.names = FALSE)
  }
  quit()
}
suppressMessages(library(brms))
request <- jsonlite::fromJSON(words[2], simplifyDataFrame = FALSE)
table <- read.csv(request$table)
for (name in names(Filter(is.character, table))) {
  labels <- unique(table[[name]])
  table[[name]] <- factor(table[[name]], labels[order(tolower(labels))])
}
formula <- do.call(bf, lapply(strsplit(request$formula, ";")[[1]], as.formula))
family <- if (is.null(request$link)) brmsfamily(request$family) else brmsfamily(request$family, request$link)
given <- standata(formula, table, family)
priors <- default_prior(formula, table, family)

# jigo's sds is the typical size of the penalised part, after its straight line is taken out.
smooth_size <- function(suffix) {
  basis <- given[[paste0("Zs", suffix, "_1_1")]]
  sqrt(mean(rowSums(resid(lm(basis ~ given[[paste0("Xs", suffix)]]))^2)))
}
for (stated in request$priors) {
  rows <- priors$class == stated$class & (stated$dpar == priors$dpar | (stated$dpar == "" & startsWith(priors$dpar, "mu")))
  prior <- stated$prior
  if (stated$class == "sd") rows <- rows & priors$group == stated$group
  if (stated$class == "sds") prior <- sprintf("normal(0, %g)", stated$width / smooth_size(if (stated$dpar == "") "" else paste0("_", stated$dpar)))
  coefficient <- if (is.null(stated$coef)) "" else brms:::rename(stated$coef)
  if (stated$class == "b" && !any(rows & priors$coef == coefficient)) {
    coefficient <- intersect(c(paste0("factor", coefficient), paste0("s", coefficient, "_1")), priors$coef[rows])
    if (endsWith(coefficient, "_1")) {
      straight <- given[[paste0("Xs", if (stated$dpar == "") "" else paste0("_", stated$dpar))]]
      prior <- sprintf("normal(0, %g)", stated$width * sd(table[[stated$coef]]) / sd(straight))
    }
  }
  stopifnot(any(rows & priors$coef == coefficient))
  priors$prior[rows & priors$coef == coefficient] <- prior
}
fit <- brm(formula, table, family, prior = priors, backend = "cmdstanr", cores = 2, seed = 1, refresh = 0, silent = 2)
print(fit)
draws <- as.data.frame(fit)
if (grepl("s\\(times", request$formula)) draws[paste0("curve", 1:5)] <- posterior_linpred(fit)[, c(1, 30, 60, 90, 120)]
write.csv(draws, words[3], row.names = FALSE)
