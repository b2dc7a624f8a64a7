#' Contrasts between cells or groups
#'
#' The posterior of a difference, or of any weighted sum, with the posterior p that Reynolds and
#' colleagues report: the probability that it has the opposite sign to its median.
#'
#' @inheritParams tidy.tiderace_fit
#' @param fit A fit.
#' @param first,second Parameter names as in [tidy()][tidy.tiderace_fit]. Several are averaged. The
#'   contrast is `first` minus `second`, which may also be a number.
#' @param groups Two groups of a hierarchical fit, to contrast their populations: `first` in the
#'   one minus `second`, by default the same parameters, in the other.
#' @param model Which model; it may be left out if the fit has only one.
#' @param weights A number for each of `first`, which is then their weighted sum; `second` is then 0
#'   unless given. `c(1, -1, -1, 1)` on the cells of two factors is their interaction. Named weights
#'   need no `first`.
#' @return A tibble like that of [tidy()][tidy.tiderace_fit], with `contrast` and `p`. Between
#'   cells it has a row per subject, and one per population of a hierarchical fit. It has an
#'   [autoplot()][autoplot.tiderace_effects].
#' @export
#' @examples
#' one <- subset(ulrich_flanker, subject == 1)
#' fit <- fit_subjects(model_ddm(v ~ congruency, variant = "simple"), one, seed = 1, threads = 2)
#' posterior_contrast(fit, "v[congruent]", "v[incongruent]")
#' posterior_contrast(fit, "ter", 0.3)
#' posterior_contrast(fit, weights = c("v[congruent]" = 1, "v[incongruent]" = -2))
posterior_contrast <- function(
  fit,
  first = names(weights),
  second = NULL,
  groups = NULL,
  model = NULL,
  level = 0.95,
  weights = NULL
) {
  fit <- check_fit(fit)
  check_number(level, 0, 1)
  call <- environment()
  model <- choose_one(model, names(fit$models), "model")
  first <- contrast_side(first, weights, "first", call)
  second <- if (is.numeric(second)) {
    list(constant = check_number(second), label = format(second))
  } else if (!is.null(second)) {
    contrast_side(second, NULL, "second", call)
  }
  table <- if (is.null(groups)) {
    second <- second %||% if (!is.null(weights)) list(constant = 0)
    contrast_cells(fit, model, first, second, level, call)
  } else {
    contrast_groups(fit, model, first, second %||% first, groups, level, call)
  }
  new_summary(table, "contrast", level = level)
}

# One side of a contrast: its `weights`, named by parameter, and its `label`.
contrast_side <- function(names, weights, arg, call) {
  if (!is.character(names) || length(names) == 0) {
    cli::cli_abort("{.arg {arg}} must name parameters; it is {describe(names)}.", call = call)
  }
  if (is.null(weights)) {
    even <- stats::setNames(rep(1 / length(names), length(names)), names)
    return(list(weights = even, label = toString(names)))
  }
  if (!is.numeric(weights) || length(weights) != length(names) || !all(is.finite(weights))) {
    cli::cli_abort(
      "{.arg weights} must be {length(names)} finite number{?s}, one for each of {.arg first}.",
      call = call
    )
  }
  if (!is.null(names(weights))) {
    check_named(weights, call = call)
    check_known(names, names(weights), "parameter", "`weights`", call)
    weights <- weights[names]
  }
  sizes <- ifelse(abs(weights) == 1, "", paste0(signif(abs(weights), 3), " "))
  label <- paste0(ifelse(weights < 0, "- ", "+ "), sizes, names, collapse = " ")
  list(weights = stats::setNames(weights, names), label = sub("^\\+ ", "", label))
}

side_values <- function(side, draws, call) {
  if (is.null(side$weights)) {
    return(rep(side$constant, nrow(draws$values)))
  }
  check_known(names(side$weights), colnames(draws$values), "parameter", "the contrast", call)
  drop(draws$values[, names(side$weights), drop = FALSE] %*% side$weights)
}

contrast_cells <- function(fit, model, first, second, level, call) {
  if (is.null(second) || setequal(names(first$weights), names(second$weights))) {
    cli::cli_abort(
      "Give {.arg second} or {.arg groups} to contrast {.arg first} with.",
      call = call
    )
  }
  named <- names(c(first$weights, second$weights))
  summarise <- function(draws, model) {
    # Only populations have quantities such as sd(a), and they come first.
    pooled <- is_hierarchical(fit) && !is.null(draws$log_likelihood)
    if (!pooled || all(named %in% colnames(draws$values))) {
      difference <- side_values(first, draws, call) - side_values(second, draws, call)
      summarise_contrast(difference, draws, c(first$label, second$label), level)
    }
  }
  summarise_posteriors(fit, summarise, model)
}

contrast_groups <- function(fit, model, first, second, groups, level, call) {
  if (is.null(fit$groups) || length(groups) != 2 || anyDuplicated(groups) > 0) {
    cli::cli_abort(
      "{.arg groups} must name two groups of a fit from {.code fit_hierarchical(groups = )}.",
      call = call
    )
  }
  if (is.null(second$weights)) {
    cli::cli_abort("With {.arg groups}, {.arg second} must name parameters.", call = call)
  }
  both <- lapply(groups, function(group) chosen_draws(fit, NULL, model, group, TRUE, call))
  # The populations are independent, so any pairing of their draws is a draw of the pair.
  paired <- seq_len(min(vapply(both, function(x) nrow(x$values), 0)))
  difference <- side_values(first, both[[1]], call)[paired] -
    side_values(second, both[[2]], call)[paired]
  both[[1]]$reliable <- both[[1]]$reliable && both[[2]]$reliable
  labels <- paste(c(first$label, second$label), "in", groups)
  tibble::tibble(model = model, summarise_contrast(difference, both[[1]], labels, level))
}

summarise_contrast <- function(difference, draws, labels, level) {
  table <- summarise_values(cbind(contrast = difference), draws, level)
  p <- min(mean(difference <= 0), mean(difference >= 0))
  table <- tibble::add_column(table[-1], p = p, .after = "upper")
  tibble::add_column(table, contrast = paste(labels, collapse = " - "), .before = 1)
}
