# Brings a fit of format 1 (tiderace 0.1.0) to the current layout. It keeps its meaning: the
# likelihood that it was fitted with is the one that scores and simulates it.
migrate_fit <- function(fit) {
  fit$recording <- format_1_recording(fit$trials)
  fit$designs <- Map(migrate_design, fit$designs, fit$models)
  fit$models <- lapply(fit$models, migrate_model)
  for (part in intersect(c("jobs", "populations"), names(fit))) {
    fit[[part]]$result <- lapply(fit[[part]]$result, migrate_result)
  }
  fit$format_version <- fit_version
  fit
}

# RTs were exact, and with no upper cut the lapses were uniform up to each subject's slowest trial.
format_1_recording <- function(trials) {
  window <- as.double(attr(trials, "rt_range"))
  recording <- declared_recording(window, rep(Inf, nrow(trials)), list(step = 0, phase = 0))
  if (is.infinite(window[[2]])) {
    slowest <- stats::ave(trials$rt, vctrs::vec_group_id(trials$subject), FUN = max)
    recording$guess_to <- pmax(slowest, window[[1]] + 1e-6)
  }
  recording
}

# A custom model may have a parameter of its own called `omit`. With no deadline, the likelihood
# never reads it as the rate of omissions.
migrate_model <- function(model) {
  model$parameters$omit <- model$parameters[["omit"]] %||% attention_parameters()$omit
  model
}

migrate_design <- function(design, model) {
  design$coding$unscored <- FALSE
  if (is.null(model$parameters[["omit"]])) {
    design$weights$omit <- matrix(1, nrow(design$rows), dimnames = list(NULL, "omit"))
    design$settings$omit <- 0
  }
  design
}

# The one `se` that was stored cannot be taken apart.
migrate_result <- function(result) {
  if (has_failed(result)) result else c(result, list(systematic = 0, numerics = 1L))
}
