# Binds a model to the levels of `table` (trials, or rows of a design to simulate).
#
# `supplied` names parameters that the caller will pass, which then leave their default values.
# The result is plain data:
#   coding    see response_coding()
#   cells     one row for each distinct combination of the factors that matter
#   rows      the cells, repeated for each accumulator of a race
#   weights   for each model parameter, a matrix from its coefficients to `rows`
#   settings  for each coefficient, a prior or a fixed value
#   priors    the free coefficients, in the order that every parameter vector follows
bind_design <- function(model, table, supplied = NULL, call = rlang::caller_env()) {
  coding <- response_coding(model, table, call)
  cells <- design_cells(model, table, coding, call)
  racing <- any(vapply(model$parameters, `[[`, NA, "by_accumulator"))
  rows <- if (racing) accumulator_rows(cells, coding) else cells
  defaults <- default_values(model)
  # Timeouts free `omit` in a fit. A caller who passes parameters says whether it is one of them.
  supplied <- supplied %||% if (has_timeouts(table)) "omit"
  defaults <- c(defaults[setdiff(names(defaults), supplied)], side_default(model, coding, call))
  weights <- settings <- list()
  for (name in names(model$parameters)) {
    expanded <- expand_terms(name, model$formulas[[name]], rows, call)
    weights[[name]] <- expanded$weights
    settings <- c(settings, coefficient_settings(name, model, expanded, rows, defaults, call))
  }
  check_named(settings, "the design", call)
  priors <- Filter(is.list, settings)
  check_count(length(priors), 0, limits$parameters, "number of free parameters", call)
  list(
    coding = coding,
    cells = cells,
    rows = rows,
    weights = weights,
    settings = settings,
    priors = priors
  )
}

has_side_bias <- function(model) {
  inherits(model, "tiderace_diffusion") && "z" %in% names(model$parameters)
}

side_default <- function(model, coding, call) {
  if (!has_side_bias(model) || names_responses(coding)) {
    return(NULL)
  }
  moved <- c(names(model$priors), names(model$fixed)[model$fixed != 0.5])
  if ("z" %in% c(names(model$formulas), base_name(moved))) {
    cli::cli_abort(
      c(
        "Parameter {.val z} of model {.val {model$name}} must be 0.5 with accuracy alone.",
        i = "Give {.arg stimulus} and {.arg response} to {.fn as_trials}."
      ),
      call = call
    )
  }
  c(z = 0.5)
}

design_cells <- function(model, table, coding, call) {
  wanted <- unlist(lapply(names(model$formulas), function(name) {
    factors <- term_factors(model$formulas[[name]])
    if (model$parameters[[name]]$by_accumulator) {
      setdiff(factors, c("accumulator", "match"))
    } else {
      factors
    }
  }))
  check_predictors(model, c(wanted, model$needs), names(table), call)
  where <- sprintf("the design of model \"%s\"", model$name)
  check_known(c(wanted, model$needs), names(table), "column", where, call)
  factors <- unique(c(intersect(model$factors, names(table)), if (coding$sided) "stimulus", wanted))
  cells <- vctrs::vec_unique(factor_columns(table, factors))
  if (nrow(cells) > limits$cells) {
    cli::cli_abort(
      c(
        "The design has {big(nrow(cells))} cells; the limit is {big(limits$cells)}.",
        i = "Each distinct value of {.field {factors}} counts as a level."
      ),
      call = call
    )
  }
  for (name in factors) {
    if (anyNA(cells[[name]])) {
      cli::cli_abort("Column {.field {name}} has missing values.", call = call)
    }
  }
  check_known(cells[["congruency"]], names(distractor_signs), "level", "`congruency`", call)
  vctrs::vec_sort(cells)
}

check_predictors <- function(model, wanted, columns, call) {
  outcomes <- intersect(wanted, c("rt", "correct", "response"))
  if (length(outcomes) > 0) {
    cli::cli_abort(
      c(
        "Model {.val {model$name}} predicts {.field {outcomes}}, so its design cannot use that.",
        i = "Race models have {.field accumulator} and {.field match}."
      ),
      call = call
    )
  }
  racing <- Filter(function(x) x$by_accumulator, model$parameters[names(model$formulas)])
  named <- unlist(lapply(model$formulas, term_factors))
  shadowed <- Reduce(intersect, list(c("accumulator", "match"), named, columns))
  if (length(racing) > 0 && length(shadowed) > 0) {
    cli::cli_abort(
      "Rename the column {.field {shadowed}}: in a race model, that name describes an accumulator.",
      call = call
    )
  }
  if ("congruency" %in% setdiff(model$needs, columns)) {
    cli::cli_abort(
      c(
        "Model {.val {model$name}} needs a {.field congruency} column.",
        i = "Name yours with the {.arg congruency} of {.fn as_trials} or {.fn read_trials}."
      ),
      call = call
    )
  }
}

distractor_signs <- c(congruent = 1, neutral = 0, incongruent = -1)

factor_columns <- function(table, factors) {
  columns <- lapply(stats::setNames(nm = as.character(factors)), function(x) as_levels(table[[x]]))
  vctrs::new_data_frame(columns, n = nrow(table))
}

# The row of design$cells for each row of `table`.
cell_index <- function(design, table) {
  vctrs::vec_match(factor_columns(table, names(design$cells)), design$cells)
}

cell_targets <- function(cells, coding) {
  if (coding$sided) match(cells$stimulus, coding$accumulators) else rep(1L, nrow(cells))
}

accumulator_rows <- function(cells, coding) {
  count <- length(coding$accumulators)
  accumulator <- rep(seq_len(count), nrow(cells))
  matching <- accumulator == rep(cell_targets(cells, coding), each = count)
  rows <- vctrs::vec_rep_each(cells, count)
  rows$accumulator <- factor(accumulator, seq_len(count), coding$accumulators)
  rows$match <- factor(matching, c(TRUE, FALSE), c("match", "mismatch"))
  if (coding$unscored) {
    rows$match <- rows$accumulator
  }
  rows
}

# One model parameter in each of design$rows, as offset + slopes %*% (the free coefficients).
linear_map <- function(design, name) {
  weights <- design$weights[[name]]
  free <- colnames(weights) %in% names(design$priors)
  slopes <- matrix(
    0,
    nrow(weights),
    length(design$priors),
    dimnames = list(NULL, names(design$priors))
  )
  slopes[, colnames(weights)[free]] <- weights[, free]
  values <- as.double(design$settings[colnames(weights)[!free]])
  list(offset = drop(weights[, !free, drop = FALSE] %*% values), slopes = slopes)
}

# Draws of one model parameter in each cell where it differs, with fixed values and added effects.
cell_values <- function(model, design, name, draws) {
  levels <- design$rows[as.character(term_factors(model$formulas[[name]]))]
  distinct <- vctrs::vec_unique_loc(levels)
  distinct <- distinct[vctrs::vec_order(vctrs::vec_slice(levels, distinct))]
  map <- linear_map(design, name)
  values <- t(map$offset[distinct] + map$slopes[distinct, , drop = FALSE] %*% t(draws))
  structure(values, dimnames = list(NULL, cell_names(name, vctrs::vec_slice(levels, distinct))))
}

# Coefficients that none of the given cells depends on.
idle_coefficients <- function(design, cells = seq_len(nrow(design$cells))) {
  rows <- rep(seq_len(nrow(design$cells)), each = nrow(design$rows) / nrow(design$cells)) %in% cells
  used <- unlist(lapply(unname(design$weights), function(x) colSums(x[rows, , drop = FALSE]) > 0))
  intersect(names(design$priors), names(used)[!used])
}
